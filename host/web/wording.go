package web

import (
	"html/template"
	"strconv"
	"strings"
	"time"

	"github.com/skillhost/skillhost/policy/audit"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/slack"
)

// wording holds the functions that templates call.
func wording() template.FuncMap {
	return template.FuncMap{
		"when": moment, "number": number, "count": count, "tone": tone, "problem": problemOf,
		"slackTime": slack.Time, "slackText": slack.Unescape, "join": strings.Join,
		"exact":    func(t time.Time) string { return t.Local().Format("2 Jan 15:04:05") },
		"words":    func(s string) string { return strings.ReplaceAll(s, "_", " ") },
		"isHTTPS":  func(link string) bool { return strings.HasPrefix(link, "https://") },
		"duration": func(d time.Duration) string { return d.Round(10 * time.Microsecond).String() },
	}
}

// moment words a time without "ago", so that an open page stays true.
func moment(t time.Time) string {
	if t = t.Local(); t.Year() != time.Now().Year() {
		return t.Format("2 Jan 2006, 15:04")
	}
	return t.Format("Mon 2 Jan, 15:04")
}

func number(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

// tone picks the colour of a decision, state, priority or effect.
func tone(word string) string {
	switch word {
	case audit.Allowed, audit.Approved, string(abi.StateSent), "posted", "pass":
		return "good"
	case audit.Parked, string(abi.StateUnknown), string(abi.Send), "high", "warn":
		return "warn"
	case audit.Refused, audit.Denied, string(abi.StateFailed), "critical", "fail":
		return "bad"
	case string(abi.StateScheduled), string(abi.StateSending), string(abi.Draft), "drafted", "drafting":
		return "info"
	default:
		return "plain"
	}
}
