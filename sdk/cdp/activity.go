package cdp

import (
	"time"

	"github.com/skillhost/skillhost/sdk"
)

// ActivityEvent reports that a chat has something new from someone else. It carries no message text.
const ActivityEvent sdk.EventType[Activity] = "desktop.activity"

// UnseenEvent reports that a message came while the app did not show the top of
// its inbox. A skill that cares lists the inbox, which raises the ActivityEvent.
const UnseenEvent sdk.EventType[struct{}] = "desktop.unseen"

// Activity is a chat's row just after something arrived.
type Activity struct {
	Row
	// At is when the host saw it.
	At time.Time `json:"at"`
}

// Mark is how far a chat has been seen.
type Mark struct {
	// Time is that of the newest message, in Unix milliseconds.
	Time   int64 `json:"time"`
	Unread int   `json:"unread"`
}

// MarkOf counts everything that the row shows as seen.
func MarkOf(row Row) Mark { return Mark{Time: row.Time, Unread: row.Unread} }

// Advance moves the mark up to the row, and reports whether something from
// another person arrived in between. Typing, drafts, reading and the owner's
// own messages do not count.
func (m *Mark) Advance(row Row, now time.Time) bool {
	moreUnread := row.Unread > m.Unread
	m.Unread = row.Unread
	switch {
	case row.Draft:
		// The row shows the draft's time, so the message's own must not count again later.
		if moreUnread {
			m.Time = max(m.Time, now.UnixMilli())
		}
		return moreUnread
	case row.Typing && !moreUnread:
		// Whose message is last shows only when the typing stops.
		return false
	}
	// The app may draw a message's time and its count apart; only the time is taken as news.
	arrived := (row.Time > m.Time && !row.Outgoing) || (moreUnread && row.Time != m.Time)
	m.Time = max(m.Time, row.Time)
	return arrived
}

// Awaiting waits for a chat's next activity. The page is free for others meanwhile.
type Awaiting struct {
	Chat string `json:"chat"`
	// Seconds ends the wait. Zero waits as long as the call may last.
	Seconds int `json:"seconds,omitempty"`
}

// Await returns the next activity, or nil when the time is up. It needs no daemon.
func (c Client) Await(a Awaiting) (*Activity, error) { return c.request[*Activity](OpActivity, a) }
