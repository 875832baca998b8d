package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillhost/skillhost/internal/limittest"
	standin "github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/sdk/skilltest"
)

// state is all that the tools show of the history. Ids that two messages share depend on who was met first.
func (n *native) state() string {
	messages := n.all()
	lines := make([]string, len(messages))
	for i, m := range messages {
		m.ID, _, _ = strings.Cut(m.ID, "_")
		lines[i] = quote(m)
	}
	for _, chat := range n.call[Chats]("list_conversations", `{}`) {
		chat.AsOf = ""
		lines = append(lines, quote(chat))
	}
	slices.Sort(lines)
	stats := n.call[Stats]("store_stats", `{}`)
	return fmt.Sprint(strings.Join(lines, "\n"), stats.TotalMessages, stats.UnreadMessages, stats.Undecryptable, stats.Warnings)
}

// checkAnyOrder replays events shuffled, in batches of any size and with repeats.
func checkAnyOrder(t *testing.T, events []string) *native {
	inOrder := newNative(t)
	for _, event := range events {
		inOrder.receive(event)
	}
	want := inOrder.state()
	inOrder.receive(events...)
	equal(t, "after a replay", inOrder.state(), want)
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		shuffled := slices.Concat(events, events[:random.IntN(len(events))])
		random.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
		if seed == 0 {
			shuffled = slices.Clone(events)
			slices.Reverse(shuffled)
		}
		n := newNative(t)
		for batch := range slices.Chunk(shuffled, 1+int(seed*seed)/4) {
			n.receive(batch...)
		}
		if equal(t, fmt.Sprint("with seed ", seed), n.state(), want); t.Failed() {
			break
		}
	}
	return inOrder
}

func TestEventsInAnyOrderEndTheSame(t *testing.T) {
	group := inGroup(hiking.ID)
	renamed := bob
	renamed.ProfileName = "Robert"
	n := checkAnyOrder(t, []string{
		data(alice, at(1), says("first"), `"attachments":[{"id":"a.jpg","contentType":"image/jpeg"}]`),
		edited(alice, at(2), at(1), "second"), edited(alice, at(3), at(2), "third"), edited(alice, at(4), at(3), "fourth"),
		fromPhone(alice, at(5), aimed("reaction", alice, at(3), `,"emoji":"👍"`)),
		data(alice, at(6), says("regret")), edited(alice, at(7), at(6), "more regret"), data(alice, at(8), deletes(at(7))),
		data(alice, at(9), group, says("👋 \uFFFC hi"), `"mentions":[{"uuid":"`+bob.UUID+`","start":3,"length":1}],"textStyles":[{"style":"BOLD","start":5,"length":2}]`),
		data(bob, at(10), group, `"pollCreate":{"question":"When?","options":["a","b"]}`),
		data(alice, at(11), group, aimed("pollVote", bob, at(10), `,"optionIndexes":[1],"voteCount":2`)),
		data(alice, at(12), group, aimed("pollVote", bob, at(10), `,"optionIndexes":[0],"voteCount":1`)),
		data(renamed, at(13), group, aimed("pinMessage", alice, at(9), `,"pinDurationSeconds":-1`)),
		fromPhone(standin.Person{Number: bob.Number}, at(14), says("by number")),
		fromPhone(standin.Person{UUID: bob.UUID}, at(15), says("by uuid")),
		envelope(renamed, at(16), fmt.Sprintf(`"receiptMessage":{"isRead":true,"timestamps":[%d]}`, at(14))),
		envelope(renamed, at(17), fmt.Sprintf(`"receiptMessage":{"isDelivery":true,"timestamps":[%d]}`, at(14))),
		envelope(me, at(18), fmt.Sprintf(`"syncMessage":{"readMessages":[{"senderUuid":%q,"timestamp":%d}]}`, alice.UUID, at(4))),
	})
	all := n.all()
	equal(t, "texts", bodies(all), "fourth||👋 @Robert hi|When?|by number|by uuid")
	contains(t, quote(all[0]), `"id":"a.jpg"`, `"reactions":{"+12025550100":"👍"}`, `"is_read":true`, `"edited":true`)
	contains(t, quote(all[2]), `"styles":[{"style":"BOLD","start":11,"length":2}]`, `"pinned":true`)
	contains(t, quote(all[3]), `"votes":{"+12025550101":[1]}`)
	contains(t, quote(all[4]), `"receipt_type":"READ"`)
	equal(t, "chats", len(n.call[Chats]("list_conversations", `{}`)), 3)
	equal(t, "old revisions", n.search("third")+n.search("regret"), "")
}

func TestOnlyAuthorsAndAdminsChangeAMessage(t *testing.T) {
	n := newNative(t)
	group := inGroup(hiking.ID)
	n.receive(data(alice, at(1), says("direct")), data(bob, at(2), group, says("bob's")), data(alice, at(3), group, says("alice's")))
	n.receive(
		data(bob, at(4), deletes(at(1))),
		edited(carol, at(5), at(1), "forged"),
		data(alice, at(6), group, aimed("adminDelete", bob, at(2), "")),
		data(bob, at(7), group, aimed("adminDelete", alice, at(1), "")),
		data(bob, at(8), aimed("adminDelete", alice, at(3), "")),
		data(carol, at(9), aimed("reaction", alice, at(1), `,"emoji":"👎"`)),
		envelope(bob, at(10), fmt.Sprintf(`"syncMessage":{"sentMessage":{"destinationUuid":%q,"timestamp":%d,"message":"as you"}}`, alice.UUID, at(10))),
	)
	direct := n.call[Conversation]("get_conversation", `{"recipient":%q}`, alice.Number).Messages
	equal(t, "Alice's chat", bodies(direct)+quote(direct[0].Reactions), "direct{}")
	equal(t, "the group", n.search("s"), "alice's|bob's")

	n.offline = true
	n.receive(data(bob, at(11), group, aimed("adminDelete", alice, at(3), "")))
	equal(t, "while the admins are unknown", n.search("s"), "alice's|bob's")
	equal(t, "the timer that tries again", n.timers[len(n.timers)-1].Event, string(upkeepTimer))
	n.offline = false
	if err := skilltest.Deliver(n.Host, "host", upkeepTimer, struct{}{}); err != nil {
		t.Fatal(err)
	}
	equal(t, "after Bob's delete", n.search("s"), "bob's")
}

func TestExpiredMessagesStayGone(t *testing.T) {
	n := newNative(t)
	events := []string{
		data(alice, at(1), says("unread"), `"expiresInSeconds":3600`),
		data(alice, at(2), says("read long ago"), `"expiresInSeconds":3600`),
		envelope(me, at(3), fmt.Sprintf(`"syncMessage":{"readMessages":[{"senderUuid":%q,"timestamp":%d}]}`, alice.UUID, at(2))),
		fromPhone(alice, at(4), says("sent long ago"), `"expiresInSeconds":3600`),
	}
	n.receive(events...)
	equal(t, "left", bodies(n.all()), "unread")
	n.receive(events[1], edited(alice, at(5), at(2), "revived"))
	equal(t, "after a replay and an edit", bodies(n.all()), "unread")
}

// nextExpiry is how many minutes from now the skill last asked to remove a message, or zero.
func (n *native) nextExpiry() int {
	for _, timer := range slices.Backward(n.timers) {
		if timer.Event == string(upkeepTimer) {
			return int(time.Until(timer.At).Round(time.Minute).Minutes())
		}
	}
	return 0
}

func TestAMessageStartsToDisappearWhenItIsRead(t *testing.T) {
	const hour = `"expiresInSeconds":3600`
	readOnPhone := func(in time.Duration) func(*native) {
		return func(n *native) {
			n.receive(envelope(me, time.Now().Add(in).UnixMilli(), fmt.Sprintf(`"syncMessage":{"readMessages":[{"senderUuid":%q,"timestamp":%d}]}`, alice.UUID, at(1))))
		}
	}
	for name, c := range map[string]struct {
		read    func(*native)
		minutes int
	}{
		"get_unread":                 {func(n *native) { n.call[Unread]("get_unread", `{}`) }, 60},
		"get_conversation":           {func(n *native) { n.call[Conversation]("get_conversation", `{"recipient":%q}`, alice.UUID) }, 60},
		"on the phone, earlier":      {readOnPhone(-20 * time.Minute), 40},
		"on a phone that runs ahead": {readOnPhone(24 * time.Hour), 60},
		"deleted unread":             {func(n *native) { n.receive(data(alice, at(2), deletes(at(1)))) }, 60},
	} {
		n := newNative(t)
		n.receive(data(alice, at(1), says("code"), hour))
		equal(t, "found", n.search("code")+bodies(n.all()), "codecode")
		equal(t, "minutes left while unread", n.nextExpiry(), 0)
		c.read(n)
		equal(t, "minutes left after "+name, n.nextExpiry(), c.minutes)
	}

	n := newNative(t)
	n.receive(edited(alice, at(2), at(1), "the edit came first"))
	n.call[Unread]("get_unread", `{}`)
	n.receive(data(alice, at(1), says("code"), hour))
	equal(t, "minutes left of a message that was read as its edit", n.nextExpiry(), 60)
}

func TestAnOverdueMessageCostsNoUnreadOne(t *testing.T) {
	n := newNative(t)
	n.receive(data(alice, at(1), says("fleeting"), `"expiresInSeconds":1`))
	n.call[Unread]("get_unread", `{}`)
	n.receive(data(alice, at(2), says("new")))
	time.Sleep(1100 * time.Millisecond) // no timer runs here, so the first is still in the store
	equal(t, "unread", bodies(n.call[Unread]("get_unread", `{}`).Messages), "new")
	equal(t, "left", bodies(n.all()), "new")
}

func TestOddEventsDoNotStopTheRest(t *testing.T) {
	n := newNative(t)
	n.receive(`null`, `{"envelope":[]}`, `{"exception":{"type":"X"},"envelope":{"timestamp":1790000000000}}`,
		data(alice, at(1), `"message":7,"mentions":"x","attachments":[1],"quote":{"id":-1},"groupInfo":{}`),
		data(alice, at(2), says("ping \uFFFC"), `"mentions":[{"uuid":"`+bob.UUID+`","start":9,"length":9223372036854775807}],"textStyles":[{"start":-1,"length":3}]`),
		data(alice, at(3), says("a\x00b"), `"expiresInSeconds":9223372036854775807`),
		envelope(alice, 1<<62, fmt.Sprintf(`"serverReceivedTimestamp":%d,"dataMessage":{"timestamp":-5,"message":"odd clock"}`, at(4))),
	)
	equal(t, "stored", bodies(n.all()), "ping @unknown|a\x00b|odd clock")
	equal(t, "undecryptable", n.call[Stats]("store_stats", `{}`).Undecryptable, 1)
}

func TestANumberThatPassesOnStartsANewChat(t *testing.T) {
	n := newNative(t)
	n.receive(data(alice, at(1), says("old")))
	n.receive(data(standin.Person{Number: alice.Number, UUID: carol.UUID}, at(2), says("new")))
	equal(t, "by number", bodies(n.call[Conversation]("get_conversation", `{"recipient":%q}`, alice.Number).Messages), "new")
	equal(t, "by UUID", bodies(n.call[Conversation]("get_conversation", `{"recipient":%q}`, alice.UUID).Messages), "old")
}

func TestSearchTakesTheQueryAsText(t *testing.T) {
	limittest.Cap(t, "Words in a search: 100")
	n := newNative(t)
	n.receive(data(alice, at(1), says(`Café "NEAR" here :)`)), data(bob, at(2), says("cafe OR 北京见")), data(bob, at(3), says("100% of 2")))
	for query, want := range map[string]string{
		"CAFE": `cafe OR 北京见|Café "NEAR" here :)`, "cafe OR here": "", `"near`: `Café "NEAR" here :)`, "北京": "cafe OR 北京见",
		":)": `Café "NEAR" here :)`, "%": "100% of 2", "cafe *": "", "author:2": "", "2": "100% of 2", bob.Number + " cafe": "cafe OR 北京见",
	} {
		equal(t, query, n.search(query), want)
	}
	equal(t, "by sender", bodies(n.call[Messages]("search_messages", `{"query":"cafe","sender":%q}`, bob.UUID)), "cafe OR 北京见")
	equal(t, "second page", bodies(n.call[Messages]("search_messages", `{"query":"cafe","limit":1,"offset":1}`)), `Café "NEAR" here :)`)
	equal(t, "the most words", n.search(strings.Repeat("of ", 100)), "100% of 2")
	for _, query := range []string{" ", strings.Repeat("of ", 101)} {
		_, err := skilltest.Run[json.RawMessage](n.Host, "search_messages", `{"query":`+quote(query)+`}`)
		contains(t, fmt.Sprint(err), "the query has")
	}
}

func TestPagingAndUnread(t *testing.T) {
	n := newNative(t)
	for i := 1; i <= 5; i++ {
		n.receive(data(alice, at(i), says(fmt.Sprint(i))))
	}
	n.receive(data(bob, at(5), says("twin")))
	page := n.call[Conversation]("get_conversation", `{"recipient":%q,"limit":2,"offset":1}`, alice.Number)
	equal(t, "page", fmt.Sprint(bodies(page.Messages), " ", page.Total, page.HasMore), "3|4 5 true")
	page = n.call[Conversation]("get_conversation", `{"recipient":%q,"since":%q}`, alice.Number, time.UnixMilli(at(5)).Format(time.RFC3339))
	equal(t, "since", fmt.Sprint(bodies(page.Messages), " ", page.Total, page.HasMore), "5 1 false")

	unread := n.call[Unread]("get_unread", `{"limit":2}`)
	equal(t, "newest unread", fmt.Sprint(bodies(unread.Messages), unread.HasMore), "2|twintrue")
	equal(t, "marked", n.call[Marked]("mark_as_unread", `{"message_ids":[%q]}`, page.Messages[0].ID).Count, 1)
	unread = n.call[Unread]("get_unread", `{}`)
	equal(t, "the rest", fmt.Sprint(bodies(unread.Messages), unread.HasMore), "1|5false")
	equal(t, "unread", n.call[Stats]("store_stats", `{}`).UnreadMessages, 0)
}

func TestAPinLastsItsDuration(t *testing.T) {
	n := newNative(t)
	const day = `,"pinDurationSeconds":86400`
	n.receive(data(alice, at(1), says("a")), data(alice, at(2), says("b")),
		data(alice, at(3), aimed("pinMessage", alice, at(1), day)), data(alice, time.Now().UnixMilli(), aimed("pinMessage", alice, at(2), day)))
	all := n.all()
	equal(t, "pinned long ago, and just now", [2]bool{all[0].Pinned, all[1].Pinned}, [2]bool{false, true})
}
