package signalcli

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	standin "github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/sdk/abi"
	api "github.com/skillhost/skillhost/sdk/signalcli"
)

func TestEachChangeOnTheWireAndInItsIntent(t *testing.T) {
	ref := api.Ref{Author: "Bob", Timestamp: someTime}
	short := strings.NewReplacer(standin.Hiking.ID, "G", standin.Alice.Number, "A", standin.Bob.Number, "B",
		"1790000001000", "T", `"account":"+12025550100",`, "", `"account":"+12025550100"`, "", `"`, "")
	for _, c := range []struct {
		change      api.Change
		wire, shown string
		routine     bool
	}{
		{api.Message{To: "Alice", Text: "hi", Quote: &ref, QuoteText: "said"}, "{message:hi,quoteAuthor:B,quoteMessage:said,quoteTimestamp:T,recipient:[A]}", "Quoting: said", true},
		{api.Message{To: standin.Hiking.ID, Text: "x y", Mentions: []api.Mention{{Start: 2, Length: 1, Who: "bob"}}}, "{groupId:G,mention:[2:1:B],message:x y}", "Mention: Bob", true},
		{api.Message{To: "Alice", Sticker: &api.Sticker{PackID: "00AB", ID: 3}}, "{recipient:[A],sticker:00ab:3}", "00ab:3", true},
		{api.Message{To: "Alice", Text: "new", Edit: someTime}, "{editTimestamp:T,message:new,recipient:[A]}", "edit a message", true},
		{api.Reaction{To: "Hiking", Target: ref, Emoji: "❤️", Remove: true}, "{emoji:❤️,groupId:G,remove:true,targetAuthor:B,targetTimestamp:T}", "❤️", true},
		{api.Receipt{To: "Alice", Timestamps: []int64{someTime}}, "{recipient:A,targetTimestamp:[T],type:read}", "1790000001000", true},
		{api.Typing{To: "Alice", Stop: true}, "{recipient:[A],stop:true}", "Stop", true},
		{api.Delete{To: "Alice", Timestamp: someTime}, "{recipient:[A],targetTimestamp:T}", "yours", false},
		{api.AdminDelete{To: "Hiking", Target: ref}, "{groupId:G,targetAuthor:B,targetTimestamp:T}", "from Bob", false},
		{api.Pin{To: "Hiking", Target: ref}, "{groupId:G,pinDuration:-1,targetAuthor:B,targetTimestamp:T}", "pin", false},
		{api.Unpin{To: "Hiking", Target: ref}, "{groupId:G,targetAuthor:B,targetTimestamp:T}", "unpin", false},
		{api.Poll{To: "Hiking", Question: "Day?", Options: []string{"Sat", "Sun"}}, "{groupId:G,noMulti:true,option:[Sat,Sun],question:Day?}", "Sun", false},
		{api.Vote{To: "Hiking", Poll: ref, Options: []int{1}, Count: 2}, "{groupId:G,option:[1],pollAuthor:B,pollTimestamp:T,voteCount:2}", "[1]", false},
		{api.ClosePoll{To: "Hiking", Timestamp: someTime}, "{groupId:G,pollTimestamp:T}", "close", false},
		{api.GroupChange{Name: new("New"), AddMembers: []string{"Alice"}}, "{member:[A],name:New}", "To:      Alice", false},
		{api.GroupChange{Group: "Hiking", RemoveAdmins: []string{"Bob"}, Link: "Reset", Expiration: new(0)}, "{expiration:0,groupId:G,removeAdmin:[B],resetLink:true}", "To:      Bob", false},
		{api.JoinGroup{URI: "https://signal.group/#abc"}, "{uri:https://signal.group/#abc}", "#abc", false},
		{api.LeaveGroup{Group: "Hiking"}, "{groupId:G}", "Hiking", false},
		{api.ContactChange{Who: "Alice", Name: new("Al")}, "{name:Al,recipient:A}", "Al\n", false},
		{api.RemoveContact{Who: "Alice"}, "{recipient:A}", "Alice", false},
		{api.Block{Who: "Alice"}, "{recipient:[A]}", "Alice", false},
		{api.Unblock{Who: "Hiking"}, "{groupId:G}", "Hiking", false},
		{api.RequestAnswer{Who: "Alice"}, "{recipient:[A],type:delete}", "delete", false},
		{api.ProfileChange{Name: new("N"), RemoveAvatar: true}, "{givenName:N,removeAvatar:true}", "Remove picture", false},
		{api.Configuration{ReadReceipts: new(false)}, "{readReceipts:false}", "false", false},
		{api.AddStickerPack{URI: "https://signal.art/addstickers/#x"}, "{uri:https://signal.art/addstickers/#x}", "#x", false},
		{api.Challenge{Token: "tok-1", Captcha: "c"}, "{captcha:c,challenge:tok-1}", "tok-1", false},
		{api.SendContacts{}, "{}", "contacts", false},
		{api.SyncRequest{}, "{}", "phone", false},
	} {
		t.Run(c.change.Method(), func(t *testing.T) {
			f := newFixture(t, standin.Options{Accounts: []string{standin.Me.Number, "+12025550199"}})
			action, err := f.prepare(c.change.Method(), c.change)
			if err != nil {
				t.Fatal(err)
			}
			if shown := action.Intent.Show(); action.Effect != abi.Send || action.Intent.Routine != c.routine || !strings.Contains(shown, c.shown) {
				t.Errorf("effect %s, routine %v, shown as\n%s", action.Effect, action.Intent.Routine, shown)
			}
			if len(f.daemon.Calls(c.change.Method())) > 0 {
				t.Fatal("Prepare made the call")
			}
			if _, err := f.Deliver(t.Context(), f.caller, action.Intent); err != nil {
				t.Fatal(err)
			}
			call := f.daemon.Calls(c.change.Method())[0]
			if got := short.Replace(string(call.Params)); got != c.wire || len(call.Ignored) > 0 {
				t.Errorf("sent %s, want %s; ignored %v", got, c.wire, call.Ignored)
			}
		})
	}
}

func TestYesIsHeldAgainstEveryStringThatASkillChose(t *testing.T) {
	f := newFixture(t, standin.Options{})
	ref := api.Ref{Author: "Bob", Timestamp: someTime}
	for want, change := range map[string]api.Change{
		"hi|said":      api.Message{To: "Alice", Text: "hi", Quote: &ref, QuoteText: "said"},
		"hi X|bob":     api.Message{To: "Hiking", Text: "hi X", Mentions: []api.Mention{{Start: 3, Length: 1, Who: "bob"}}},
		"|00ab":        api.Message{To: "Alice", Sticker: &api.Sticker{PackID: "00ab"}},
		"👍":            api.Reaction{To: "Hiking", Target: ref, Emoji: "👍"},
		"Day?|Sat|Sun": api.Poll{To: "Hiking", Question: "Day?", Options: []string{"Sat", "Sun"}},
		"Hills|Up":     api.GroupChange{Group: "Hiking", Name: new("Hills"), Description: new("Up")},
		"Mo|Out":       api.ProfileChange{Name: new("Mo"), About: new("Out")},
	} {
		action, err := f.prepare(change.Method(), change)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(action.Intent.FreeText, "|"); got != want {
			t.Errorf("%s: --yes would compare %q, want %q", change.Method(), got, want)
		}
	}
}

func TestUnlistedMethodsAndKeysAreRefused(t *testing.T) {
	f := newFixture(t, standin.Options{})
	for method := range strings.FieldsSeq(`addDevice removeDevice updateDevice updateAccount setPin removePin
		startChangeNumber finishChangeNumber trust unregister deleteLocalAccountData register verify startLink finishLink
		uploadStickerPack sendStory sendPaymentNotification startCall acceptCall terminateGroup Send`) {
		_, err := f.prepare(method, struct{}{})
		wantError(t, err, abi.Refused)
	}
	for key := range strings.FieldsSeq("recipient recipients group-id attachment preview-image previewImage quoteAttachment endSession messageFromStdin account") {
		_, err := f.prepare("send", map[string]string{"to": "Alice", "text": "x", key: "x"})
		wantError(t, err, abi.Refused, key)
	}
	_, err := f.prepare("send", json.RawMessage(`{"to":"Alice","files":["notes.txt"]}`))
	wantError(t, err, abi.Refused)
	if calls := f.daemon.Calls(); len(calls) > 0 {
		t.Errorf("the daemon was called: %v", calls)
	}
	_, err = f.do(api.Message{To: "Alice", Files: []abi.Handle{7}})
	wantError(t, err, abi.Refused, "handle")
}

func TestBadValuesAreNamedBeforeAnythingIsSent(t *testing.T) {
	f := newFixture(t, standin.Options{})
	for phrase, change := range map[string]api.Change{
		"empty":            api.Message{To: "Alice", Text: " "},
		"65537":            api.Message{To: "Alice", Text: strings.Repeat("x", maxText+1)},
		"outside the text": api.Message{To: "Hiking", Text: "x", Mentions: []api.Mention{{Start: 1, Length: 1, Who: "Bob"}}},
		"not a sticker":    api.Message{To: "Alice", Sticker: &api.Sticker{PackID: "xyz"}},
		"is empty":         api.Message{To: "Alice", Files: []abi.Handle{f.handle("a.txt", "", nil)}},
		"at most 32":       api.Message{To: "Alice", Files: slices.Repeat([]abi.Handle{f.handle("a", "", []byte("a"))}, maxFiles+1)},
		"100 MiB":          api.Message{To: "Alice", Files: slices.Repeat([]abi.Handle{f.handle("a", "", make([]byte, 4<<20))}, 26)},
		"milliseconds":     api.Delete{To: "Alice", Timestamp: 1790000001},
		"future":           api.Delete{To: "Alice", Timestamp: time.Now().Add(time.Hour).UnixMilli()},
		"one emoji":        api.Reaction{To: "Alice", Emoji: "like"},
		"such as 👍":        api.Reaction{To: "Alice", Emoji: "👍 great"},
		"not a group":      api.LeaveGroup{Group: "Alice"},
		"needs a person":   api.Receipt{To: "Hiking", Timestamps: []int64{someTime}},
		"2 to 10":          api.Poll{To: "Hiking", Question: "?", Options: []string{"a"}},
		"nothing to":       api.GroupChange{Group: "Hiking"},
		"invite link":      api.JoinGroup{URI: "https://example.org/"},
	} {
		_, err := f.do(change)
		wantError(t, err, abi.Usage, phrase)
	}
	if got := f.daemon.Deliveries(); len(got) > 0 {
		t.Errorf("delivered %v", got)
	}
	if _, err := f.do(api.Message{To: "Alice", Text: strings.Repeat("x", maxText)}); err != nil {
		t.Error(err)
	}
}

func TestNoteToSelfIsADraftThatCannotReachAnyoneElse(t *testing.T) {
	f := newFixture(t, standin.Options{})
	for _, to := range []string{api.Self, "Note to Self", "+1 202 555 0100", standin.Me.UUID} {
		if action, err := f.prepare("send", api.Message{To: to, Text: "x"}); err != nil || action.Effect != abi.Draft {
			t.Errorf("%s: effect %q, %v", to, action.Effect, err)
		}
	}
	if action, _ := f.prepare("remoteDelete", api.Delete{To: api.Self, Timestamp: someTime}); action.Effect != abi.Send {
		t.Errorf("deleting a note is a %q", action.Effect)
	}
	for _, account := range []string{standin.Alice.Number, ""} { // mistyped, and missing
		f.restart(f.daemon.URL(), account)
		if _, err := f.do(api.Message{To: api.Self, Text: "private"}); err != nil {
			t.Fatal(err)
		}
	}
	if len(f.daemon.Notes()) != 2 || len(f.daemon.Deliveries()) != 0 {
		t.Errorf("notes %v, deliveries %v", f.daemon.Notes(), f.daemon.Deliveries())
	}
}

func TestMarkupBecomesStyles(t *testing.T) {
	f := newFixture(t, standin.Options{})
	for typed, want := range map[string]string{
		"👦🏿 **go**":              "👦🏿 go [5:2:BOLD]",
		"**a ~~b~~** `**c**`":    "a b **c** [2:1:STRIKETHROUGH 0:3:BOLD 4:5:MONOSPACE]",
		"2 ** 3 ** 4, `odd ****": "2 ** 3 ** 4, `odd **** []",
		"``a`b``":                "a`b [0:3:MONOSPACE]",
	} {
		message := api.Message{To: "Alice", Text: typed, Markup: true}
		sent, err := f.do(message)
		if got := sent.Text + " [" + strings.Join(sent.Styles, " ") + "]"; err != nil || got != want {
			t.Errorf("%q gave %q, %v", typed, got, err)
		}
		if action, _ := f.prepare("send", message); !slices.Equal(action.Intent.FreeText, []string{typed}) || action.Intent.Text != sent.Text {
			t.Errorf("%q: --yes would compare %q", typed, action.Intent.FreeText)
		}
	}
	_, err := f.do(api.Message{To: "Hiking", Text: "**hi** @", Markup: true, Mentions: []api.Mention{{Start: 7, Length: 1, Who: "Bob"}}})
	if calls := f.daemon.Calls("send"); err != nil || !bytes.Contains(calls[len(calls)-1].Params, []byte(`"3:1:+1`)) {
		t.Errorf("the mention did not move with the text: %s, %v", calls[len(calls)-1].Params, err)
	}
}

func TestFilesTravelInlineToADaemonWithAnotherFilesystem(t *testing.T) {
	f := newFixture(t, standin.Options{})
	largest := make([]byte, maxInlineFile)
	files := []abi.Handle{
		f.handle("report.pdf", "application/pdf", []byte("%PDF")),
		f.handle("a+b; c=d,é.txt", "text/plain; charset=utf-8", []byte{0xfb, 0xff}),
		f.handle(strings.Repeat("é", 127), "", largest),
	}
	if _, err := f.do(api.Message{To: "Alice", Files: files}); err != nil {
		t.Fatal(err)
	}
	got := f.daemon.Deliveries()[0].Files
	if got[0].Name != "report.pdf" || got[0].ContentType != "application/pdf" || string(got[0].Data) != "%PDF" ||
		got[1].Name != "a+b; c=d,é.txt" || got[1].ContentType != "text/plain" || len(got[2].Data) != len(largest) {
		t.Errorf("got %+v", got[:2])
	}
}

func TestAFileTooLargeToInlineIsStagedOrClearlyRefused(t *testing.T) {
	large := make([]byte, 16_000_000)
	shared := newFixture(t, standin.Options{SharedFiles: true})
	if _, err := shared.do(api.Message{To: "Alice", Files: []abi.Handle{shared.handle("film.mp4", "video/mp4", large)}}); err != nil {
		t.Fatal(err)
	}
	got := shared.daemon.Deliveries()[0].Files[0]
	if _, err := os.Stat(got.Path); got.Name != "film.mp4" || len(got.Data) != len(large) || err == nil {
		t.Errorf("got %s of %d bytes; its staged copy: %v", got.Name, len(got.Data), err)
	}

	apart := newFixture(t, standin.Options{})
	_, err := apart.do(api.Message{To: "Alice", Files: []abi.Handle{apart.handle("film.mp4", "video/mp4", large)}})
	wantError(t, err, abi.Failed, "over 14 MB")
}

func TestOutcomes(t *testing.T) {
	f := newFixture(t, standin.Options{})
	sent, err := f.do(api.Message{To: "Book club", Text: "x"})
	if want := "reached 2 of 3; missed +12025550193: rate limit, wait 86400 s, challenge token tok-1"; err != nil || sent.Warning != want {
		t.Errorf("partial: %q, %v", sent.Warning, err)
	}
	for to, phrase := range map[string]string{
		standin.Unregistered.Number: "not on Signal", standin.Untrusted.Number: "safety number", standin.RateLimited.Number: "tok-1",
	} {
		_, err := f.do(api.Message{To: to, Text: "x"})
		wantError(t, err, abi.Failed, "not sent", phrase)
	}

	for _, fault := range []standin.Fault{standin.Reset, standin.HalfAnswer, standin.Garbage, standin.RateLimit, standin.Internal429, standin.Hang} {
		if fault == standin.Hang {
			f.waits.send = time.Second
		}
		f.daemon.Forget()
		f.daemon.FailNext("send", fault)
		_, err := f.do(api.Message{To: "Alice", Text: "x"})
		wantError(t, err, abi.Unknown, "may have been sent")
		if calls := f.daemon.Calls("send"); len(calls) != 1 || strings.Contains(err.Error(), "token") {
			t.Errorf("fault %d: %d calls, %v", fault, len(calls), err)
		}
	}

	f.daemon.Close()
	_, err = f.do(api.Message{To: "Alice", Text: "x"})
	wantError(t, err, abi.Unreachable, "--receive-mode on-connection")
}
