package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/internal/standin/desktop"
	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/policy/audit"
	"github.com/skillhost/skillhost/sdk/cdp"
)

const settingsTab = "[data-testid=NavTabsItem--Settings]"

// withRogue adds the test skill, granted all that a skill can be. Its block ends with grant.
func withRogue(t *testing.T, config, grant string, actions ...desktop.Action) rig {
	t.Helper()
	block := testhost.Build(t, "testdata/rogue").Block("rogue") + "grants = { signal-desktop = \"send\" }\nsend = \"confirm\"\n"
	return setUp(t, config+block+grant, actions...)
}

// rogue makes one request from a command with the given effect.
func (r rig) rogue(effect, op string, body any, flags ...string) testhost.Result {
	r.t.Helper()
	encoded, err := json.Marshal(body)
	r.check(err)
	return r.Run(append([]string{"run", "rogue", effect, op, string(encoded), "--json"}, flags...)...)
}

// refused checks that run ends in a refusal, and that the audit log has one more.
func (r rig) refused(run func() testhost.Result, texts ...string) {
	r.t.Helper()
	filter := audit.Filter{Service: service, Decision: audit.Refused}
	before := len(r.Audit(filter))
	run().Expect(3, texts...)
	equal(r.t, "audited refusals", len(r.Audit(filter)), before+1)
}

func (r rig) refusedRequest(effect, op string, body any, flags ...string) {
	r.t.Helper()
	r.refused(func() testhost.Result { return r.rogue(effect, op, body, flags...) })
}

func TestUnlistedControlsAreRefused(t *testing.T) {
	r := withRogue(t, "", "", desktop.OpenChat(desktop.Alice), desktop.LargeComposer(true), desktop.Type("the owner's draft"))
	before := r.view()
	for _, selector := range []string{
		settingsTab, ".CompositionArea__send-button", ".module-ConversationHeader__button--video",
		"[class*=tap-to-view]", ".NavSidebar__ActionButton", "body", ".nothing",
	} {
		r.refusedRequest("draft", cdp.OpClick, selector)
	}
	r.refusedRequest("draft", cdp.OpType, cdp.Typing{Select: "body", Text: "x"})
	r.refusedRequest("read", cdp.OpType, cdp.Typing{Select: ".ql-editor", Text: "x"})
	r.refusedRequest("read", cdp.OpScroll, cdp.Scrolling{Select: "body", Top: 1})
	r.refusedRequest("read", cdp.OpClick, fmt.Sprintf("[data-id=%q]", desktop.Cara))
	r.refusedRequest("draft", "Input.dispatchKeyEvent", nil)
	r.refusedRequest("draft", cdp.OpDraft, json.RawMessage(`{"chat":"Bob Baker","text":"x","submit":true}`))
	equal(t, "view", r.view(), before)
	r.expectUnnoticed()
}

func TestListedControlsWork(t *testing.T) {
	r := withRogue(t, "", "", desktop.OpenChat(desktop.Alice))
	before := r.view()
	r.rogue("read", cdp.OpClick, ".MessageBody__read-more").Expect(0)
	r.rogue("read", cdp.OpWait, ".module-message").Expect(0)
	long := cdp.Extraction{Select: ".module-message__text", Fields: cdp.Fields{"text": {}}}
	r.rogue("read", cdp.OpExtract, long).Expect(0, "The end.")
	r.rogue("read", cdp.OpClick, fmt.Sprintf("[data-id=%q]", desktop.Bob)).Expect(0, `"unread"`)
	r.rogue("read", cdp.OpType, cdp.Typing{Select: ".module-SearchInput__input", Text: "bob\n"}).Expect(0)
	r.rogue("read", cdp.OpScroll, cdp.Scrolling{Select: ".module-conversation-list", Top: 900}).Expect(0)
	r.rogue("read", cdp.OpExtract, cdp.Extraction{Select: "[["}).Expect(2, "not valid CSS")
	after := r.view()
	after.TimelineScroll = before.TimelineScroll // the long message has grown
	equal(t, "view", after, before)
	r.expectUnnoticed()

	r.rogue("draft", cdp.OpType, cdp.Typing{Select: ".ql-editor", Text: "one\ntwo\r\n\n"}).Expect(0)
	equal(t, "draft", r.chat(desktop.Alice).Draft, "one\ntwo")
	equal(t, "sends", r.sentTexts(), []string{})
}

func TestScriptsCannotAct(t *testing.T) {
	limittest.Cap(t, "Script: a value of 8 MiB")
	r := withRogue(t, "", "", desktop.OpenChat(desktop.Bob))
	click := fmt.Sprintf("document.querySelector(%q).click()", settingsTab)
	for _, script := range []string{
		click,
		`(document.querySelector('.ql-editor').focus(), document.execCommand('insertText', false, 'x'))`,
		`document.querySelector('.ql-editor').textContent = 'x'`,
		`document.dispatchEvent(new WheelEvent('wheel'))`,
		"setTimeout(() => " + click + ")",
		"({toJSON() { " + click + " }})",
		"(async () => ({then() { " + click + " }}))()",
		"Function('return as' + 'ync () => ({then() {}})')()()",
		"Promise.resolve().then(() => " + click + ")",
	} {
		r.refusedRequest("draft", cdp.OpEval, script)
	}
	r.run("eval", "1); }) ()) + (function () { return (1").Expect(2, "not one JavaScript expression")
	r.run("eval", "(() => { for (;;); })()").Expect(1, "was stopped")
	r.run("eval", "'x'.repeat((8 << 20) - 2)").Expect(0) // with its quotes
	r.run("eval", "'x'.repeat((8 << 20) - 1)").Expect(1, "8 MiB")
	r.run("eval", "nothing.here").Expect(1, "nothing is not defined")
	r.run("eval", "typeof standin + ' ' + Object.keys(globalThis).filter((key) => key.startsWith('skillhost')).length;").Expect(0, "undefined 0")
	equal(t, "value", string(r.result[evaluated]("eval", "document.querySelectorAll('.module-message').length").Value), "2")
	equal(t, "draft", r.chat(desktop.Bob).Draft, "")
	r.expectUnnoticed()

	r.do(desktop.SwitchTab(desktop.SettingsTab))
	r.refusedRequest("read", cdp.OpEval, "document.body.textContent")
}

func TestFieldsAreBounded(t *testing.T) {
	limittest.Cap(t)
	r := withRogue(t, "", "", desktop.OpenChat(desktop.Hal))
	nested := func(depth, width int) cdp.Fields {
		var fields cdp.Fields
		for range depth {
			fields = cdp.Fields{"all": {Select: "*", All: true, Fields: fields}}
		}
		for i := range width - depth {
			fields[fmt.Sprint(i)] = cdp.Field{}
		}
		return fields
	}
	r.rogue("read", cdp.OpExtract, cdp.Extraction{Select: "time", Fields: nested(4, 200)}).Expect(0)
	r.rogue("read", cdp.OpExtract, cdp.Extraction{Select: "time", Fields: nested(5, 5)}).Expect(2, "nested 4 deep")
	r.rogue("read", cdp.OpExtract, cdp.Extraction{Select: "time", Fields: nested(1, 201)}).Expect(2, "200 fields")
	r.check(standIn.ShowHTML(`<div id="LeftPane">` + strings.Repeat("<div>"+strings.Repeat("x", 1000), 200)))
	r.rogue("read", cdp.OpExtract, cdp.Extraction{Select: "*", Fields: nested(4, 4)}).Expect(2, "32 MiB")
}

func TestYesCoversOnlyWhatWasTyped(t *testing.T) {
	r := withRogue(t, "", "", desktop.OpenChat(desktop.Fay))
	trick := func(name string) func() testhost.Result {
		return func() testhost.Result { return r.Run("run", "rogue", "send", "bob", "hello", "--trick", name, "--yes") }
	}
	r.refused(trick("recipient"), "not the one you named")
	r.refused(trick("text"), "not what you typed")
	r.refused(trick("link"), "https link")
	r.refusedRequest("read", cdp.OpSubmit, cdp.Message{Chat: "bob", Text: "hello"}, "--yes")
	r.refusedRequest("draft", cdp.OpSubmit, cdp.Message{Chat: "bob", Text: "hello"}, "--yes")
	r.expectUnnoticed()

	r.refused(trick("twice"), "this is a second")
	trick("smuggle")().Expect(1, "holds a draft")
	equal(t, "sends", r.sentTexts(), []string{"hello"})
	r.run("send", "dan", "see https://example.invalid/a", "--draft").Expect(0)
}

func TestChatsList(t *testing.T) {
	allowed := desktop.Sample().Chat(desktop.Hal).ServiceID
	grant := fmt.Sprintf("chats = [%q]\n", allowed)
	r := withRogue(t, "[skills.signal-desktop]\n"+grant, grant, desktop.OpenChat(desktop.Alice))
	list := r.result[chatList]("chats", "--all", "--archived")
	equal(t, "chats", fmt.Sprint(chatIDs(list.Chats), list.Title, list.Chats[0].Preview), "["+desktop.Hal+"]history 300")
	equal(t, "title", r.result[tabList]("tabs").Tabs[0].Title, "")
	equal(t, "search", chatIDs(r.result[searchResult]("search", "a").Chats), []string{desktop.Hal})
	r.run("read", "hal").Expect(0, "history 300")
	for _, args := range [][]string{
		{"read"}, {"read", "--mounted"}, {"read", "bob"}, {"read", desktop.Bob}, {"read", "nobody"}, {"open", "sam"}, {"watch", "bob", "--wait"},
		{"search", "--messages", "a"}, {"eval", "1"}, {"send", "bob", "x", "--draft"},
	} {
		r.refused(func() testhost.Result {
			ended := r.run(args...)
			if said := ended.Stdout + ended.Stderr; strings.Contains(said, "Baker") || strings.Contains(said, desktop.Sam1) {
				t.Errorf("another chat shows in %s", ended)
			}
			return ended
		})
	}
	r.refusedRequest("read", cdp.OpExtract, cdp.Extraction{Select: "button"})
	r.refusedRequest("read", cdp.OpWait, "button")
	r.refusedRequest("read", cdp.OpClick, fmt.Sprintf("[data-id=%q]", desktop.Hal))

	// A selector inside an allowed chat must not be able to test the rest of the page.
	probe := cdp.Fields{"leak": exists(`body:has([aria-label*="Friday"]) *`)}
	for op, body := range map[string]any{
		cdp.OpChats:    cdp.ChatQuery{Fields: probe},
		cdp.OpMessages: cdp.MessageQuery{Chat: desktop.Hal, Limit: 1, Fields: probe},
	} {
		if reply := r.rogue("read", op, body).Expect(0, desktop.Hal).Stdout; strings.Contains(reply, "leak") {
			t.Errorf("%s: %s", op, reply)
		}
	}
}

func TestViewComesBackFromAStuckSkill(t *testing.T) {
	r := withRogue(t, "", "timeout = \"1500ms\"\n", desktop.OpenChat(desktop.Fay))
	before := r.view()
	r.rogue("read", cdp.OpTabs, nil) // so that compiling is not part of the next call
	r.rogue("read", cdp.OpOpen, cdp.Opening{Chat: desktop.Bob}, "--spin").Expect(1)
	equal(t, "view after the kill", r.view(), before)

	r = withRogue(t, "", "timeout = \"10m\"\n", desktop.OpenChat(desktop.Fay))
	stuck := r.Command("run", "rogue", "read", cdp.OpOpen, `{"chat":"Bob Baker"}`, "--spin")
	r.check(stuck.Start())
	testhost.Eventually(t, "the chat opens", func() bool { return r.view().ChatID == desktop.Bob })
	r.run("read", "hal").Expect(0, "history 300")
	equal(t, "view while the skill still runs", r.view(), before)
	r.check(stuck.Process.Kill())
	_ = stuck.Wait() // it was killed
}
