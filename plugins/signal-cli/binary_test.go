package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	standin "github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/testhost"
)

// rig is the built binary, pointed at a stand-in for signal-cli.
type rig struct {
	*testhost.Host
	t      *testing.T
	signal *standin.Daemon
}

// newRig adds lines to the skill's block in skills.toml.
func newRig(t *testing.T, options standin.Options, grant string) *rig {
	t.Parallel()
	r := &rig{Host: testhost.New(t, ""), t: t, signal: testhost.Signal(t, options)}
	r.grant(grant)
	return r
}

func (r *rig) grant(lines string) {
	r.Configure(testhost.QuietSignalBlock(r.signal) + "[skills.signal-cli]\nsend_limit = \"1000/m\"\n" + lines)
}

func (r *rig) outboxFile(name, content string) string {
	return r.WriteFile(filepath.Join("signal-outbox", name), content)
}

func (r *rig) tool(args ...string) testhost.Result {
	r.t.Helper()
	return r.Run(slices.Concat([]string{"run", "signal-cli"}, args)...)
}

func (r *rig) result[T any](args ...string) T {
	r.t.Helper()
	return r.tool(append(args, "--json")...).JSON[T]()
}

func (r *rig) chat(who string) Messages {
	r.t.Helper()
	return r.result[Conversation]("get_conversation", who).Messages
}

// receive has the skill fetch events without the host's daemon.
func (r *rig) receive(events ...string) {
	r.t.Helper()
	r.push(events...)
	r.tool("receive_messages", "--timeout=0").Expect(0)
}

func (r *rig) push(events ...string) {
	for _, event := range events {
		r.signal.Push([]byte(event))
	}
}

func (r *rig) serve() *testhost.Daemon {
	r.t.Helper()
	daemon := r.Serve()
	daemon.AwaitConnected("signal-cli")
	return daemon
}

func (r *rig) awaitStored(count int64) {
	r.t.Helper()
	testhost.Eventually(r.t, fmt.Sprint(count, " messages are stored"), func() bool { return r.result[Stats]("store_stats").TotalMessages == count })
}

// lastCall returns the parameters of the daemon's latest call of a method.
func (r *rig) lastCall(method string) string {
	r.t.Helper()
	calls := r.signal.Calls(method)
	if len(calls) == 0 {
		r.t.Fatalf("the daemon got no %s", method)
	}
	return string(calls[len(calls)-1].Params)
}
