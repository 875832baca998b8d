//go:build linux

package e2e

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"
)

func TestOnlyAFreshAnswerOnTheTerminalApproves(t *testing.T) {
	w := newWorld(t, granted+`send = "ask"`)
	for _, text := range []string{"one", "two", "three", "four"} {
		w.rogue("send", "Alice", text).Expect(4)
	}
	keyboard, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer keyboard.Close()
	press := func(keys string) {
		if _, err := io.WriteString(keyboard, keys); err != nil {
			t.Fatal(err)
		}
	}
	press("y\ny\n")
	readUntil(t, keyboard, "y\r\ny\r\n") // the echo shows that the terminal holds it

	approve := w.Command("approve")
	approve.Stdin, approve.Stdout, approve.Stderr = strings.NewReader("y\ny\n"), terminal, terminal
	approve.SysProcAttr.Setctty, approve.SysProcAttr.Ctty = true, 1
	if err := approve.Start(); err != nil {
		t.Fatal(err)
	}
	terminal.Close()
	for _, step := range [][2]string{{"one", "\n"}, {"two", "y\ny\n"}, {"three", "d\n"}, {"four", "q\n"}} {
		if screen := readUntil(t, keyboard, "[q]uit: "); !strings.Contains(screen, "| "+step[0]) {
			t.Fatalf("want a prompt for %q, got %q", step[0], screen)
		}
		press(step[1])
	}
	if err := approve.Wait(); err != nil {
		t.Fatal(err)
	}
	w.expectDelivered("Alice: two")
	if pending := w.Pending(); len(pending) != 2 || pending[0].Text != "one" || pending[1].Text != "four" {
		t.Errorf("pending: %+v", pending)
	}
}

func readUntil(t *testing.T, keyboard *os.File, end string) string {
	t.Helper()
	var screen []byte
	for one := make([]byte, 1); !strings.HasSuffix(string(screen), end); screen = append(screen, one...) {
		if _, err := keyboard.Read(one); err != nil {
			t.Fatalf("%v after %q", err, screen)
		}
	}
	return string(screen)
}
