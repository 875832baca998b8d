package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// reference reads a file of samples that signal-cli's own code wrote. They are kept outside the project.
func reference(t *testing.T, name string) []byte {
	dir := os.Getenv("SKILLHOST_REFERENCE")
	if dir == "" {
		t.Skip("SKILLHOST_REFERENCE is not set")
	}
	content, err := os.ReadFile(filepath.Join(dir, "signal-cli", name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func referenceEvents(t *testing.T) []string {
	return strings.Split(strings.TrimSpace(string(reference(t, "envelopes.jsonl"))), "\n")
}

func TestReferenceEventsInAnyOrder(t *testing.T) { checkAnyOrder(t, referenceEvents(t)) }

func TestEachReferenceEvent(t *testing.T) {
	// After a line, the message that a person sent at a second has these parts, and lacks those that start with "!".
	expected := map[int]struct {
		sender string
		second int
		parts  []string
	}{
		1:  {alice.Number, 1, []string{`"body":"Lunch at noon?"`, `"is_read":false`, `"group_id":null`}},
		2:  {bob.Number, 2, []string{`"group_name":"Hiking"`, `"is_read":false`}},
		3:  {carol.UUID, 3, []string{"found you"}},
		4:  {bob.Number, 1, []string{"Same millisecond"}},
		5:  {alice.Number, 5, []string{`"😀 @Bob bring the map"`, `{"style":"BOLD","start":18,"length":3}`}},
		6:  {alice.Number, 6, []string{`"quote_id":"1790000002000"`, `"quote_author":"+12025550102"`}},
		7:  {alice.Number, 7, []string{`"id":"Zk3vQ9xT1bLm0aPq7RsW.jpg"`, `"filename":"../holiday.jpg"`, `"local_path":null`}},
		8:  {alice.Number, 8, []string{`"audio/aac","filename":null`}},
		9:  {alice.Number, 9, []string{`"view_once":true`, `"attachments":[]`}},
		11: {alice.Number, 11, []string{"Door code", `"expires_in_seconds":3600`}},
		12: {alice.Number, 1, []string{"Lunch at one?"}},
		13: {alice.Number, 1, []string{"Lunch at two?"}},
		14: {carol.UUID, 3, []string{`"body":""`, `"deleted":true`}},
		15: {bob.Number, 2, []string{`"reactions":{"+12025550101":"👍"}`}},
		16: {bob.Number, 2, []string{`"reactions":{}`}},
		17: {bob.Number, 17, []string{`{"pack_id":"00112233445566778899aabbccddeeff","sticker_id":3}`}},
		18: {bob.Number, 18, []string{`{"question":"Which day?","options":["Saturday","Sunday"],"multi_select":false}`}},
		19: {bob.Number, 18, []string{`"votes":{"+12025550101":[1]}`, `!"closed"`}},
		20: {bob.Number, 18, []string{`"closed":true`}},
		22: {bob.Number, 2, []string{`!"pinned"`}},
		23: {alice.Number, 6, []string{`"body":""`, `"deleted":true`}},
		25: {me.Number, 25, []string{`"recipient":"+12025550102"`, `"is_read":true`}},
		26: {me.Number, 26, []string{`"recipient":null`, `"group_name":"Hiking"`}},
		27: {me.Number, 27, []string{`"recipient":"+12025550100"`}},
		28: {me.Number, 25, []string{"On my way, 5 min"}},
		29: {bob.Number, 1, []string{`"reactions":{"+12025550100":"❤️"}`, "Same millisecond"}},
		30: {alice.Number, 1, []string{`"is_read":true`, `"reactions":{}`}},
		31: {me.Number, 25, []string{`"receipts":{"+12025550102":"READ"}`}},
		34: {bob.Number, 34, []string{"Nice view", `"story_reply":true`}},
		35: {bob.Number, 35, []string{"https://example.org/map"}},
		36: {bob.Number, 36, []string{"Dana Example, +12025550104"}},
	}
	adding := []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 17, 18, 25, 26, 27, 34, 35, 36}
	n := newNative(t)
	for i, event := range referenceEvents(t) {
		line := i + 1
		n.receive(event)
		all := n.all()
		count, _ := slices.BinarySearch(adding, line+1)
		equal(t, fmt.Sprint("messages after line ", line), len(all), count)
		want := expected[line]
		found := slices.IndexFunc(all, func(m Message) bool { return m.Sender == want.sender && m.TimestampMS == at(want.second) })
		for _, part := range want.parts {
			part, absent := strings.CutPrefix(part, "!")
			if found < 0 || strings.Contains(quote(all[found]), part) == absent {
				t.Errorf("line %d: %s (absent: %v) does not hold for message %d of %s", line, part, absent, found, quote(all))
			}
		}
	}
	chats := n.call[Chats]("list_conversations", `{}`)
	equal(t, "chats", len(chats), 5)
	contains(t, quote(chats), `"last_message":"Door code 4711","expires_in_seconds":3600`)
	stats := n.call[Stats]("store_stats", `{}`)
	equal(t, "undecryptable", stats.Undecryptable, 1)
	contains(t, quote(stats.Warnings), "safety number of Bob")
	equal(t, "deleted text", n.search("username")+n.search("news")+n.search("noon"), "")

	n.receive(data(bob, at(40), says("held back")))
	equal(t, "the content that came later", n.search("held"), "held back")
	equal(t, "warnings", len(n.call[Stats]("store_stats", `{}`).Warnings), 0)
}
