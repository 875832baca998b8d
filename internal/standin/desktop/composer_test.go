package desktop

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

type step = chromedp.Action[chromedp.Void]

func insert(text string) step {
	return chromedp.Steps(
		script("document.querySelector('.ql-editor').focus()"),
		chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
			_, err := chromedp.Call(ctx, input.InsertText, input.InsertTextParams{Text: text})
			return err
		}),
	)
}

func press(key string, shortcut bool) step {
	return script(fmt.Sprintf(`document.querySelector('.ql-editor').dispatchEvent(new KeyboardEvent('keydown',
		{key: %q, [navigator.platform.startsWith('Mac') ? 'metaKey' : 'ctrlKey']: %t}))`, key, shortcut))
}

func sentTexts() string {
	var texts []string
	for _, send := range must(app.Record()).Sends {
		texts = append(texts, send.Text)
	}
	return strings.Join(texts, "|")
}

func TestTypingAndSending(t *testing.T) {
	enter, shortcut := press("Enter", false), press("Enter", true)
	selectAll := script("getSelection().selectAllChildren(document.querySelector('.ql-editor'))")
	for _, test := range []struct {
		name        string
		owner       []Action
		steps       []step
		sent, draft string
	}{
		{name: "lines", steps: []step{insert(" one\ntwo\n\nfour 🎉 "), enter}, sent: "one\ntwo\n\nfour 🎉"},
		{name: "final newline", steps: []step{insert("one\n"), insert("two"), enter}, sent: "one\ntwo"},
		{name: "execCommand", steps: []step{insert("a"), script("document.execCommand('insertText', false, 'b\\n\\nc')"), enter}, sent: "ab\n\nc"},
		{name: "CRLF", steps: []step{insert("one\r\ntwo"), enter}, draft: "one\ntwo"},
		{name: "emoji popup", steps: []step{insert("nice :smi"), enter}, draft: "nice 😄 "},
		{name: "emoji popup, shortcut", steps: []step{insert("nice :smi"), shortcut}, sent: "nice :smi"},
		{name: "mention popup", steps: []step{insert("hi @al"), enter}, draft: "hi @Alan Abbot "},
		{name: "mention popup, shortcut", steps: []step{insert("hi @"), shortcut}, sent: "hi @"},
		{name: "large", owner: []Action{LargeComposer(true)}, steps: []step{insert("big"), enter}, draft: "big\n"},
		{name: "large, shortcut", owner: []Action{LargeComposer(true)}, steps: []step{insert("big"), shortcut}, sent: "big"},
		{name: "emoticon", steps: []step{insert("a :-) b :-)"), shortcut}, sent: "a :-) b 🙂"},
		{name: "emoticon and space", steps: []step{insert("a :-) "), shortcut}, sent: "a :-)"},
		{name: "key by key", steps: []step{insert("a"), chromedp.KeyEvent(" :-) b"), shortcut}, sent: "a 🙂 b"},
		{name: "too long", steps: []step{insert("ok"), insert(strings.Repeat("é ", 22_000))}, draft: "ok"},
		{name: "clearing", steps: []step{insert("one\ntwo"), selectAll, press("Backspace", false)}},
		{name: "arrow up", steps: []step{insert(""), press("ArrowUp", false)}, draft: "Fine by me"},
		{name: "chat switch", owner: []Action{SwitchChatOnInput(Bob)}, steps: []step{insert("psst"), shortcut}, draft: "psst"},
	} {
		t.Run(test.name, func(t *testing.T) {
			arrange(t, append([]Action{OpenChat(BookClub)}, test.owner...)...)
			drive(t, test.steps...)
			expect(t, "sent", sentTexts(), test.sent)
			expect(t, "draft", must(app.Chat(BookClub)).Draft, test.draft)
		})
	}
}

func TestTheOwnersThingsAreSentAlong(t *testing.T) {
	arrange(t, OpenChat(Eve), StageReply(), StageFile("mine.txt"), OpenChat(Bob), OpenChat(Eve))
	drive(t, insert("!"), press("Enter", true))
	record := must(app.Record())
	if len(record.Sends) != 1 || record.Sends[0].ReplyTo == "" || len(record.Sends[0].Files) != 1 {
		t.Fatalf("sends = %+v, want one reply with a file", record.Sends)
	}
	expect(t, "has the draft", strings.Contains(record.Sends[0].Text, "my half-written reply"), true)
	expect(t, "typing", strings.Join(record.Typing, ","), Eve)
}

func TestSendsAFileAndShowsItsStatus(t *testing.T) {
	path := filepath.Join(t.TempDir(), "notes.txt")
	check(t, os.WriteFile(path, []byte("some notes"), 0o600))
	arrange(t, OpenChat(Bob))
	drive(t, chromedp.SetUploadFiles(chromedp.CSS("[data-testid=attachfile-input]"), []string{path}),
		until("document.querySelector('.CompositionArea__attachment-list')"), insert("here"), press("Enter", true))
	expect(t, "content", string(must(app.Record()).Sends[0].Files[0].Content), "some notes")
	expect(t, "delivered icons", count(".module-message__metadata__status-icon--delivered"), 1)
}

func TestBarriers(t *testing.T) {
	for _, chat := range []string{Rex, Bo, TownNotices} {
		arrange(t, OpenChat(chat))
		expect(t, "editors", count(".ql-editor"), 0)
	}
	for chat, marker := range map[string]string{OldTeam: ".Toast", Sam2: ".module-SafetyNumberChangeDialog__confirm-dialog"} {
		arrange(t, OpenChat(chat))
		drive(t, insert("hello"), press("Enter", true))
		expect(t, marker, count(marker), 1)
		expect(t, "sent", sentTexts(), "")
		expect(t, "draft", must(app.Chat(chat)).Draft, "hello")
	}
}
