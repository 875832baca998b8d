package signalcli

import (
	"bytes"
	"crypto/rand"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillhost/skillhost/hostfns"
	standin "github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/sdk/abi"
	api "github.com/skillhost/skillhost/sdk/signalcli"
)

func TestCheckNamesTheCause(t *testing.T) {
	check := func(options standin.Options, account string) (string, error) {
		f := newFixture(t, options)
		f.restart(f.daemon.URL(), account)
		return f.Check(t.Context())
	}
	two := standin.Options{Accounts: []string{standin.Me.Number, "+12025550199"}}
	if finding, err := check(two, "+1 (202) 555-0100"); err != nil || !strings.Contains(finding, "0.14.6, account ending in 0100") {
		t.Errorf("got %q, %v", finding, err)
	}
	_, err := check(two, "")
	wantError(t, err, abi.Usage, "which account")
	_, err = check(two, "+12025550150")
	wantError(t, err, abi.Usage, "has not loaded")
	_, err = check(standin.Options{RemappedPort: true}, "")
	wantError(t, err, abi.Unreachable, "host or port")

	f := newFixture(t, standin.Options{})
	page := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<html>")) })
	for _, other := range []http.Handler{http.NotFoundHandler(), page, http.RedirectHandler(f.daemon.URL()+"/api/v1/rpc", http.StatusTemporaryRedirect)} {
		server := httptest.NewServer(other)
		t.Cleanup(server.Close)
		f.restart(server.URL, "")
		_, err = f.Check(t.Context())
		wantError(t, err, abi.Unreachable, "not signal-cli's HTTP daemon")
	}
}

func TestTheDefaultBlockAloneIsNotSetUp(t *testing.T) {
	if err := (&Service{url: defaultURL}).setUp(); !errors.Is(err, hostfns.ErrNotSetUp) {
		t.Errorf("got %v", err)
	}
}

func TestTheOwnerIsKnownInBothModes(t *testing.T) {
	for account, options := range map[string]standin.Options{standin.Me.Number: {}, "": {Accounts: []string{standin.Me.Number}}} {
		f := newFixture(t, options)
		f.restart(f.daemon.URL(), account)
		owner, err := f.ask[api.Account]("account", nil)
		all, _ := f.ask[[]string]("listAccounts", nil)
		if err != nil || owner != (api.Account{Number: standin.Me.Number, UUID: standin.Me.UUID}) || !slices.Equal(all, []string{owner.Number}) {
			t.Errorf("got %+v, %v, %v", owner, all, err)
		}
	}
}

func TestLookups(t *testing.T) {
	f := newFixture(t, standin.Options{})
	for who, want := range map[string]string{"Alice": "aW1n", "Hiking": "aW1n", "Bob": ""} {
		if got, err := f.ask[string]("getAvatar", api.Lookup{Who: who}); err != nil || got != want {
			t.Errorf("avatar of %s: %q, %v", who, got, err)
		}
	}
	statuses, err := f.ask[[]api.UserStatus]("getUserStatus", []string{"+1 202 555 0191", "Bob", "carol.03"})
	if err != nil || len(statuses) != 3 || statuses[0].IsRegistered || !statuses[1].IsRegistered || !statuses[2].IsRegistered {
		t.Errorf("got %+v, %v", statuses, err)
	}
	if got, err := f.ask[[]api.Identity]("listIdentities", api.Lookup{Who: "Bob"}); err != nil || len(got) != 1 {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, call := range f.daemon.Calls() {
		if len(call.Ignored) > 0 {
			t.Errorf("%s ignored %v", call.Method, call.Ignored)
		}
	}
}

func TestAttachmentsAreFetchedByIDAndRemoved(t *testing.T) {
	f := newFixture(t, standin.Options{})
	data := make([]byte, 300_001)
	_, _ = rand.Read(data)
	const id = "Zk3v.jp g:$x"
	f.daemon.StoreAttachment(id, data)
	for _, fault := range []standin.Fault{standin.HalfAnswer, standin.Garbage} {
		f.daemon.FailNext("getAttachment", fault)
		_, err := f.ask[api.File]("getAttachment", id)
		wantError(t, err, abi.Failed, "could not be read")
	}
	file, err := f.ask[api.File]("getAttachment", id)
	if got, _ := os.ReadFile(file.Path); err != nil || file.Name != "Zk3v.jp_g__x" || !bytes.Equal(got, data) {
		t.Fatalf("got %+v, %v", file, err)
	}
	_, err = f.ask[api.File]("getAttachment", "missing.jpg")
	wantError(t, err, abi.Failed, "Could not find")
	for _, bad := range []string{"../account.json", "/x", `a.\..\b`, "a./../b", ".part-1", ""} {
		_, err = f.ask[api.File]("getAttachment", bad)
		wantError(t, err, abi.Usage, "not an attachment's id")
	}
	if entries, _ := os.ReadDir(filepath.Dir(file.Path)); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}

	outside := filepath.Join(f.env.Dir(), "outside.txt")
	link := filepath.Join(filepath.Dir(file.Path), "link.txt")
	if err := errors.Join(os.WriteFile(outside, data, 0o600), os.Symlink(outside, link)); err != nil {
		t.Fatal(err)
	}
	for path, ours := range map[string]bool{file.Path: true, file.Name: true, outside: false, "../outside.txt": false, link: false} {
		if handle, _ := f.ask[abi.Handle]("openAttachment", path); (handle != 0) != ours {
			t.Errorf("%s gave handle %d", path, handle)
		}
	}

	if _, err := f.ask[struct{}]("removeAttachments", []string{id, "gone.jpg", "../outside.txt"}); err != nil {
		t.Fatal(err)
	}
	left, _ := f.ask[[]api.File]("listAttachments", nil)
	if _, err := os.Stat(outside); err != nil || len(left) != 0 {
		t.Errorf("left %v; the file outside: %v", left, err)
	}
}

func TestPolledEventsAreKeptUntilStored(t *testing.T) {
	for _, options := range []standin.Options{{}, {Accounts: []string{standin.Me.Number, "+12025550199"}}} {
		f := newFixture(t, options)
		f.daemon.Receive(standin.Message{From: standin.Alice, Text: "one"})
		for range 2 { // the skill crashes after the first
			if got, err := f.ask[api.Received]("receive", 1); err != nil || len(got.Events) != 1 {
				t.Fatalf("got %+v, %v", got, err)
			}
			f.caller.Release()
		}
		_, _ = f.ask[struct{}]("receiveDone", nil)
		f.daemon.Receive(standin.Message{From: standin.Alice, Text: "two"})
		_, _ = f.ask[api.Received]("receive", 1)
		f.caller.Release()

		sink := new(memorySink)
		f.serve(sink)
		eventually(t, "the stream", sink.isConnected)
		if got := f.polled.eventsOf(api.EnvelopeEvent); len(got) != 2 || got[0].Except != "poller" || got[1].Except != "" || !bytes.Contains(got[1].Data, []byte("two")) {
			t.Errorf("spooled %v", got)
		}
		if got := f.polled.eventsOf(api.MessageEvent); len(got) != 2 || got[0].Except != "" || time.Until(got[0].Until).Round(backlogAge) != backlogAge {
			t.Errorf("for automation: %v", got)
		}
		if got, err := f.ask[api.Received]("receive", 1); err != nil || !got.Streaming {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}
