package main

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"time"

	"github.com/skillhost/skillhost/bench/measure"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/policy/audit"
)

func init() { register("dashboard", dashboard) }

const (
	dashboardRecords = 1_000_000
	dashboardRuns    = 20
	dashboardLimit   = 100 * time.Millisecond
	dashboardConfig  = `
services.signal-desktop.enabled = false
services.signal-desktop-db.enabled = false
services.signal-cli.enabled = false
services.slack.enabled = false
mcp.enabled = false
dashboard.listen = "127.0.0.1:0"
`
)

func dashboard(b *Bench) error {
	ours, err := b.NewHome(dashboardConfig)
	if err != nil {
		return err
	}
	if err := fillAudit(home.Under(ours.Dir), dashboardRecords); err != nil {
		return err
	}
	// These compile the skills, which happens once in a home's life.
	err = errors.Join(ours.Work("Nothing here", "run", "slack-draft", "inbox")(), ours.Work("No watches", "run", "signal-desktop", "watches")())
	if err != nil {
		return err
	}
	if _, err := ours.Serve(); err != nil {
		return err
	}
	get, err := signInToDashboard(ours)
	if err != nil {
		return err
	}
	// The first audit page starts a check of the whole log, so the pages from there on may be timed while it runs.
	for _, page := range []struct{ address, want string }{
		{"approvals", "Nothing waits"}, {"inbox", "Nothing wants"}, {"watches", "No chat is watched"}, {"skills", " calls"},
		{"audit", "records <span"}, {"audit?skill=signal-cli&decision=refused&since=1h", "get_conversation"},
		{"audit?before=1000", "get_conversation"}, {"setup", "Health"},
	} {
		load := func() error { return get(page.address, page.want) }
		first, err := measure.Once(load)
		if err != nil {
			return err
		}
		later, err := measure.Repeat(dashboardRuns, load)
		if err != nil {
			return err
		}
		name := "dashboard " + page.address + ", a million records"
		b.Report(Row{Name: name + ", first", Ours: Took(first), Limit: Took(dashboardLimit)},
			Row{Name: name + ", p95", Ours: Took(later.P95()), Limit: Took(dashboardLimit)})
	}
	return nil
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

// signInToDashboard returns a function that loads a page and expects a text in it.
func signInToDashboard(h *Home) (func(address, want string) error, error) {
	link, err := measure.Output(h.Command("dashboard", "--print"))
	if err != nil {
		return nil, err
	}
	jar, _ := cookiejar.New(nil) // it cannot fail
	client := &http.Client{Jar: jar}
	landed, err := client.Get(strings.TrimSpace(string(link)))
	if err != nil {
		return nil, err
	}
	base := strings.TrimSuffix(landed.Request.URL.String(), "approvals")
	return func(address, want string) error {
		response, err := client.Get(base + address)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if err == nil && !strings.Contains(string(body), want) {
			err = fmt.Errorf("%s gave %s without %q", address, response.Status, want)
		}
		return err
	}, landed.Body.Close()
}
