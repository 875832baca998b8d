package web

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skillhost/skillhost/internal/when"
	"github.com/skillhost/skillhost/policy/audit"
	"github.com/skillhost/skillhost/sdk/abi"
)

const auditPageSize = 50

// choice is one drop-down filter.
type choice struct {
	Name, Label, Chosen string
	Options             []string
}

type auditView struct {
	Choices      []choice
	Since, Until string
	Filtered     bool
	// FilterErr says why the typed times cannot be used. There are then no records.
	FilterErr error
	Chain     taskState[audit.Verification]
	Chart     chart
	Records   []audit.Record
	// Newest and Older are links to other pages, or empty.
	Newest, Older string
}

func (d *dashboard) auditPage(v *visit) (any, error) {
	log, err := d.host.Gateway.Audit()
	if err != nil {
		return nil, err
	}
	groups, err := log.Counts(audit.Filter{})
	if err != nil {
		return nil, err
	}
	query := v.URL.Query()
	before, _ := strconv.ParseUint(query.Get("before"), 10, 64)
	query.Del("before")
	filter, filterErr := auditFilter(query)
	view := auditView{
		Choices: choices(groups, query), Since: query.Get("since"), Until: query.Get("until"),
		Filtered: filter != audit.Filter{} || filterErr != nil, FilterErr: filterErr,
		Chain: d.chain.view(taskLifetime, &d.finished, log.Verify),
	}
	if filterErr != nil {
		return view, nil
	}
	page, err := log.Query(filter, before, auditPageSize)
	if err != nil {
		return nil, err
	}
	if view.Records = page.Records; before != 0 {
		view.Newest = auditLink(query, nil)
	}
	if page.Next != 0 {
		view.Older = auditLink(query, url.Values{"before": {strconv.FormatUint(page.Next, 10)}})
	}
	view.Chart, err = drawChart(log, filter, query)
	return view, err
}

// loadAuditSummaries spares the first page that counts records from reading a file for each segment.
func (d *dashboard) loadAuditSummaries() {
	if log, err := d.host.Gateway.Audit(); err == nil {
		_, _ = log.Counts(audit.Filter{}) // the page reports a failure
	}
}

func (d *dashboard) verifyAgain(url.Values) (string, error) {
	log, err := d.host.Gateway.Audit()
	if err == nil {
		d.chain.view(0, &d.finished, log.Verify)
	}
	return "", err
}

func auditLink(query, changes url.Values) string {
	merged := query.Clone()
	maps.Copy(merged, changes)
	return "audit?" + merged.Encode()
}

func auditFilter(query url.Values) (audit.Filter, error) {
	since, sinceErr := typedTime("From", query.Get("since"))
	until, untilErr := typedTime("Before", query.Get("until"))
	return audit.Filter{
		Caller: query.Get("caller"), Skill: query.Get("skill"), Service: query.Get("service"),
		Effect: query.Get("effect"), Decision: query.Get("decision"), Since: since, Until: until,
	}, cmp.Or(sinceErr, untilErr)
}

func typedTime(label, typed string) (time.Time, error) {
	if strings.TrimSpace(typed) == "" {
		return time.Time{}, nil
	}
	t, err := when.Parse(typed, time.Now())
	if err != nil {
		return t, abi.Errorf(abi.Usage, "%s: %v", label, err)
	}
	return t, nil
}

// choices offers the values that the log holds.
func choices(groups []audit.Count, query url.Values) []choice {
	offer := func(label string, of func(audit.Count) string) choice {
		name := strings.ToLower(label)
		values := map[string]bool{query.Get(name): true}
		for _, group := range groups {
			values[of(group)] = true
		}
		delete(values, "")
		return choice{name, label, query.Get(name), slices.Sorted(maps.Keys(values))}
	}
	return []choice{
		offer("Skill", func(g audit.Count) string { return g.Skill }),
		offer("Caller", func(g audit.Count) string { return g.Caller }),
		offer("Service", func(g audit.Count) string { return g.Service }),
		offer("Effect", func(g audit.Count) string { return g.Effect }),
		offer("Decision", func(g audit.Count) string { return g.Decision }),
	}
}
