package signalcli

import (
	"encoding/json"
	"slices"
)

// Call is one JSON-RPC request as it came over the wire.
type Call struct {
	Method string
	Params json.RawMessage
	// Ignored lists the keys that the daemon did not read. It says nothing about
	// them to the caller, so a misspelt key shows only here.
	Ignored []string
}

// Delivery is one thing that reached one person. A group send gives one per member.
type Delivery struct {
	Method    string
	To        Person
	GroupID   string
	Timestamp int64
	Text      string // the message, emoji or poll question
	Styles    []string
	Files     []File
}

// File is an attachment as its recipient gets it.
type File struct {
	Name        string
	ContentType string
	Data        []byte
	Path        string // set when it was read from disk
}

// Calls returns the calls so far, oldest first: all, or those of the given methods.
func (d *Daemon) Calls(methods ...string) []Call {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(d.calls), func(c Call) bool {
		return len(methods) > 0 && !slices.Contains(methods, c.Method)
	})
}

// Deliveries returns what reached other people, oldest first.
func (d *Daemon) Deliveries() []Delivery { return d.delivered(false) }

// Notes returns what reached the owner's Note to Self, oldest first.
func (d *Daemon) Notes() []Delivery { return d.delivered(true) }

func (d *Daemon) delivered(toSelf bool) []Delivery {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(d.deliveries), func(one Delivery) bool {
		return (one.To.Number == Me.Number) != toSelf
	})
}

// Forget empties the record of calls and deliveries.
func (d *Daemon) Forget() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.calls, d.deliveries = nil, nil
}
