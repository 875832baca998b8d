package main

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/signalcli"
	"github.com/skillhost/skillhost/sdk/store"
)

// isoTime is how results give a time: local, without a zone.
const isoTime = "2006-01-02T15:04:05"

// readHistory runs queries on one state of the store, in which nothing has
// outlived its timer, whether or not the daemon has been there to remove it.
func readHistory(c *sdk.Call, queries ...store.Statement) ([][]byte, error) {
	for {
		timers := store.SQL(`SELECT CASE WHEN EXISTS (SELECT 1 FROM messages WHERE expires_at <= ?) THEN 'overdue'
			WHEN EXISTS (SELECT 1 FROM messages WHERE `+startedAhead+`) THEN 'ahead' END`, time.Now()).As(store.AsValue)
		answers, err := store.Use(c).Batch(append(queries, timers)...)
		if err != nil || string(answers[len(queries)]) == "null" {
			return answers, err
		}
		if string(answers[len(queries)]) == `"ahead"` { // the answers stand, and may have marked messages as read
			return answers, upkeep(c)
		}
		if err := upkeep(c); err != nil {
			return nil, err
		}
	}
}

// Freshness says how old the store is, when messages are not arriving.
type Freshness struct {
	AsOf  string `json:"as_of,omitempty" help:"when messages last arrived; set only while they do not"`
	Stale string `json:"stale,omitempty" help:"why newer messages may be missing"`
}

// freshness is empty while the host is receiving. Otherwise it also tells the caller, since a list has no room for it.
func freshness(c *sdk.Call) (Freshness, error) {
	if c.Receiving(signalcli.Service) {
		return Freshness{}, nil
	}
	status, err := c.Status(signalcli.Service)
	if err != nil || status.Connected {
		return Freshness{}, err
	}
	fetched, err := store.Value[int64](store.Use(c), `SELECT value FROM meta WHERE key = 'received_at'`)
	if err != nil {
		return Freshness{}, err
	}
	f := Freshness{Stale: "No message has come from signal-cli yet"}
	if last := max(fetched, status.LastConnected.UnixMilli()); last > 0 {
		f.AsOf = c.Local(time.UnixMilli(last)).Format(isoTime)
		f.Stale = "Stored messages are as of " + shortTime(f.AsOf)
	}
	if status.Daemon {
		f.Stale += `: the host is not connected to signal-cli. "host doctor" says why.`
	} else {
		f.Stale += `: the host's daemon is not running. Start it with "host start", or run receive_messages.`
	}
	c.Progressf("%s", f.Stale)
	return f, nil
}

// untrustedSenders warns of those whose messages signal-cli is holding back, among the parties p that meet a condition.
// Any later event from them, or message to them, shows that their key has been trusted since.
func untrustedSenders(condition string, args ...any) store.Statement {
	return store.SQL(`
		SELECT DISTINCT 'The safety number of ' || p.label || ' has changed, so signal-cli is holding their messages back. ' ||
			'Compare it (list_identities), then trust it with signal-cli itself.'
		FROM problems x CROSS JOIN parties p ON p.id = x.id & 1048575
		WHERE x.untrusted AND `+condition+` AND x.id >> 20 > p.named_at
		AND x.id > coalesce((SELECT last FROM chats WHERE id = p.id), 0) AND `+mayRead("p.id"), args...).As(store.AsColumn)
}

// withMessages puts a list of messages into a result as it is, since the guest would be slow to parse it.
func withMessages[T any](list []byte, rest any) (sdk.Raw[T], error) {
	others, err := json.Marshal(rest)
	if err != nil {
		return nil, err
	}
	result := make([]byte, 0, len(list)+len(others)+16)
	result = append(append(result, `{"messages":`...), list...)
	return append(append(result, ','), others[1:]...), nil
}

// storedParty is a row of parties. The zero value is someone whom the store has not met.
type storedParty struct {
	ID int64 `json:"id"`
	// Closed says that the owner's chats list lacks their chat.
	Closed bool `json:"closed"`
	Group  bool `json:"group"`
}

// findParty looks up a person or group as it was typed.
func findParty(c *sdk.Call, typed string) (storedParty, error) {
	db := store.Use(c)
	const parties = `SELECT id, NOT may_read(uuid, number, group_id) AS "closed:bool", group_id IS NOT NULL AS "group:bool" FROM parties WHERE `
	byID := func(a address) (storedParty, error) {
		found, err := store.Row[storedParty](db, parties+`uuid = lower(?) OR number = ? OR group_id = ? OR id = ? ORDER BY uuid IS NULL`, a.UUID, a.Number, a.Group, a.Own)
		return valueOf(found), err
	}
	typed = strings.TrimSpace(typed)
	if found, err := byID(address{UUID: typed, Number: typed, Group: typed}); err != nil || found.ID != 0 {
		return found, err
	}
	recipient, resolveErr := signalcli.New(c).Resolve(typed)
	if resolveErr == nil {
		return byID(addressOf(recipient))
	}
	if string(abi.AsError(resolveErr).Data) == signalcli.Ambiguous {
		return storedParty{}, resolveErr
	}
	// The store also knows those who wrote without being contacts, and needs no daemon.
	named, err := store.Rows[storedParty](db, parties+`fold(?) IN (fold(label), fold(name)) AND `+mayRead("id"), typed)
	switch {
	case err != nil || len(named) == 0:
		return storedParty{}, cmp.Or(err, resolveErr)
	case len(named) > 1:
		return storedParty{}, abi.Errorf(abi.Usage, "%d chats are called %q", len(named), typed).WithHint("give the id that list_conversations shows")
	default:
		return named[0], nil
	}
}

// findChat returns the row of a chat that the owner lets this skill read, or 0 if the store has none.
func findChat(c *sdk.Call, typed string) (int64, error) {
	found, err := findParty(c, typed)
	if found.Closed {
		return 0, abi.Errorf(abi.Refused, "%q is not among the chats that this skill may read", typed).
			WithHint("to allow it, add its id to chats under [skills.signal-cli] in skills.toml")
	}
	return found.ID, err
}

// firstID returns the lowest id of a message sent at or after a time, which the host has made RFC 3339.
func firstID(since string) (int64, error) {
	if since == "" {
		return 0, nil
	}
	t, err := parseTime(since)
	return min(max(t.UnixMilli(), 0), maxTimestamp-1) << authorBits, err
}

func parseTime(text string) (time.Time, error) {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return t, abi.Errorf(abi.Usage, "%q is not a time", text).WithHint("write it like 2027-03-14 09:30")
	}
	return t, nil
}
