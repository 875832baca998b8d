// Package check tests a running MCP server from the outside, and the machine
// that it runs on. No check sends a message or changes anything.
package check

import (
	"context"
	"errors"

	"github.com/skillhost/skillhost/policy"
)

// The statuses of a Result.
const (
	Pass = "pass"
	Fail = "fail"
	Skip = "skip"
)

// Target says what to check.
type Target struct {
	URL    string
	Secret string
	// Tunnelled says that URL leads through a proxy, which answers for unknown hosts itself.
	Tunnelled   bool
	PublicHosts []policy.PublicHost
	// Hidden names tools that must not be listed. The first, which must be
	// harmless, is also called.
	Hidden []string

	// Listen is the server's address and DaemonURL signal-cli's, if it is used.
	Listen, DaemonURL string
	// Secrets lists files that, like their folders, only the owner may open.
	Secrets []string
	// Private lists files and folders that only the owner may open, with all that is in them.
	Private []string
	// Units lists systemd user units that must be active.
	Units []string
}

// Result is the outcome of one check.
type Result struct {
	Name   string `json:"name"`
	Status string `json:"status"`
	Detail string `json:"detail,omitempty"`
}

// skipped is the reason why a check does not apply.
type skipped string

func (s skipped) Error() string { return string(s) }

type step struct {
	name string
	run  func(context.Context) error
}

// Run makes every check.
func Run(ctx context.Context, t Target) []Result {
	var results []Result
	try := func(s step) bool {
		r := Result{Name: s.name, Status: Pass}
		if err := s.run(ctx); errors.As(err, new(skipped)) {
			r.Status, r.Detail = Skip, err.Error()
		} else if err != nil {
			r.Status, r.Detail = Fail, err.Error()
		}
		results = append(results, r)
		return r.Status == Pass
	}
	remote := newProbe(t)
	defer remote.client.CloseIdleConnections()
	if try(step{"server answers", remote.answers}) {
		for _, s := range remote.steps() {
			try(s)
		}
	}
	for _, s := range t.localSteps() {
		try(s)
	}
	return results
}
