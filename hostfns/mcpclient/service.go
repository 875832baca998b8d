// Package mcpclient is the service that speaks to one MCP server over stdio.
// A tool's effect is what the owner listed it as; any other tool is refused.
package mcpclient

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
	wire "github.com/skillhost/skillhost/sdk/mcp"
)

// Service starts the server for each call that uses it.
type Service struct {
	env      hostfns.Env
	settings *kinds.MCP
}

// New returns the service. It starts nothing.
func New(env hostfns.Env, settings *kinds.MCP) (*Service, error) {
	return &Service{env, settings}, nil
}

// Prepare classifies a request by the owner's lists.
func (s *Service) Prepare(_ context.Context, call *hostfns.Call, op string, body []byte) (hostfns.Action, error) {
	read := func(use func(context.Context, *session) ([]byte, error)) hostfns.Action {
		return hostfns.Action{Effect: abi.Read, ChatsChecked: true, Run: func(ctx context.Context) ([]byte, error) {
			run, err := s.held(ctx, call)
			if err != nil {
				return nil, err
			}
			return use(ctx, run)
		}}
	}
	switch op {
	case wire.OpTools:
		return read(func(ctx context.Context, run *session) ([]byte, error) {
			tools, err := run.tools(ctx)
			return hostfns.Reply(slices.DeleteFunc(tools, func(t wire.Tool) bool { return t.Effect == abi.Never }), err)
		}), nil
	case wire.OpCall:
		request, err := hostfns.Decode[wire.Request](body)
		if err != nil {
			return hostfns.Action{}, err
		}
		content, err := s.describe(&request)
		if s.settings.Effect(request.Tool) == abi.Send {
			return hostfns.Action{Effect: abi.Send, Intent: &gate.Intent{Content: content}}, err
		}
		return read(func(ctx context.Context, run *session) ([]byte, error) {
			return hostfns.Reply(run.call(ctx, request))
		}), err
	default:
		return hostfns.Action{}, hostfns.UnknownOp(op)
	}
}

// held returns the call's own server, starting it again if it has failed.
func (s *Service) held(ctx context.Context, call *hostfns.Call) (*session, error) {
	start := func() (*session, error) { return s.start(ctx) }
	run, err := call.Hold(s, start)
	for err == nil && run.client == nil {
		run, err = call.Hold(run, start)
	}
	return run, err
}

// describe checks a request and encodes its arguments afresh, so that the
// server cannot read a repeated key otherwise than the owner does.
func (s *Service) describe(request *wire.Request) (gate.Content, error) {
	if s.settings.Effect(request.Tool) == abi.Never {
		return gate.Content{}, abi.Errorf(abi.Refused, "the tool %q is not listed for %s", request.Tool, s.env.Name).
			WithHint("add it to read_tools under [services.%s] if it only looks things up, or else to send_tools", s.env.Name)
	}
	var arguments map[string]any
	decoder := json.NewDecoder(bytes.NewReader(request.Arguments))
	decoder.UseNumber()
	if len(request.Arguments) > maxMessage || len(request.Arguments) > 0 && decoder.Decode(&arguments) != nil {
		return gate.Content{}, abi.Errorf(abi.Usage, `the arguments of %s must be a JSON object such as {"query":"retries"}, of at most %d MiB`, request.Tool, maxMessage>>20)
	}
	content := gate.Content{
		Action:     "call the tool " + request.Tool,
		Recipients: []abi.Recipient{s.recipient()},
	}
	request.Arguments = json.RawMessage("{}")
	if len(arguments) > 0 {
		request.Arguments, _ = json.Marshal(arguments) // decoded JSON always encodes
	}
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		value, isText := arguments[name].(string)
		if !isText {
			encoded, _ := json.Marshal(arguments[name])
			value = string(encoded)
		}
		content.Details = append(content.Details, gate.Detail{Label: fmt.Sprintf("Argument %q", name), Value: value})
		content.FreeText = append(content.FreeText, value)
	}
	var err error
	content.Payload, err = json.Marshal(request)
	return content, err
}

func (s *Service) recipient() abi.Recipient { return abi.Recipient{ID: s.env.Name, Name: s.env.Name} }

// Resolve knows one recipient: the server, by its name in skills.toml.
func (s *Service) Resolve(_ context.Context, _ *hostfns.Call, typed string) (abi.Recipient, error) {
	if !strings.EqualFold(strings.TrimSpace(typed), s.env.Name) {
		return abi.Recipient{}, abi.Errorf(abi.Usage, "the only recipient of this service is %q", s.env.Name)
	}
	return s.recipient(), nil
}

// Deliver calls an approved tool, unless the owner has unlisted it since.
func (s *Service) Deliver(ctx context.Context, _ *hostfns.Call, intent *gate.Intent) ([]byte, error) {
	request, err := hostfns.Decode[wire.Request](intent.Payload)
	if err != nil {
		return nil, err
	}
	return hostfns.Reply(s.callOnce(ctx, request))
}

// Call runs one of the read_tools for the owner.
func (s *Service) Call(ctx context.Context, tool string, arguments json.RawMessage) (wire.Result, error) {
	if s.settings.Effect(tool) == abi.Send {
		return wire.Result{}, abi.Errorf(abi.Refused, "%q is in send_tools, so it runs only through a skill, with your approval", tool)
	}
	return s.callOnce(ctx, wire.Request{Tool: tool, Arguments: arguments})
}

func (s *Service) callOnce(ctx context.Context, request wire.Request) (wire.Result, error) {
	if _, err := s.describe(&request); err != nil {
		return wire.Result{}, err
	}
	run, err := s.start(ctx)
	if err != nil {
		return wire.Result{}, err
	}
	defer run.Close()
	return run.call(ctx, request)
}

// Tools lists all that the server offers, for the owner.
func (s *Service) Tools(ctx context.Context) ([]wire.Tool, error) {
	run, err := s.start(ctx)
	if err != nil {
		return nil, err
	}
	defer run.Close()
	return run.tools(ctx)
}

// Check starts the server and looks for each listed tool.
func (s *Service) Check(ctx context.Context) (string, error) {
	tools, err := s.Tools(ctx)
	if err != nil {
		return "", err
	}
	listed := slices.Concat(s.settings.ReadTools, s.settings.SendTools)
	for _, name := range listed {
		if !slices.ContainsFunc(tools, func(t wire.Tool) bool { return t.Name == name }) {
			return "", abi.Errorf(abi.Usage, "the server has no tool %q", name).
				WithHint("run \"host tools list %s\" to see its tools, and correct the list in skills.toml", s.env.Name)
		}
	}
	return fmt.Sprintf("answers; %d of its %d tools are listed", len(listed), len(tools)), nil
}
