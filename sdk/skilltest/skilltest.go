//go:build !wasip1

// Package skilltest runs a skill's logic natively, against services that the
// test writes as functions. It applies no policy: run the built module under
// the host to see what a grant allows.
package skilltest

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
)

// Host stands in for the real host.
type Host struct {
	// Requests lists what the skill has asked for, in order.
	Requests []Request

	t          testing.TB
	skill      *sdk.Skill
	operations map[operation]func(body []byte) ([]byte, error)
	events     int64
}

// Request is one request that the skill made.
type Request struct {
	abi.Request
	Body []byte
}

type operation struct{ service, op string }

// New returns a host with an empty config, in UTC. It fails the test if the
// skill's declarations give no manifest.
func New(t testing.TB, skill *sdk.Skill) *Host {
	t.Helper()
	if _, err := skill.Manifest(); err != nil {
		t.Fatalf("manifest: %v", err)
	}
	h := &Host{t: t, skill: skill, operations: map[operation]func([]byte) ([]byte, error){}}
	h.Configure("{}")
	return h
}

// Configure sets [skills.NAME.config], given as JSON.
func (h *Host) Configure(config string) {
	h.HandleRaw(abi.HostService, abi.OpConfig, func([]byte) ([]byte, error) { return []byte(config), nil })
}

// HandleRaw answers one operation of a service.
func (h *Host) HandleRaw(service, op string, answer func(body []byte) ([]byte, error)) {
	h.operations[operation{service, op}] = answer
}

// Handle answers one operation of a service with typed values.
func Handle[In, Out any](h *Host, service, op string, answer func(In) (Out, error)) {
	h.HandleRaw(service, op, func(body []byte) ([]byte, error) {
		var in In
		if err := json.Unmarshal(body, &in); err != nil {
			return nil, err
		}
		out, err := answer(in)
		if err != nil {
			return nil, err
		}
		return json.Marshal(out)
	})
}

// Run runs a command with arguments given as JSON, and decodes its result.
func Run[R any](h *Host, command, args string) (R, error) {
	return h.invoke[R](abi.Invocation{Command: command}, args)
}

// Text runs a command and returns what its result's Text method shows people.
func (h *Host) Text(command, args string) (string, error) {
	return h.invoke[string](abi.Invocation{Command: command, Text: true}, args)
}

// Deliver hands the skill one event from a service.
func Deliver[T any](h *Host, service string, event sdk.EventType[T], data T) error {
	encoded, err := json.Marshal(data)
	if err != nil {
		return err
	}
	h.events++
	line := abi.AppendEvent(nil, abi.Event{ID: h.events, Time: time.Now(), Service: service, Data: encoded})
	_, err = abi.SplitReply(h.skill.Serve(abi.Join(abi.Invocation{Event: string(event)}, line), h.answer))
	return err
}

func (h *Host) invoke[R any](invocation abi.Invocation, args string) (R, error) {
	var result R
	body, err := abi.SplitReply(h.skill.Serve(abi.Join(invocation, []byte(args)), h.answer))
	if err == nil {
		err = json.Unmarshal(body, &result)
	}
	return result, err
}

func (h *Host) answer(message []byte) []byte {
	header, body, err := abi.Split[abi.Request](message)
	if err != nil {
		h.t.Fatal(err)
	}
	h.Requests = append(h.Requests, Request{header, body})
	answer, ok := h.operations[operation{header.Service, header.Op}]
	if !ok {
		return abi.JoinReply(nil, abi.Errorf(abi.Refused, "the test has no answer for %s %s", header.Service, header.Op))
	}
	return abi.JoinReply(answer(body))
}
