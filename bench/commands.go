package main

import (
	"bytes"
	_ "embed"
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/skillhost/skillhost/bench/measure"
)

func init() { register("commands", func(b *Bench) error { return besideUsual(b, timeCommands) }) }

const (
	commandRounds = 5
	daemonLimit   = 20 * time.Millisecond
)

//go:embed commands.txt
var commandList string

// step is one line of commands.txt.
type step struct {
	kind  string
	marks []string
	words []string
}

func steps() ([]step, error) {
	reader := csv.NewReader(strings.NewReader(commandList))
	reader.Comma, reader.Comment, reader.TrimLeadingSpace, reader.FieldsPerRecord = ' ', '#', true, -1
	lines, err := reader.ReadAll()
	list := make([]step, len(lines))
	for i, line := range lines {
		command := 1 + slices.IndexFunc(line[1:], func(word string) bool { return !strings.HasPrefix(word, "@") })
		list[i] = step{line[0], line[1:command], line[command:]}
	}
	return list, err
}

func (s step) has(mark string) bool { return slices.Contains(s.marks, mark) }

// door is one way to run a command. Its work is nil for a command that it does not time.
type door struct {
	name   string
	daemon bool
	// skillsOnly is set if it has none of the host's own commands.
	skillsOnly bool
	limit      time.Duration
	work       func(w *world, at *place, s step) (func() error, error)
}

var doors = []door{
	{"no daemon", false, false, 100 * time.Millisecond, (*world).commandLine},
	{"daemon", true, false, daemonLimit, (*world).commandLine},
	{"MCP", true, true, daemonLimit, (*world).toolCall},
}

func (d door) serves(s step) bool {
	if d.skillsOnly && s.words[0] != "run" {
		return false
	}
	return d.daemon && !s.has("@alone") || !d.daemon && !s.has("@daemon")
}

// timings are by command and door.
type timings map[string]struct {
	limit   Figure
	samples measure.Samples
}

// add notes a sample. A limit of zero is none.
func (all timings) add(name string, limit, took time.Duration) {
	t := all[name]
	if t.samples = append(t.samples, took); limit != 0 {
		t.limit = Took(limit)
	}
	all[name] = t
}

// besideUsual reports each timing at ten times the usual size, beside the usual size.
func besideUsual(b *Bench, timeAll func(b *Bench, scale int) (timings, error)) error {
	usual, err := timeAll(b, 1)
	if err != nil {
		return err
	}
	large, err := timeAll(b, 10)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(large)) {
		b.Report(Row{
			Name: name, Ours: Took(large[name].samples.Median()), Limit: large[name].limit,
			Peer: Took(usual[name].samples.Median()), PeerName: "a tenth of the data",
		})
	}
	return nil
}

func timeCommands(b *Bench, scale int) (timings, error) {
	list, err := steps()
	if err != nil {
		return nil, err
	}
	w, err := newWorld(b, scale, usualRecords*scale)
	if err != nil {
		return nil, err
	}
	defer w.close()
	ofKinds := func(kinds ...string) []step {
		return slices.DeleteFunc(slices.Clone(list), func(s step) bool { return !slices.Contains(kinds, s.kind) })
	}
	again := ofKinds("local", "waits", "bulk")
	all := timings{}
	for _, d := range doors {
		if d.daemon && w.server.process == nil {
			if err := w.serve(); err != nil {
				return nil, err
			}
		}
		w.round++
		err := timings{}.round(w, d, again) // which compiles, or starts the workers
		for i := 0; i < commandRounds && err == nil; i++ {
			w.round++
			err = all.round(w, d, again)
		}
		if err == nil {
			err = all.round(w, d, ofKinds("once"))
		}
		if err != nil {
			return nil, err
		}
	}
	return all, all.round(w, doors[1], ofKinds("last"))
}

// round runs each step once, and returns all that failed.
func (all timings) round(w *world, d door, list []step) (failures error) {
	for _, s := range list {
		if !d.serves(s) {
			continue
		}
		name := fmt.Sprintf("`%s`, %s", strings.Join(s.words, " "), d.name)
		var work func() error
		at, err := w.placeFor(s, d.daemon)
		if err == nil {
			work, err = d.work(w, at, s)
		}
		if err == nil && work != nil {
			var took time.Duration
			busy := at.server.signal.Busy()
			took, err = measure.Once(work)
			took -= at.server.signal.Busy() - busy
			if d.skillsOnly && bytes.Contains(at.server.reply.Bytes(), []byte(`"status":"parked"`)) {
				name += ", parked" // MCP has no --yes, so this did not time the work itself
			}
			var limit time.Duration
			if s.kind == "local" {
				limit = d.limit
			}
			all.add(name, limit, took)
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", name, err))
		}
	}
	return failures
}
