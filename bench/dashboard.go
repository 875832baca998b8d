package main

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"time"

	"github.com/skillhost/skillhost/bench/measure"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/policy/audit"
)

func init() { register("dashboard", func(b *Bench) error { return besideUsual(b, timeDashboard) }) }

const (
	// dashboardRecords makes a million in the large home.
	dashboardRecords = 100_000
	dashboardRounds  = 20
	// pageLimit is for a first visit, and for the audit page, which sums up the whole log.
	pageLimit = 100 * time.Millisecond
)

// visit is a page, or a form that is posted, with the variables of commands.txt. It can be repeated.
type visit struct {
	method, address, query string
	// want is in the page, or in the one that follows the form.
	want string
	// after is a command that runs first, untimed.
	after string
}

const (
	get, post  = http.MethodGet, http.MethodPost
	parkedFile = "run signal-cli send_attachment Bob me.png"
)

var visits = []visit{
	{get, "approvals", "", "Approve and send", ""},
	{get, "inbox", "", inboxWant, ""},
	{get, "inbox", "tab=drafts", "Post this reply", ""},
	{get, "inbox", "tab=snoozed", "comes back", ""},
	{get, "inbox", "tab=all&page=40", inboxWant, ""},
	{get, "watches", "", "Contact 0005", ""},
	{get, "skills", "", " calls", ""},
	// The first audit page starts a check of the whole log, so what follows may be timed while it runs.
	{get, "audit", "", "records <span", ""},
	{get, "audit", "skill=signal-cli&decision=refused&since=1h", "get_conversation", ""},
	{get, "audit", "before=1000", "get_conversation", ""},
	{get, "setup", "", "Health", ""},
	{get, "file", "intent=$INTENT&n=0", "png", parkedFile},
	{post, "approve", "intent=$INTENT", "Sent.", ""},
	{post, "deny", "intent=$INTENT", "It will not be sent.", parkedFile},
	{post, "draft", "id=$NEW", "A new draft is ready.", ""},
	{get, "item", "id=$LINK", "How the draft was made", ""},
	{post, "snooze", "id=$LINK&until=2h", "Snoozed.", ""},
	{post, "dismiss", "id=$LINK", "Dismissed.", ""},
	{post, "watch-thread", "link=$LINK", "Watching the thread.", ""},
	{post, "stop-thread", "id=$LINK", "no longer watched", ""},
	{post, "stop-chat", "id=$CHAT", "no longer watched", "run signal-desktop watch $CHAT --webhook=hook"},
}

// lastVisits start long work behind the page, which would slow all others.
var lastVisits = []visit{{post, "check", "", "Approvals", ""}, {post, "verify", "", "Approvals", ""}}

func timeDashboard(b *Bench, scale int) (timings, error) {
	w, err := newWorld(b, scale, dashboardRecords*scale)
	if err != nil {
		return nil, err
	}
	defer w.close()
	if err := errors.Join(w.setSignalRule("ask"), w.serve()); err != nil {
		return nil, err
	}
	tab, err := signInToDashboard(w.home)
	if err != nil {
		return nil, err
	}
	all := timings{}
	for _, list := range [][]visit{visits, lastVisits} {
		for round := range 1 + dashboardRounds {
			for _, v := range list {
				name, limit := fmt.Sprintf("dashboard `%s`", strings.TrimSpace(v.method+" "+v.address+" "+v.query)), daemonLimit
				took, err := tab.time(w, v)
				if err != nil {
					return nil, fmt.Errorf("%s: %w", name, err)
				}
				if round == 0 {
					name, limit = name+", first", pageLimit
				} else if v.address == "audit" {
					limit = pageLimit
				} else if v.address == "draft" {
					limit = 0 // it waits for the agent
				}
				all.add(name, limit, took)
			}
		}
	}
	return all, nil
}

func fillAudit(dirs home.Dirs, records int) error {
	if err := home.Make(dirs.Audit()); err != nil {
		return err
	}
	log, err := audit.Open(dirs.Audit())
	if err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(words ...string) string { return words[random.IntN(len(words))] }
	for n := 0; n < records && err == nil; n++ {
		record := audit.Record{
			Caller: pick("cli", "event", "token:laptop"), Skill: pick("signal-cli", "signal-desktop", "slack-draft"),
			Digest: strings.Repeat("a", 64), Command: "get_conversation", Service: pick("", "store", "signal-cli"),
			Effect: pick("read", "read", "draft", "send"), Decision: audit.Allowed, Outcome: "ok", Duration: time.Millisecond,
		}
		if random.IntN(100) == 0 {
			record.Decision = pick(audit.Refused, audit.Parked, audit.Approved)
		}
		err = log.Append(record)
	}
	return errors.Join(err, log.Close())
}

// browserTab is signed in to the dashboard, and follows no redirect.
type browserTab struct {
	client *http.Client
	home   *url.URL
}

func signInToDashboard(h *Home) (browserTab, error) {
	link, err := measure.Output(h.Command("dashboard", "--print"))
	if err != nil {
		return browserTab{}, err
	}
	jar, _ := cookiejar.New(nil) // it cannot fail
	client := &http.Client{Jar: jar}
	landed, err := client.Get(strings.TrimSpace(string(link)))
	if err != nil {
		return browserTab{}, err
	}
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return browserTab{client, landed.Request.URL}, landed.Body.Close()
}

func (t browserTab) time(w *world, v visit) (time.Duration, error) {
	if v.after != "" {
		if err := w.repeat(1, strings.Fields(v.after)...); err != nil {
			return 0, err
		}
	}
	fields, err := w.expand(strings.Split(v.query, "&"))
	if err != nil {
		return 0, err
	}
	form := url.Values{}
	for _, field := range fields {
		key, value, _ := strings.Cut(field, "=")
		form.Set(key, value)
	}
	start := time.Now()
	page, err := t.request(v.method, v.address, form)
	took := time.Since(start)
	if err == nil && v.method == post {
		page, err = t.request(get, "approvals", nil)
	}
	if err == nil && !strings.Contains(page, v.want) {
		_, shown, _ := strings.Cut(page, "<main>")
		err = fmt.Errorf("no %q in %.1000s", v.want, shown)
	}
	return took, err
}

func (t browserTab) request(method, address string, form url.Values) (string, error) {
	target, body := t.home.ResolveReference(&url.URL{Path: address}), form.Encode()
	if method == get {
		target.RawQuery, body = body, ""
	}
	request, err := http.NewRequest(method, target.String(), strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header = http.Header{"Origin": {"http://" + target.Host}, "Content-Type": {"application/x-www-form-urlencoded"}}
	response, err := t.client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	var page strings.Builder
	if _, err = io.Copy(&page, response.Body); err == nil && response.StatusCode >= http.StatusBadRequest {
		err = errors.New(response.Status)
	}
	return page.String(), err
}
