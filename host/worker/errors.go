package worker

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/skillhost/skillhost/host/worker/wire"
)

var (
	// ErrTooLarge reports something over MaxPayload, which is never cut to fit.
	ErrTooLarge = wire.ErrTooLarge
	// ErrNoHTTP reports an HTTP request in a call that has no HTTP function.
	ErrNoHTTP = errors.New("it has no access to HTTP")
	// ErrNoExport reports a call of a function that the module does not export.
	ErrNoExport = errors.New("no such export")
	// ErrClosed reports a call that the pool's closing ended or prevented.
	ErrClosed = errors.New("the host is shutting down")
)

// Cause says why a guest was stopped.
type Cause string

// The causes.
const (
	Looped    Cause = "looped"
	Slept     Cause = "slept"
	Waited    Cause = "waited" // most of its time went on the host's answers
	Recursed  Cause = "recursed"
	Allocated Cause = "allocated"
	Printed   Cause = "printed"
	Crashed   Cause = "crashed"
)

// Stopped reports a guest that did not finish. The next call gets a new instance.
type Stopped struct {
	Skill string
	Cause Cause
	// Detail is the limit that was reached or, after a crash, the first line of
	// the panic or trap. That is the guest's text, so it is not for logs.
	Detail string
}

func (s *Stopped) Error() string {
	switch s.Cause {
	case Crashed:
		return fmt.Sprintf("skill %s crashed: %s", s.Skill, s.Detail)
	case Waited:
		return fmt.Sprintf("skill %s was stopped: it waited too long for a service (%s)", s.Skill, s.Detail)
	default:
		return fmt.Sprintf("skill %s was stopped: it %s without end (%s)", s.Skill, s.Cause, s.Detail)
	}
}

// Failed reports an export that returned a status other than 0, or set Extism's
// error. Call returns the guest's output along with it.
type Failed struct {
	Skill   string
	Status  uint32
	Message string // the plugin's own words, if any
}

func (f *Failed) Error() string {
	if f.Message == "" {
		return fmt.Sprintf("skill %s failed with status %d", f.Skill, f.Status)
	}
	return fmt.Sprintf("skill %s failed: %s", f.Skill, printable(f.Message))
}

// MissingImport reports a module that needs something this host does not offer.
type MissingImport struct {
	Skill  string
	Module string
	Name   string
}

func (m *MissingImport) Error() string {
	return fmt.Sprintf("skill %s imports %q from %q, which this host does not provide; update skillhost, or use a build of the skill without that import",
		m.Skill, m.Name, m.Module)
}

// firstLine makes a guest's or a library's text fit for a one-line message.
func firstLine(text string) string {
	const longest = 300
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if len(line) > longest {
		line = line[:longest] + "…"
	}
	return printable(line)
}

// printable puts text on one line, with nothing that a terminal would act on.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, strings.Join(strings.Fields(text), " "))
}
