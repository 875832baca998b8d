// Command bench measures the built `host` beside the tools that it replaces, and
// prints a Markdown table with the worst result first.
//
//	go run ./bench [NAME...]
//
// Run it from the root of the clone. Each scenario is one file that calls register.
package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"

	"github.com/skillhost/skillhost/host/worker"
)

var scenarios = map[string]func(*Bench) error{}

// register adds a scenario. Call it from init.
func register(name string, run func(*Bench) error) { scenarios[name] = run }

// Bench is what one scenario works with.
type Bench struct {
	// Context ends when the user interrupts the run.
	Context context.Context
	// Dir is a scratch folder that is removed after the scenario.
	Dir string

	rows     []Row
	cleanups []func()
}

// Report adds rows to the table.
func (b *Bench) Report(rows ...Row) { b.rows = append(b.rows, rows...) }

// Cleanup runs f after the scenario, before those that were added earlier.
func (b *Bench) Cleanup(f func()) { b.cleanups = append(b.cleanups, f) }

func main() {
	if len(os.Args) > 1 && os.Args[1] == worker.Arg {
		worker.Main() // for scenarios that call a skill in this process
	}
	if err := runAll(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func runAll(names []string) error {
	known := slices.Sorted(maps.Keys(scenarios))
	if len(names) == 0 {
		names = known
	}
	for _, name := range names {
		if scenarios[name] == nil {
			return fmt.Errorf("no scenario is named %q; there are: %s", name, strings.Join(known, ", "))
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	var rows []Row
	var failures []error
	for _, name := range names {
		if ctx.Err() != nil {
			break
		}
		fmt.Fprintln(os.Stderr, "running", name)
		reported, err := runScenario(ctx, scenarios[name])
		rows = append(rows, reported...)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", name, err))
		}
	}
	fmt.Print(table(rows))
	return errors.Join(failures...)
}

func runScenario(ctx context.Context, run func(*Bench) error) ([]Row, error) {
	dir, err := os.MkdirTemp("", "skillhost-bench-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	b := &Bench{Context: ctx, Dir: dir}
	defer func() {
		for _, cleanup := range slices.Backward(b.cleanups) {
			cleanup()
		}
	}()
	err = run(b)
	return b.rows, err
}
