package slack

import (
	"strconv"
	"strings"
	"time"

	"github.com/skillhost/skillhost/sdk/abi"
)

// Unescape decodes the three entities in a message's text.
func Unescape(text string) string {
	return strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace(text)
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

// ParseLink finds the first link to a message in text, as copied from Slack or
// as written inside a message. It fills in Channel, TS and ThreadTS.
func ParseLink(text string) (Message, error) {
	_, link, _ := strings.Cut(text, "/archives/")
	if end := strings.IndexAny(link, "|># \t\r\n"); end >= 0 {
		link = link[:end]
	}
	path, query, _ := strings.Cut(strings.TrimRight(Unescape(link), `.,;:!?)"'/`), "?")
	channel, digits, _ := strings.Cut(path, "/p")
	m := Message{Channel: strings.ToUpper(channel)}
	if len(digits) == 16 {
		m.TS = digits[:10] + "." + digits[10:]
	}
	for pair := range strings.SplitSeq(query, "&") {
		if ts, ok := strings.CutPrefix(pair, "thread_ts="); ok {
			m.ThreadTS = ts
		}
	}
	isID := m.Channel != "" && strings.Trim(m.Channel, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789") == ""
	if !isID || Time(m.TS).IsZero() || Time(m.Thread()).IsZero() {
		return Message{}, abi.Errorf(abi.Usage, "that is not a link to a Slack message").
			WithHint(`choose "Copy link" on the message; it looks like https://TEAM.slack.com/archives/C123/p1700000000000100`)
	}
	return m, nil
}
