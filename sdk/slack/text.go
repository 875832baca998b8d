package slack

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/skillhost/skillhost/sdk/abi"
)

// Unescape decodes the three entities in a message's text.
func Unescape(text string) string {
	// The ampersand comes last, so that "&amp;lt;" is decoded once.
	return strings.ReplaceAll(strings.ReplaceAll(strings.ReplaceAll(text, "&lt;", "<"), "&gt;", ">"), "&amp;", "&")
}

// Time returns the moment of a TS, or the zero time if it is none.
func Time(ts string) time.Time {
	seconds, fraction, _ := strings.Cut(ts, ".")
	micros, err := strconv.ParseUint(seconds+fraction, 10, 63)
	if err != nil || len(seconds) != 10 || len(fraction) != 6 {
		return time.Time{}
	}
	return time.UnixMicro(int64(micros))
}

// TS writes a moment as Slack does.
func TS(t time.Time) string {
	return strconv.FormatInt(t.Unix(), 10) + "." + strconv.Itoa(1e6 + t.Nanosecond()/1e3)[1:]
}

// Link writes what "Copy link" gives, without a request. workspace is Identity.URL, or empty.
func (m Message) Link(workspace string) string {
	path := "/archives/" + m.Channel + "/p" + strings.ReplaceAll(m.TS, ".", "")
	if m.Thread() != m.TS {
		path += "?thread_ts=" + m.ThreadTS + "&cid=" + m.Channel
	}
	return strings.TrimSuffix(cmp.Or(workspace, "https://slack.com"), "/") + path
}

// ParseLink finds the first link to a message in text, as copied from Slack or
// as written inside a message. It fills in Channel, TS and ThreadTS.
func ParseLink(text string) (Message, error) {
	for _, rest := range strings.Split(text, "/archives/")[1:] {
		if m, ok := parseArchivePath(rest); ok {
			return m, nil
		}
	}
	return Message{}, abi.Errorf(abi.Usage, "that is not a link to a Slack message").
		WithHint(`choose "Copy link" on the message; it looks like https://TEAM.slack.com/archives/C123/p1700000000000100`)
}

const idCharacters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

func parseArchivePath(text string) (m Message, ok bool) {
	afterLink := strings.TrimLeft(text, idCharacters+"abcdefghijklmnopqrstuvwxyz/?=&;._-%")
	path, query, _ := strings.Cut(strings.TrimRight(Unescape(strings.TrimSuffix(text, afterLink)), "/?;._-"), "?")
	channel, digits, _ := strings.Cut(path, "/p")
	if len(channel) < 2 || len(channel) > 32 || len(digits) != 16 {
		return m, false
	}
	m.Channel, m.TS = channel, digits[:10]+"."+digits[10:]
	// In capitals, the name "general" would pass for an id too.
	if '0' <= channel[1] && channel[1] <= '9' {
		m.Channel = strings.ToUpper(channel)
	}
	for pair := range strings.SplitSeq(query, "&") {
		if ts, ok := strings.CutPrefix(pair, "thread_ts="); ok {
			m.ThreadTS = ts
		}
	}
	isID := strings.Contains("CDG", m.Channel[:1]) && strings.Trim(m.Channel, idCharacters) == ""
	return m, isID && !Time(m.TS).IsZero() && !Time(m.Thread()).IsZero()
}
