package main

import (
	"fmt"
	"os"
	"reflect"
	"testing"

	"github.com/skillhost/skillhost/internal/standin/desktop"
	"github.com/skillhost/skillhost/internal/testhost"
)

// standIn is shared, so no test runs in parallel.
var standIn *desktop.App

func TestMain(m *testing.M) {
	var err error
	if standIn, err = desktop.Start(desktop.Options{Scenario: desktop.Sample()}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	standIn.Close()
	os.Exit(code)
}

// rig is the built host in a scratch home, pointed at the stand-in.
type rig struct {
	*testhost.Host
	t *testing.T
}

// setUp shows the sample chats. The config continues the block [services.signal-desktop].
func setUp(t *testing.T, config string, actions ...desktop.Action) rig {
	t.Helper()
	r := rig{testhost.New(t, fmt.Sprintf("[services.signal-desktop]\nurl = %q\n%s", standIn.URL(), config)), t}
	r.show(desktop.Sample(), actions...)
	return r
}

// ownerIdle makes the host take an owner whose window has focus for absent.
const ownerIdle = "idle_after = \"1ms\"\n"

func (r rig) show(scenario desktop.Scenario, actions ...desktop.Action) {
	r.t.Helper()
	r.check(standIn.Reset(scenario))
	r.do(actions...)
}

func (r rig) do(actions ...desktop.Action) {
	r.t.Helper()
	r.check(standIn.Do(actions...))
}

func (r rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r rig) run(args ...string) testhost.Result {
	r.t.Helper()
	return r.Run(append([]string{"run", "signal-desktop"}, args...)...)
}

func (r rig) result[T any](args ...string) T {
	r.t.Helper()
	return r.run(append(args, "--json")...).JSON[T]()
}

func (r rig) view() desktop.View {
	r.t.Helper()
	view, err := standIn.View()
	r.check(err)
	return view
}

func (r rig) chat(id string) desktop.ChatState {
	r.t.Helper()
	state, err := standIn.Chat(id)
	r.check(err)
	return state
}

func (r rig) record() desktop.Record {
	r.t.Helper()
	record, err := standIn.Record()
	r.check(err)
	return record
}

// expectUnnoticed fails if Signal would have told anyone anything.
func (r rig) expectUnnoticed() {
	r.t.Helper()
	if got := r.record(); len(got.Sends)+len(got.Receipts)+len(got.Typing)+len(got.MarksCleared)+len(got.Hazards) > 0 {
		r.t.Errorf("others would have noticed: %+v", got)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %.1000s\nwant %.1000s", what, fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}

func each[T, V any](items []T, part func(T) V) []V {
	parts := make([]V, len(items))
	for i, item := range items {
		parts[i] = part(item)
	}
	return parts
}

func chatIDs(chats []chat) []string { return each(chats, func(c chat) string { return c.ID }) }

func texts(messages []message) []string {
	return each(messages, func(m message) string { return m.Text })
}
