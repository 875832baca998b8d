//go:build unix

package command_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/hostfns/command"
	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
	wire "github.com/skillhost/skillhost/sdk/command"
)

func script(text string, args ...string) *kinds.Command {
	return &kinds.Command{Command: append([]string{"sh", "-c", text, "sh"}, args...)}
}

func run(t *testing.T, settings *kinds.Command, input string) (string, error) {
	t.Helper()
	service, _ := command.New(hostfns.Env{Name: "agent"}, settings)
	action, err := service.Prepare(t.Context(), &hostfns.Call{}, wire.OpRun, []byte(input))
	if err != nil {
		return "", err
	}
	if action.Effect != abi.Draft {
		t.Errorf("effect = %s", action.Effect)
	}
	output, err := action.Run(t.Context())
	return string(output), err
}

func TestInputCannotNameAFile(t *testing.T) {
	if got, err := run(t, script("cat"), `{"text":"see @notes.txt \\@x"}`); got != `{"text":"see \u0040notes.txt \\\u0040x"}` {
		t.Errorf("the program read %s, %v", got, err)
	}
	if got, err := run(t, script("cat"), "plain"); got != "plain" {
		t.Errorf("plain text: %q, %v", got, err)
	}
	if _, err := run(t, script("cat"), "see @notes.txt"); !abi.Is(err, abi.Refused) {
		t.Errorf("plain text with @: %v", err)
	}
	preset := script("cat")
	preset.Preset = "claude"
	if _, err := run(t, preset, "/login"); !abi.Is(err, abi.Refused) {
		t.Errorf("plain text for a preset: %v", err)
	}
}

func TestRunsInTurnWaitForTheSameSkillOnly(t *testing.T) {
	limittest.Cap(t, "A skill's runs of one command that take turns: 2 at once")
	dir := t.TempDir()
	env := hostfns.Env{Name: "agent", Config: func() *policy.Config { return nil }}
	service, _ := command.New(env, script(`read name; touch "$1/$name"; [ "$name" = quick ] || sleep 600`, dir))
	inTurn := func(ctx context.Context, skill, name string) error {
		action, err := service.Prepare(ctx, &hostfns.Call{Skill: skill}, wire.OpRunInTurn, []byte(name+"\n"))
		if err == nil {
			_, err = action.Run(ctx)
		}
		return err
	}
	var holders sync.WaitGroup
	defer holders.Wait()
	holding, release := context.WithCancel(t.Context())
	defer release()
	for i := range 2 {
		name := strconv.Itoa(i)
		holders.Go(func() { _ = inTurn(holding, "busy", name) })
		testhost.Eventually(t, "a run starts", func() bool { _, err := os.Stat(filepath.Join(dir, name)); return err == nil })
	}
	impatient, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if err := inTurn(impatient, "busy", "quick"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("one run too many: %v", err)
	}
	if err := inTurn(t.Context(), "other", "quick"); err != nil {
		t.Errorf("another skill's run: %v", err)
	}
	release()
	if err := inTurn(t.Context(), "busy", "quick"); err != nil {
		t.Errorf("once the turns are free: %v", err)
	}
}

func TestRunsInAnEmptyFolderWithFewVariables(t *testing.T) {
	t.Setenv("SLACK_USER_TOKEN", "xoxp-not-for-agents")
	t.Setenv("MODEL_SIZE", "small")
	t.Setenv("STORED", "key-0123456789")
	settings := script(`pwd; ls -A; echo "[$SLACK_USER_TOKEN] $MODEL_SIZE $MODEL_AUTH ${#MODEL_AUTH}"; touch left`)
	settings.EnvAllowlist, settings.Env = []string{"MODEL_SIZE"}, map[string]kinds.Secret{"MODEL_AUTH": "env:STORED"}
	got, err := run(t, settings, "{}")
	dir, rest, _ := strings.Cut(got, "\n")
	if rest != "[] small [secret] 14\n" {
		t.Errorf("output %q, %v", got, err)
	}
	if _, err := os.Stat(dir); err == nil {
		t.Errorf("%s is left behind", dir)
	}
}

func TestNoChildOutlivesARun(t *testing.T) {
	for name, ending := range map[string]string{"timeout": "wait", "exit": "exit 0"} {
		t.Run(name, func(t *testing.T) {
			// The child holds a pipe open, so its end shows as the end of that pipe.
			pipe := filepath.Join(t.TempDir(), "pipe")
			if err := syscall.Mkfifo(pipe, 0o600); err != nil {
				t.Fatal(err)
			}
			ended := make(chan struct{})
			go func() { _, _ = os.ReadFile(pipe); close(ended) }()
			settings := script(`exec 3>"$1"; sleep 120 >&3 2>&3 & `+ending, pipe)
			if name == "timeout" {
				settings.Timeout.Duration = 2 * time.Second
			}
			if _, err := run(t, settings, "{}"); (name == "timeout") != (err != nil && strings.Contains(err.Error(), "no answer in 2s")) {
				t.Errorf("error = %v", err)
			}
			select {
			case <-ended:
			case <-time.After(time.Minute):
				t.Error("the child still runs")
			}
		})
	}
}

func TestLimits(t *testing.T) {
	limittest.Cap(t, "A command's input, and its output: 4 MiB each")
	full := strings.Repeat("x", 4<<20)
	if got, err := run(t, script("cat"), full); got != full {
		t.Errorf("at both limits: %d bytes, %v", len(got), err)
	}
	if _, err := run(t, script("cat"), full+"x"); !abi.Is(err, abi.Refused) {
		t.Errorf("past the input limit: %v", err)
	}
	for _, text := range []string{"cat; echo", "yes"} {
		if _, err := run(t, script(text), full); err == nil || !strings.Contains(err.Error(), "printed over 4 MiB") {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestARunIsBoundedInTime(t *testing.T) {
	limittest.Waits(t, "A command's run: 90 seconds", "no answer in 1m30s", 90*time.Second, func(t *testing.T, span time.Duration) error {
		service, _ := command.New(hostfns.Env{Name: "agent"}, script("sleep 0.5"))
		action, err := service.Prepare(t.Context(), &hostfns.Call{}, wire.OpRun, nil)
		if err == nil {
			_, err = action.Run(limittest.Stall(t.Context(), span))
		}
		return err
	})
}

func TestFailuresNameTheCause(t *testing.T) {
	t.Setenv("MODEL_KEY", "key-0123456789")
	failing := script(`echo "bad key $MODEL_KEY" >&2; exit 3`)
	failing.EnvAllowlist = []string{"MODEL_KEY"}
	for want, settings := range map[string]*kinds.Command{
		"exit status 3: bad key [secret]": failing,
		"cannot run no-such-agent":        {Program: kinds.Program{Command: []string{"no-such-agent"}}},
		"no program is set up":            {},
	} {
		if _, err := run(t, settings, "{}"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	service, _ := command.New(hostfns.Env{}, &kinds.Command{})
	if _, err := service.Check(t.Context()); !errors.Is(err, hostfns.ErrNotSetUp) {
		t.Errorf("Check = %v", err)
	}
}

func TestPresetsTurnToolsOff(t *testing.T) {
	wants := map[string][]string{
		"claude": {"[-p][--tools][][--safe-mode][--strict-mcp-config]", `[--json-schema][{"type"`, "[--model][m]"},
		"codex":  {"[--sandbox][read-only]", "[--disable][shell_tool]", "[--model][m][-]", `file:{"type"`},
		"gemini": {"[-e][none]", `file:[[rule]]`, `decision = "deny"`},
		"llm":    {"[-m][m][--no-log]", `file:{"type"`},
		"ollama": {"[run][m][--format][json]"},
	}
	for _, name := range kinds.Presets() {
		settings := script(`ls -A; printf '[%s]' "$@"; for a; do if [ -f "$a" ]; then printf file:; cat "$a"; fi; done`)
		settings.Preset, settings.Model = name, "m"
		got, err := run(t, settings, "{}")
		if wants[name] == nil {
			t.Errorf("nothing says how %s must be run", name)
		}
		for _, want := range wants[name] {
			if !strings.HasPrefix(got, "[") || !strings.Contains(got, want) {
				t.Errorf("%s ran as %s (%v), without %s", name, got, err, want)
			}
		}
	}
}

func TestNetworkNeedsTheOwnersWord(t *testing.T) {
	for _, c := range []struct {
		settings kinds.Command
		problem  string
	}{
		{kinds.Command{Preset: "claude"}, "local_only must be true"},
		{*script("cat"), "local_only must be true"},
		{kinds.Command{Preset: "claude", AllowNetwork: true}, ""},
		{kinds.Command{Preset: "ollama", Model: "m", LocalOnly: true}, ""},
		{kinds.Command{Preset: "ollama", LocalOnly: true}, "model is missing"},
		{kinds.Command{Preset: "clod", LocalOnly: true}, "choose one of"},
		{kinds.Command{LocalOnly: true}, "command is missing"},
	} {
		if err := c.settings.Validate(); (err == nil) != (c.problem == "") || err != nil && !strings.Contains(err.Error(), c.problem) {
			t.Errorf("%+v: %v", c.settings, err)
		}
	}
}
