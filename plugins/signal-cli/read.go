package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/signalcli"
	"github.com/skillhost/skillhost/sdk/store"
)

var readFeatures = sdk.Group(
	sdk.Command(sdk.Spec{
		Name: "get_conversation", Effect: sdk.Read, Summary: "Read the stored messages of one person or group",
		Description: "Returns the newest messages, oldest first; offset pages back in time. They become read in the local store, and no receipt is sent.",
	}, getConversation),
	sdk.Command(sdk.Spec{
		Name: "get_unread", Effect: sdk.Read, Summary: "Read the unread messages of all chats",
		Description: `Use this for "anything new?". Returns the newest unread messages, oldest first, and marks them read locally without a receipt. Call again while has_more is true.`,
	}, getUnread),
	sdk.Command(sdk.Spec{
		Name: "list_conversations", Effect: sdk.Read, Summary: "List all chats, latest first, with their unread counts and last messages",
		Description: "Marks nothing read. A chat's id works wherever a recipient or group_id is asked for.",
	}, listConversations),
	sdk.Command(sdk.Spec{
		Name: "receive_messages", Effect: sdk.Read, Writes: true, Summary: "Fetch waiting messages from Signal and show the unread ones",
		Description: "Needed only while the host's daemon is not running, since that stores messages as they arrive. Marks nothing read; get_unread does.",
	}, receiveMessages),
	sdk.Command(sdk.Spec{
		Name: "mark_as_unread", Effect: sdk.Read, Writes: true, Summary: "Mark received messages unread in the local store",
		Description: "get_unread then returns them again. Nobody else notices.",
	}, markAsUnread),
)

// Notices are what a reader should know beside the messages.
type Notices struct {
	Warnings []string `json:"warnings,omitempty"`
	Freshness
}

func noticesOf(c *sdk.Call, warnings []byte) (n Notices, err error) {
	if n.Warnings, err = warningsIn(warnings); err == nil {
		n.Freshness, err = freshness(c)
	}
	return n, err
}

func warningsIn(list []byte) (warnings []string, err error) {
	if string(list) != "[]" {
		err = json.Unmarshal(list, &warnings)
	}
	return warnings, err
}

func (n Notices) lines() string {
	return strings.Join(append(n.Warnings, ""), "\n")
}

// messagesIn gives a query's messages, oldest first.
func messagesIn(ids string, args ...any) store.Statement {
	return store.SQL(`SELECT `+messageColumns+messageTables+`WHERE m.id IN (`+ids+`) ORDER BY m.id`, args...).As(store.AsRows)
}

// seeing marks messages as read and starts their clocks. Its answer goes to afterSeeing.
func seeing(ids string, args ...any) store.Statement {
	return store.SQL(`UPDATE messages SET unread = 0, `+startClock+` WHERE id IN `+ids+` RETURNING expires_in IS NOT NULL`, args...).As(store.AsColumn)
}

func afterSeeing(c *sdk.Call, disappearing []byte) error {
	if !slices.Contains(disappearing, '1') {
		return nil
	}
	return upkeep(c)
}

// markSeen marks just the messages that were returned, not ones that have arrived since.
func markSeen(c *sdk.Call, ids []byte) error {
	if string(ids) == "[]" {
		return nil
	}
	answers, err := store.Use(c).Batch(seeing(`(SELECT value FROM json_each(?))`, store.JSON(ids)))
	if err != nil {
		return err
	}
	return afterSeeing(c, answers[0])
}

type conversationArgs struct {
	Recipient string `json:"recipient" arg:"required,positional" help:"a person or a group"`
	Limit     int    `json:"limit" default:"50" min:"1" max:"10000" alias:"n" help:"how many messages"`
	Offset    int    `json:"offset" default:"0" min:"0" help:"how many of the newest to skip"`
	Since     string `json:"since" arg:"time" help:"only messages from this time on, such as 2027-03-14 or \"2d ago\""`
}

// Conversation is one page of a chat.
type Conversation struct {
	Messages Messages `json:"messages"`
	Paging
}

// Paging says where a page lies in its chat.
type Paging struct {
	Total   int  `json:"total"`
	HasMore bool `json:"has_more"`
	Limit   int  `json:"limit"`
	Offset  int  `json:"offset"`
	Notices
}

// Text shows the page, and how to get the next.
func (c Conversation) Text() string {
	text := c.Messages.Text() + c.lines()
	if c.HasMore {
		text += fmt.Sprintf("%d of %d messages; --offset %d shows older ones.\n", len(c.Messages), c.Total, c.Offset+c.Limit)
	}
	return text
}

func getConversation(c *sdk.Call, args conversationArgs) (sdk.Raw[Conversation], error) {
	first, err := firstID(args.Since)
	if err != nil {
		return nil, err
	}
	// A chat that is named by its exact id needs no request of its own to be found.
	answers, err := readChat(c, args, 0, first)
	if err == nil && string(answers[2]) == "null" {
		var chat int64
		if chat, err = findChat(c, args.Recipient); err == nil {
			answers, err = readChat(c, args, chat, first)
		}
	}
	if err != nil {
		return nil, err
	}
	paging := Paging{Limit: args.Limit, Offset: args.Offset}
	paging.Total, _ = strconv.Atoi(string(answers[2])) // null for someone whom the store has not met
	paging.HasMore = paging.Total-args.Limit > args.Offset
	if paging.Notices, err = noticesOf(c, answers[3]); err != nil {
		return nil, err
	}
	if err := markSeen(c, answers[1]); err != nil {
		return nil, err
	}
	return withMessages[Conversation](answers[0], paging)
}

// readChat gives a page, its unread ids, the total and the warnings. Without a chat, it takes the recipient for an id.
func readChat(c *sdk.Call, args conversationArgs, chat, first int64) ([][]byte, error) {
	const it = `coalesce(nullif(?1, 0), (SELECT id FROM parties WHERE (number = ?2 OR uuid = ?2 OR group_id = ?2) AND may_read(uuid, number, group_id)))`
	const page = `SELECT id FROM messages WHERE chat = ` + it + ` AND id >= ?3 ORDER BY id DESC LIMIT ?4 OFFSET ?5`
	bounds := []any{chat, args.Recipient, first, args.Limit, args.Offset}
	return readHistory(c,
		messagesIn(page, bounds...),
		store.SQL(`SELECT id FROM messages WHERE id IN (`+page+`) AND +unread`, bounds...).As(store.AsColumn),
		store.SQL(`SELECT iif(?3, (SELECT count(*) FROM messages WHERE chat = p.id AND id >= ?3), coalesce((SELECT messages FROM chats WHERE id = p.id), 0))
			FROM parties p WHERE id = `+it, chat, args.Recipient, first).As(store.AsValue),
		untrustedSenders(`p.id = `+it, chat, args.Recipient),
	)
}

// Unread is the newest unread messages.
type Unread struct {
	Messages Messages `json:"messages"`
	Remainder
}

// Remainder says what is left beyond a list of unread messages.
type Remainder struct {
	HasMore bool   `json:"has_more"`
	Note    string `json:"note,omitempty"`
	Notices
}

// Text shows the messages, and whether there are more.
func (u Unread) Text() string {
	text := u.Messages.Text() + u.lines()
	if u.HasMore {
		text += "There are more unread messages; get_unread shows them.\n"
	}
	return text
}

// newestUnread can mark what it returns in the same transaction, so that no two callers get one message.
func newestUnread(c *sdk.Call, limit int, note string, mark bool) (sdk.Raw[Unread], error) {
	rest := Remainder{Note: note}
	var err error
	if rest.Freshness, err = freshness(c); err != nil { // before anything is marked
		return nil, err
	}
	newest := `SELECT id FROM messages WHERE unread AND ` + mayRead("+chat") + ` ORDER BY id DESC`
	queries := []store.Statement{
		messagesIn(newest+` LIMIT ?`, limit), store.SQL(newest+` LIMIT 1 OFFSET ?`, limit).As(store.AsValue), untrustedSenders("true"),
	}
	if mark {
		// While a message is overdue, readHistory drops these answers and asks again.
		queries = append(queries, seeing(`(`+newest+` LIMIT ?) AND NOT EXISTS (SELECT 1 FROM messages WHERE expires_at <= `+nowMS+`)`, limit).If(newest))
	}
	answers, err := readHistory(c, queries...)
	if err == nil && mark {
		err = afterSeeing(c, answers[3])
	}
	if err == nil {
		rest.Warnings, err = warningsIn(answers[2])
	}
	if err != nil {
		return nil, err
	}
	rest.HasMore = string(answers[1]) != "null"
	return withMessages[Unread](answers[0], rest)
}

func getUnread(c *sdk.Call, args struct {
	Limit int `json:"limit" default:"50" min:"1" max:"10000" alias:"n" help:"how many messages"`
},
) (sdk.Raw[Unread], error) {
	return newestUnread(c, args.Limit, "", true)
}

func receiveMessages(c *sdk.Call, args struct {
	Timeout int `json:"timeout" default:"5" min:"0" max:"60" help:"seconds to wait for messages"`
},
) (sdk.Raw[Unread], error) {
	status, err := c.Status(signalcli.Service)
	if err != nil {
		return nil, err
	}
	note := "Messages are stored as they arrive. These are the newest unread ones, and they stay unread."
	if !status.Connected {
		if note, err = fetchWaiting(c, args.Timeout); err != nil {
			return nil, err
		}
	}
	return newestUnread(c, 50, note, false)
}

func fetchWaiting(c *sdk.Call, seconds int) (note string, err error) {
	streaming, err := signalcli.New(c).Receive(seconds, func(events []json.RawMessage) error {
		var b batch
		for _, event := range events {
			b.addEvent(string(event))
		}
		if _, err := b.apply(c); err != nil {
			return err
		}
		return refreshDirectory(c) // no daemon is there to do it soon
	})
	if err != nil || streaming {
		return "signal-cli is handing its messages to another listener, so none were fetched. These are the newest unread ones in the store.", err
	}
	_, err = store.Use(c).Exec(`REPLACE INTO meta VALUES ('received_at', ?)`, time.Now())
	return "The waiting messages were fetched and stored. These are the newest unread ones, and they stay unread.", err
}

// Chat is one line of the list of conversations.
type Chat struct {
	ID               string `json:"id"`
	Type             string `json:"type" enum:"direct,group"`
	Name             string `json:"name"`
	LastMessageAt    string `json:"last_message_at"`
	MessageCount     int    `json:"message_count"`
	UnreadCount      int    `json:"unread_count"`
	LastMessage      string `json:"last_message"`
	ExpiresInSeconds int64  `json:"expires_in_seconds,omitempty" help:"the chat's timer for disappearing messages"`
	AsOf             string `json:"as_of,omitempty" help:"when messages last arrived; set only while they do not"`
}

// Chats is the list of conversations.
type Chats []Chat

var chatList = longList{`name AS NAME, id AS ID, unread_count AS UNREAD, message_count AS TOTAL, ` + shortTimeOf("last_message_at") + ` AS LATEST,
	iif(length(last_message) > 60, substr(last_message, 1, 59) || '…', last_message) AS "LAST MESSAGE"`, "No conversations are stored yet."}

func listConversations(c *sdk.Call, _ struct{}) (sdk.Raw[Chats], error) {
	age, err := freshness(c)
	if err != nil {
		return nil, err
	}
	return chatList.result(readHistory(c, chatList.query(c, `
		SELECT p.address AS id, iif(p.group_id IS NULL, 'direct', 'group') AS type, p.label AS name, local_time(t.last >> 20) AS last_message_at,
			t.messages AS message_count, t.unread AS unread_count, m.body AS last_message, nullif(p.timer, 0) AS "expires_in_seconds?", ? AS "as_of?"
		FROM (SELECT * FROM chats WHERE `+mayRead("+id")+` ORDER BY last DESC LIMIT -1) t CROSS JOIN parties p ON p.id = t.id CROSS JOIN messages m ON m.id = t.last
		ORDER BY t.last DESC`, orNull(age.AsOf))))
}

// Marked is the result of mark_as_unread.
type Marked struct {
	Status string `json:"status"`
	Count  int64  `json:"count" help:"how many of them are received messages in the store"`
}

func markAsUnread(c *sdk.Call, args struct {
	IDs []string `json:"message_ids" arg:"required,rest" help:"the id of each message"`
},
) (Marked, error) {
	spans := make([][2]int64, len(args.IDs))
	for i, id := range args.IDs {
		timestamp, author, shared := strings.Cut(strings.TrimSpace(id), "_")
		ms, err := strconv.ParseUint(timestamp, 10, 63-authorBits)
		row, rowErr := strconv.ParseUint(author, 10, authorBits)
		if err != nil || shared && rowErr != nil {
			return Marked{}, abi.Errorf(abi.Usage, "%q is not a message's id", id).WithHint("get_conversation and search_messages show the ids")
		}
		first := int64(ms<<authorBits | row)
		if spans[i] = [2]int64{first, first}; !shared {
			spans[i][1] += 1<<authorBits - 1
		}
	}
	named := `(SELECT m.id FROM json_each(?) CROSS JOIN messages m ON m.id BETWEEN value ->> 0 AND value ->> 1
		WHERE author != 1 AND NOT deleted AND ` + mayRead("+chat") + `)`
	answers, err := store.Use(c).Batch(
		store.SQL(`UPDATE messages SET unread = 1 WHERE id IN `+named, spans),
		store.SQL(`UPDATE marks SET value = false WHERE kind = 'read' AND message IN `+named, spans),
	)
	if err != nil {
		return Marked{}, err
	}
	updated, err := sdk.Raw[store.Result](answers[0]).Decode()
	return Marked{"marked as unread", updated.Changes}, err
}
