// Package command is the service that runs one program of the owner's. A skill
// chooses its standard input and nothing else.
package command

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/internal/program"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
	wire "github.com/skillhost/skillhost/sdk/command"
)

const defaultTimeout = 90 * time.Second

// Service runs the program.
type Service struct {
	env      hostfns.Env
	settings *kinds.Command
	// turns holds a *semaphore.Weighted for each skill.
	turns sync.Map
}

// New returns the service. It starts nothing.
func New(env hostfns.Env, settings *kinds.Command) (*Service, error) {
	return &Service{env: env, settings: settings}, nil
}

// Prepare classifies a run as a draft: the owner chose the program.
func (s *Service) Prepare(_ context.Context, call *hostfns.Call, op string, body []byte) (hostfns.Action, error) {
	if op != wire.OpRun && op != wire.OpRunInTurn && op != wire.OpRunIfPrompt {
		return hostfns.Action{}, hostfns.UnknownOp(op)
	}
	if !s.settings.SetUp() {
		return hostfns.Action{}, abi.Errorf(abi.Usage, "no program is set up as %q", s.env.Name).
			WithHint(`under [services.%s] in skills.toml, set command = ["my-agent"] or a preset, and local_only = true`, s.env.Name)
	}
	input, err := s.defuse(body)
	run := func(ctx context.Context) ([]byte, error) { return s.run(ctx, call, op, input) }
	return hostfns.Action{Op: wire.OpRun, Effect: abi.Draft, ChatsChecked: true, Run: run}, err
}

// defuse keeps the input from naming a file, or a slash command, to an agent program.
func (s *Service) defuse(input []byte) ([]byte, error) {
	if len(input) > wire.MaxInput {
		return nil, abi.Errorf(abi.Refused, "the input for %s is over the limit of %d MiB", s.env.Name, wire.MaxInput>>20)
	}
	isJSON := json.Valid(input)
	switch {
	case s.settings.Preset != "" && (!isJSON || input[0] != '{'):
		return nil, abi.Errorf(abi.Refused, "the preset %s takes only a JSON object as input", s.settings.Preset)
	case !isJSON && bytes.ContainsRune(input, '@'):
		return nil, abi.Errorf(abi.Refused, "input with an @ sign must be JSON, where the host can escape it")
	default:
		return program.EscapeAt(input), nil
	}
}

// run makes all ready before it takes a turn, if it needs one, and tidies up after it.
func (s *Service) run(ctx context.Context, call *hostfns.Call, op string, input []byte) ([]byte, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	spec, files, err := expand(s.settings)
	defer os.RemoveAll(files)
	if err != nil {
		return nil, err
	}
	p, err := program.New(ctx, spec, s.env.ConfigDir, "")
	if err != nil {
		return nil, err
	}
	defer p.Close()
	stdout := capped{overflow: func() {
		stop(abi.Errorf(abi.Failed, "%s printed over %d MiB and was stopped", s.env.Name, wire.MaxOutput>>20))
	}}
	p.Stdin, p.Stdout = bytes.NewReader(input), &stdout
	if op != wire.OpRun {
		turn, err := s.takeTurn(ctx, call, op == wire.OpRunIfPrompt)
		if err != nil {
			return nil, err
		}
		defer turn.Close()
	}
	timeout := cmp.Or(s.settings.Timeout.Duration, defaultTimeout)
	tooSlow := abi.Errorf(abi.Failed, "%s gave no answer in %v and was stopped", s.env.Name, timeout).
		WithHint("if it needs longer, raise timeout under [services.%s] in skills.toml", s.env.Name)
	timed, cancel := context.WithTimeoutCause(ctx, timeout, tooSlow)
	defer cancel()
	defer context.AfterFunc(timed, func() { stop(context.Cause(timed)) })()
	err = p.Run()
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return nil, abi.Errorf(abi.Failed, "%s", p.Explain(err, stdout.data))
	default:
		return []byte(p.Mask(string(stdout.data))), nil
	}
}

// capped collects output up to the limit.
type capped struct {
	data     []byte
	overflow func()
}

func (c *capped) Write(data []byte) (int, error) {
	if len(c.data)+len(data) > wire.MaxOutput {
		c.overflow()
	} else {
		c.data = append(c.data, data...)
	}
	return len(data), nil
}

// Check finds the program and its secrets. It does not run it: a run can cost
// money, and the host cannot know what input is harmless.
func (s *Service) Check(ctx context.Context) (string, error) {
	if !s.settings.SetUp() {
		return "", fmt.Errorf("no program: %w", hostfns.ErrNotSetUp)
	}
	spec, files, err := expand(s.settings)
	defer os.RemoveAll(files)
	if err != nil {
		return "", err
	}
	p, err := program.New(ctx, spec, s.env.ConfigDir, "")
	if err != nil {
		return "", err
	}
	reach := "may use the network"
	if s.settings.LocalOnly {
		reach = "marked local_only"
	}
	return fmt.Sprintf("found %s (%s)", p.Path, reach), p.Close()
}
