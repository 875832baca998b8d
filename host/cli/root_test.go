package cli_test

import (
	"os"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/internal/testhost"
)

func TestAMissingArgumentIsNamed(t *testing.T) {
	testhost.New(t, "").Run("restore").Expect(2, "usage: host restore FILE")
}

func TestLostOutputIsAFailureButNoReasonToSendAgain(t *testing.T) {
	h, _, _ := homeWithSignal(t)
	unwritable, err := os.Open(h.WriteFile("out", ""))
	if err != nil {
		t.Fatal(err)
	}
	defer unwritable.Close()
	for line, want := range map[string]int{
		"list": 1, "list --json": 1, "run signal-cli list_groups": 1,
		"run signal-cli send_message Alice hi --yes": 0, "run signal-cli send_message Alice ho --yes --json": 0,
	} {
		var said strings.Builder
		command := h.Command(strings.Fields(line)...)
		command.Stdout, command.Stderr = unwritable, &said
		_ = command.Run()
		if got := command.ProcessState.ExitCode(); got != want || !strings.Contains(said.String(), "output is cut short or lost") {
			t.Errorf("%s: exit %d, want %d: %s", line, got, want, &said)
		}
	}
}
