package install_test

import (
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/skillhost/skillhost/internal/testhost"
)

// converse runs the host on a terminal, gives one answer to each question, and returns the exit status.
func converse(t *testing.T, h *testhost.Host, answers string, args ...string) int {
	t.Helper()
	command := h.Command(args...)
	keyboard := must(pty.Start(command))
	defer keyboard.Close()
	var screen []byte
	for one := make([]byte, 1); ; {
		if _, err := keyboard.Read(one); err != nil {
			break
		}
		if screen = append(screen, one...); !strings.HasSuffix(string(screen), "[y/N] ") {
			continue
		}
		if answers == "" {
			t.Fatalf("one question too many:\n%s", screen)
		}
		must(io.WriteString(keyboard, answers[:1]+"\n"))
		answers = answers[1:]
	}
	if _ = command.Wait(); answers != "" {
		t.Fatalf("a question is missing:\n%s", screen)
	}
	return command.ProcessState.ExitCode()
}

func TestOnlyTheOwnersOwnAnswerTrustsAndGrants(t *testing.T) {
	for _, test := range []struct {
		answers, flag string
		trusted       bool
	}{{"yy", "--yes=false", true}, {"yn", "--yes=false", false}, {"", "--yes", false}} {
		h := testhost.New(t, "")
		path := h.WriteFile("w.wasm", weather("1", forecast))
		if converse(t, h, "n", "add", path) != 3 || converse(t, h, test.answers, "add", path, test.flag) != 0 || trusted(h, "forecast") != test.trusted {
			t.Fatalf("%+v gave this config:\n%s", test, configText(h))
		}
		h.WriteFile("w.wasm", weather("2", forecast, outbox, hooks))
		converse(t, h, "yny", "update", "weather")
		expectGrants(t, h, `{"forecast":"read","webhook:*":"draft"}`)
	}
}
