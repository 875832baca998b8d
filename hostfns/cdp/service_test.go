package cdp

import (
	"strings"
	"testing"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/internal/standin/desktop"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
	wire "github.com/skillhost/skillhost/sdk/cdp"
)

// The signal-desktop skill's tests cover this package through the built host.
// These reach the moments between two steps, which no command can.

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T) (*desktop.App, *Service) {
	t.Helper()
	app, err := desktop.Start(desktop.Options{Scenario: desktop.Sample()})
	must(t, err)
	t.Cleanup(app.Close)
	return app, serviceAt(t, app.URL())
}

func TestNothingChangesBetweenTypingAndTheKey(t *testing.T) {
	app, service := start(t)
	// The text is also Eve's draft, so only the chat's id tells the two composers apart.
	out := outgoing{Chat: chatRef{ID: desktop.Alice}, Text: "my half-written reply", Files: []gate.File{}}
	for name, change := range map[string][]desktop.Action{
		"another chat": {desktop.OpenChat(desktop.Eve)},
		"more text":    {desktop.Type(" and more")},
		"a reply":      {desktop.StageReply()},
		"a file":       {desktop.StageFile("private.pdf")},
		"an edit":      {desktop.EditLast()},
		"a key":        {desktop.Press(), desktop.Focus(false)},
	} {
		must(t, app.Reset(desktop.Sample()))
		call := &hostfns.Call{}
		v := service.visit(call)
		err := v.use(t.Context(), func(turn *turn) error {
			must(t, v.compose(t.Context(), turn, out))
			must(t, app.Do(change...))
			_, err := turn.step(t.Context(), v.request("submit", out))
			return err
		})
		call.Release()
		record, recordErr := app.Record()
		must(t, recordErr)
		if !abi.Is(err, abi.Failed) || len(record.Sends) > 0 {
			t.Errorf("%s: got %v and the sends %+v", name, err, record.Sends)
		}
	}
}

func TestALinkInADraftMustComeFromTheOwnersShell(t *testing.T) {
	const text = "see https://a.example/plan"
	for _, commandLine := range []bool{true, false} {
		v := &visit{call: &hostfns.Call{Arguments: []byte(`{"text":"` + text + `"}`), Caller: policy.Caller{CommandLine: commandLine}}}
		if err := v.checkLinks(text); abi.Is(err, abi.Refused) == commandLine {
			t.Errorf("from the command line: %v: got %v", commandLine, err)
		}
	}
}

func TestNamesAsPeopleTypeThem(t *testing.T) {
	var rows []wire.Row
	for _, name := range []string{"Ann", "Anna", "Zoë O’Neil", "Team ❤️", "ΟΔΟΣ"} {
		rows = append(rows, wire.Row{ID: name, Name: name})
	}
	for typed, want := range map[string]string{
		"ann": "Ann", "an": "Ann,Anna", "\u202aANNA\u202c\r\n": "Anna", "zoe\u0308\u00a0o'neil": "Zoë O’Neil",
		"team ❤": "Team ❤️", "οδος": "ΟΔΟΣ", "bob": "",
	} {
		var got []string
		for _, row := range withName(append(rows, rows...), typed) {
			got = append(got, row.ID)
		}
		if strings.Join(got, ",") != want {
			t.Errorf("%q: got %q, want %q", typed, got, want)
		}
	}
}
