package worker

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/skillhost/skillhost/host/worker/wire"
)

// outcome turns the worker's account of a call into its result.
func (x *exchange) outcome(result wire.Result, output []byte) ([]byte, error) {
	skill := x.worker.skill
	switch result.Failure {
	case "":
		return output, nil
	case wire.Failed:
		return output, &Failed{Skill: skill, Status: result.Status, Message: result.Detail}
	case wire.MissingExport:
		return nil, fmt.Errorf("skill %s has %w: %q", skill, ErrNoExport, x.Export)
	case wire.Oversized:
		return nil, fmt.Errorf("skill %s passed the host something %w; ask for less at once", skill, ErrTooLarge)
	case wire.Exhausted:
		// Go keeps its stacks in linear memory, and prints what wanted more.
		if bytes.Contains(x.prints, []byte("runtime.newstack(")) {
			return nil, x.stopped(Recursed, "")
		}
		return nil, x.stopped(Allocated, "")
	default:
		return nil, x.trapped(result.Detail)
	}
}

func (x *exchange) trapped(trap string) error {
	trap, said := firstLine(trap), panicLine(x.prints)
	if strings.HasSuffix(trap, "stack overflow") || said == "fatal error: stack overflow" {
		return x.stopped(Recursed, "")
	}
	return x.stopped(Crashed, cmp.Or(said, strings.TrimSuffix(trap, " (recovered by wazero)")))
}

// panicLine finds the first line of a Go panic in what the guest printed.
func panicLine(prints []byte) string {
	start := max(bytes.LastIndex(prints, []byte("panic: ")), bytes.LastIndex(prints, []byte("fatal error: ")))
	if start < 0 {
		return ""
	}
	return firstLine(string(prints[start:])) + panicPlace(string(prints[start:]))
}

// panicPlace finds the innermost file and line of a panic's trace that is not in Go's runtime.
func panicPlace(report string) string {
	_, trace, _ := strings.Cut(report, "\ngoroutine ")
	for line := range strings.Lines(trace) {
		place, isPlace := strings.CutPrefix(line, "\t")
		if place, _, _ = strings.Cut(place, " +0x"); isPlace && !strings.Contains(place, "runtime/") {
			return " (at " + firstLine(place) + ")"
		}
	}
	return ""
}

// overdue blames whatever took most of the call's time.
func (x *exchange) overdue() error {
	cause := Looped
	switch ran := x.Timeout - x.slept - x.waited; max(ran, x.slept, x.waited) {
	case x.slept:
		cause = Slept
	case x.waited:
		cause = Waited
	}
	return x.stopped(cause, "its time limit is "+x.Timeout.String())
}

// broken explains an error on the worker's pipes, if there was one.
func (x *exchange) broken(err error) error {
	if err == nil {
		return nil
	}
	return x.stopped(x.worker.lastWords(err))
}

func (x *exchange) stopped(cause Cause, detail string) error {
	switch cause {
	case Allocated:
		detail = "its memory limit is " + mebibytes(x.worker.memoryBytes)
	case Recursed:
		detail = "its stack is full"
	}
	return &Stopped{Skill: x.worker.skill, Cause: cause, Detail: detail}
}
