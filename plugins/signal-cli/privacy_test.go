package main

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"github.com/skillhost/skillhost/hostfns/store"
	standin "github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/testhost"
)

func TestDeletedAndExpiredTextLeavesTheDisk(t *testing.T) {
	r := newRig(t, standin.Options{}, "")
	daemon := r.serve()
	r.signal.StoreAttachment("f1.txt", []byte("zqattached"))
	r.push(
		data(alice, at(1), says("zqkept")),
		data(alice, at(2), says("zqregretted"), `"attachments":[{"id":"f1.txt","filename":"zqfilename"}]`),
		data(bob, at(3), says("a reply"), `"quote":{"id":1790000002000,"authorUuid":"`+alice.UUID+`","text":"zqregretted"}`),
		data(alice, at(4), says("zqtypo")),
	)
	r.awaitStored(4)
	r.tool("get_attachment", "f1.txt").Expect(0)
	sent := r.result[Sent]("send_message", "Bob", "zqmine", "--yes")
	for _, text := range []string{"regretted", "zqattached", "mine"} {
		equal(t, text+" is on the disk at first", len(r.FilesHolding(text)) > 0, true)
	}

	r.tool("delete_message", "Bob", strconv.FormatInt(sent.Timestamp, 10), "--yes").Expect(0)
	r.push(data(alice, at(5), deletes(at(2))), edited(alice, at(6), at(4), "fixed"), data(alice, at(7), says("zqfleeting"), `"expiresInSeconds":1`), data(bob, at(8), says("last")))
	testhost.Eventually(t, "the events are stored", func() bool { return len(r.result[Messages]("search_messages", "last")) == 1 })
	contains(t, bodies(r.chat("Alice")), "zqfleeting")
	// No command runs from here on, so the daemon alone must do it.
	gone := []string{"regretted", "zqattached", "zqfilename", "qtypo", "fleeting", "qmine"}
	for _, text := range gone {
		testhost.Eventually(t, text+" has left the disk", func() bool { return len(r.FilesHolding(text)) == 0 })
	}

	r.push(data(alice, at(9), deletes(at(1))))
	testhost.Eventually(t, "the delete is stored", func() bool { return len(r.result[Messages]("search_messages", "zqkept")) == 0 })
	daemon.Stop()
	equal(t, "files with the text after a clean stop", quote(r.FilesHolding("qkept")), "null")
	r.tool("get_attachment", "f1.txt").Expect(2, "no stored message")
}

func TestManyDeletedMessagesLeaveTheDisk(t *testing.T) {
	r := newRig(t, standin.Options{}, "")
	r.push(data(bob, at(0), says("kept zqlater")))
	for i := 1; i <= eraseStep+100; i++ {
		r.push(data(alice, at(i), says("word "+strconv.Itoa(i)+"zqbulk")))
	}
	r.receive()
	equal(t, "deleted", r.result[Erased]("delete_local_messages", "Alice", "--yes").Deleted, eraseStep+100)
	equal(t, "files with the text", quote(r.FilesHolding("zqbulk")), "null")
	equal(t, "found", bodies(r.result[Messages]("search_messages", "kept")), "kept zqlater")
	r.receive(data(bob, at(1), deletes(at(0))))
	equal(t, "files with the text of a later delete", quote(r.FilesHolding("qlater")), "null")
}

func TestNothingUnreadIsAnsweredBesideAWriter(t *testing.T) {
	r := newRig(t, standin.Options{}, "")
	r.receive(data(alice, at(1), says("new")))
	equal(t, "unread", bodies(r.result[Unread]("get_unread").Messages), "new")
	writer, err := sqlite3.Open(filepath.Join(r.Dirs().Skill("signal-cli"), store.FileName))
	if err == nil {
		defer writer.Close()
		err = writer.Exec(`BEGIN IMMEDIATE`)
	}
	if err != nil {
		t.Fatal(err)
	}
	r.tool("get_unread", "--json").Expect(0, `"messages"`)
}

func TestWithoutTheDaemonReadsExpireAndSayTheirAge(t *testing.T) {
	r := newRig(t, standin.Options{}, "")
	r.tool("list_conversations").Expect(0, "No message has come", "host start")
	r.receive(data(alice, at(1), says("zqfleeting"), `"expiresInSeconds":1`), data(alice, at(2), says("lasting")))
	r.signal.Close()
	r.tool("get_unread").Expect(0, "zqfleeting")
	testhost.Eventually(t, "it has expired", func() bool { return !strings.Contains(r.tool("export_messages").Expect(0).Stdout, "fleeting") })
	equal(t, "files with the text", quote(r.FilesHolding("fleeting")), "null")

	page := r.result[Conversation]("get_conversation", "+1 202 555 0101")
	contains(t, page.Stale, "as of "+shortTime(page.AsOf))
	equal(t, "a search's age", r.result[Matches]("search_messages", "lasting")[0].AsOf, page.AsOf)
	equal(t, "by the name that she gave", bodies(r.chat("alice archer")), "lasting")
	r.tool("list_groups").Expect(5)

	if err := r.signal.Resume(); err != nil {
		t.Fatal(err)
	}
	r.serve()
	equal(t, "age while receiving", r.result[Unread]("get_unread").Freshness, Freshness{})
	r.tool("receive_messages").Expect(0)
}

func TestAChatsListHidesWhatWasStoredBefore(t *testing.T) {
	r := newRig(t, standin.Options{}, "")
	r.receive(data(alice, at(1), says("word open")), data(bob, at(2), says("word private"), `"attachments":[{"id":"private.jpg"}]`))
	r.tool("schedule_message", "Bob", "in 2h", "private", "--yes").Expect(0)
	r.grant(`chats = ["` + alice.Number + `"]`)
	for _, line := range []string{"search_messages word", "list_conversations", "export_messages", "list_attachments", "list_scheduled_messages", "get_unread"} {
		if out := r.tool(strings.Fields(line)...).Expect(0).Stdout; strings.Contains(out, "private") {
			t.Errorf("%s shows Bob's chat:\n%s", line, out)
		}
	}
	r.tool("search_messages", "word").Expect(0, "word open")
	for _, who := range []string{bob.Number, bob.UUID, "Bob"} {
		r.tool("get_conversation", who).Expect(3, "chats")
	}
	r.tool("send_note_to_self", "still works").Expect(0)
	equal(t, "messages counted", r.result[Stats]("store_stats").TotalMessages, 1)
	equal(t, "messages cleared", r.result[Erased]("clear_local_store", "--confirm", "--yes").Deleted, 1)
	r.grant("")
	equal(t, "Bob's chat", bodies(r.chat("Bob")), "word private")
}

func TestOtherPeoplesTextStaysText(t *testing.T) {
	r := newRig(t, standin.Options{}, "")
	r.signal.StoreAttachment("once.jpg", []byte("x"))
	r.signal.StoreAttachment("f1.txt", []byte("content"))
	r.receive(
		data(alice, at(1), says("=1+1")), data(alice, at(2), says("two\nlines \x1b[2J \"quoted\"")),
		data(alice, at(3), `"viewOnce":true,"attachments":[{"id":"once.jpg"}]`),
		data(alice, at(4), `"attachments":[{"id":"f1.txt","filename":"../../skills.toml"}]`),
	)
	rows, err := csv.NewReader(strings.NewReader(r.tool("export_messages", "csv").Expect(0).Stdout)).ReadAll()
	if err != nil || len(rows) != 5 {
		t.Fatalf("%d rows, %v", len(rows), err)
	}
	equal(t, "a formula", rows[1][7], "'=1+1")
	equal(t, "messages as JSON", len(r.tool("export_messages", "--since=2026-09-21 14:13:22").JSON[Messages]()), 3)
	table := r.tool("get_conversation", "Alice").Expect(0, "two lines").Stdout
	equal(t, "lines and escapes in the table", [2]int{strings.Count(table, "\n"), strings.Count(table, "\x1b")}, [2]int{5, 0})

	r.tool("get_attachment", "once.jpg").Expect(2, "no stored message")
	file := r.result[File]("get_attachment", "../../skills.toml")
	content, _ := os.ReadFile(*file.Path)
	contains(t, *file.Path+" "+string(content), "f1.txt content")
	r.tool("send_attachment", "Bob", *file.Path, "--yes").Expect(0)
	equal(t, "the file sent on", string(r.signal.Deliveries()[0].Files[0].Data), "content")
}

func TestMistakesSendNothing(t *testing.T) {
	r := newRig(t, standin.Options{}, "")
	outside := r.WriteFile("outside.txt", "x")
	r.outboxFile("inside.txt", "x")
	r.tool("send_message", "Alice", "hi").Expect(3, "--yes")
	r.tool("send_message", "Sam", "hi", "--yes").Expect(2, "Sam Rivera", "Sam Okafor")
	r.receive(data(standin.Person{UUID: "ffffffff-0000-4000-8000-000000000107", ProfileName: "Sam"}, at(1), says("a stranger")))
	r.tool("get_conversation", "Sam").Expect(2, "Sam Rivera", "Sam Okafor")
	r.tool("send_group_message", "Alice", "hi", "--yes").Expect(2, "not a group")
	r.tool("send_message", "Alice", "hi", "--quote-timestamp=1790000001000", "--yes").Expect(2, "quote_author")
	r.tool("create_poll", "--question=Q", "--options=a", "--options=b", "--yes").Expect(2, "either recipient or group_id")
	r.tool("send_attachment", "Alice", "--yes").Expect(2, "path")
	r.tool("send_attachment", "Alice", outside, "--yes").Expect(3)
	r.tool("prune_store", "0", "--yes").Expect(2, "(0 is less than 1)")
	r.tool("get_unread", `--args={"limit":1.0}`).Expect(0, "a stranger")
	r.tool("mark_as_unread", "abc").Expect(2, "not a message's id")
	r.tool("clear_local_store", "--confirm=false", "--yes").Expect(2, "nothing was deleted")
	r.tool("trust_identity", alice.Number, "--yes").Expect(2)
	r.receive(fromPhone(alice, at(2), says("mine")))
	r.tool("edit_message", "Bob", "1790000002000", "for Alice", "--yes").Expect(2, "in the chat with Alice")
	r.tool("delete_group_message", "Hiking", "1790000002000", "--yes").Expect(2, "in the chat with Alice")
	r.tool("delete_message", "Alice", "1790000001000", "--yes").Expect(2, "someone else's")
	r.tool("search_messages", "mine", "--sender=Hiking").Expect(2, "is a group")
	equal(t, "deliveries", len(r.signal.Deliveries()), 0)

	r.signal.FailNext("send", standin.Reset)
	r.tool("send_message", "Alice", "hi", "--yes").Expect(6, "may have been sent")
}
