package e2e

import (
	"cmp"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/internal/testhost"
)

func TestHelpAndCompletionComeFromManifests(t *testing.T) {
	w := newWorld(t, granted)
	w.ColdCache()
	w.Run().Expect(0, "Exit status", "approve")
	w.Run("version").Expect(0, "skillhost 0.")
	w.Run("list").Expect(0, "rogue", "Misbehaves on request", "signal-desktop")
	w.Run("inspect", "rogue").Expect(0, "asks send", "granted send", "to attach", "signal.message", "answer each message")
	w.Run("inspect", "rogue", "--json").Expect(0, `"sha256"`, `"manifest"`)
	w.rogue().Expect(0, "notes add", "Erase the notes")
	w.rogue("help", "send").Expect(0, "send TO TEXT...", "--attach", "makes this a draft")
	w.Run("completion", "bash").Expect(0, "__complete")
	w.Run("__complete", "run", "").Expect(0, "rogue\n")
	w.Run("__complete", "run", "rogue", "notes", "").Expect(0, "add\tNote something")
	w.Run("__complete", "run", "rogue", "send", "--").Expect(0, "--attach\n")
	w.rogue("do", "say").Expect(0, "compiling") // so none of the above did
}

func TestMistakesNameTheirCause(t *testing.T) {
	w := newWorld(t, granted)
	for line, message := range map[string]string{
		"aprove":                                 "approve",
		"config valdate":                         "unknown command",
		"list --jsno":                            "unknown flag",
		"run":                                    "host list",
		"run rouge send":                         `nearest is "rogue"`,
		"run rogue sned":                         `nearest is "send"`,
		"run rogue send Alice":                   `"text" is missing`,
		"run rogue send Alice hi --atach x":      `nearest is "--attach"`,
		"run rogue send Alice hi --at 01/02/27":  "day or the month",
		"run rogue ask a b --times=many":         "not a whole number",
		"run rogue ask a b --times=1 --times=2":  "given twice",
		"run rogue do a b c":                     "one word too many",
		`run rogue do --args {"what":1}`:         `"what" is not valid`,
		`run rogue do a --args {"detale":"x"}`:   `nearest is "detail"`,
		"run rogue do say --config missing.toml": "cannot be read",
	} {
		if result := w.Run(strings.Fields(line)...).Expect(2, message); result.Stdout != "" {
			t.Errorf("an error wrote to stdout: %s", result)
		}
	}
	w.Pipe(strings.Repeat("x", skill.MaxArgumentBytes+1), "run", "rogue", "send", "Alice").Expect(2, "over the limit")
	w.grant("config = { replie = true }")
	w.rogue("notes").Expect(2, `unknown setting "replie"; the nearest is "reply"`)
}

func TestArgumentsAsPeopleTypeThem(t *testing.T) {
	w := newWorld(t, granted+`send = "confirm"`)
	w.Run("run", "Rogue", "SEND", "--TO=Alice", "- milk", "-5", "--yes", "--draft", "false").Expect(0)
	w.rogue("send", "-y", "Alice", "--", "--yes", "-x").Expect(0)
	w.expectDelivered("Alice: - milk -5", "Alice: --yes -x")
}

func TestAConfigInTheCurrentFolderIsNeverLoadedUnasked(t *testing.T) {
	h := testhost.New(t, "")
	h.WriteFile("skills.toml", testhost.Build(t, "../../examples/hello").Block("hello"))
	h.Run("run", "hello", "greet").Expect(2, h.Dirs().ConfigFile(), "./skills.toml was not loaded")
	h.Run("--config", "skills.toml", "run", "hello", "greet").Expect(0, "Hello")
}

func TestASkillsOutputCannotActOnTheTerminal(t *testing.T) {
	w := newWorld(t, "")
	w.rogue("do", "say", "a\x1b]0;b\a\u009B\u202E שלום 👩‍👧").Expect(0, "a<U+001B>]0;b<U+0007><U+009B><U+202E> שלום 👩‍👧")
	result := w.rogue("do", "say", "\u009B\u202E", "--json").Expect(0, `"\u009b\u202e"`)
	if text := result.JSON[string](); text != "\u009B\u202E" {
		t.Errorf("the JSON now means %q", text)
	}
}

func TestPipedInputDoesNotJoinAFileUnasked(t *testing.T) {
	w := newWorld(t, granted+`send = "confirm"`)
	w.WriteFile("signal-outbox/a.txt", "a")
	w.Pipe("Bob\nCarol\n", "run", "rogue", "send", "Alice", "--attach", "a.txt", "--yes").Expect(2, `"text" is missing`)
	w.Pipe("a caption", "run", "rogue", "send", "Alice", "-", "--attach", "a.txt", "--yes").Expect(0)
	w.expectDelivered("Alice: a caption")
}

func TestAnInterruptEndsTheWaitForInputAndSendsNothing(t *testing.T) {
	w := newWorld(t, granted+`send = "confirm"`)
	command := w.Command("run", "rogue", "send", "Alice", "--yes")
	input, err := command.StdinPipe()
	if err := cmp.Or(err, command.Start()); err != nil {
		t.Fatal(err)
	}
	// More than a pipe holds, so the host is reading by the time this returns.
	if _, err := input.Write(make([]byte, 1<<20)); err != nil {
		t.Fatal(err)
	}
	defer time.AfterFunc(testhost.Patience, func() { _ = command.Process.Kill() }).Stop()
	if err := command.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := command.Wait(); command.ProcessState.ExitCode() != 1 {
		t.Errorf("it ended with %v", err)
	}
	w.expectDelivered()
}
