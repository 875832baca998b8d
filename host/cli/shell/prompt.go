package shell

import (
	"bufio"
	"context"
	"fmt"
	"strings"

	"github.com/skillhost/skillhost/internal/display"
	"github.com/skillhost/skillhost/sdk/abi"
)

// ErrNoTerminal reports a question that nobody could be asked.
var ErrNoTerminal = abi.Errorf(abi.Usage, "this needs your answer, and there is no terminal to ask on")

// Ask shows text on the terminal itself and reads one line from it. Standard
// input is never read, and what was typed ahead is thrown away, so only a
// fresh answer counts.
func (*App) Ask(ctx context.Context, text string) (string, error) {
	in, out, err := openTerminal()
	if err != nil {
		return "", ErrNoTerminal
	}
	defer in.Close()
	defer out.Close()
	if err := discardTypedAhead(in); err != nil {
		return "", fmt.Errorf("the terminal's input cannot be cleared: %w", err)
	}
	if _, err := fmt.Fprint(out, display.Text(text)); err != nil {
		return "", err
	}
	answers := make(chan string, 1)
	go func() {
		line, err := bufio.NewReader(in).ReadString('\n')
		if err != nil {
			line = "" // half a line is no answer
		}
		answers <- line
	}()
	select {
	case line := <-answers:
		return strings.TrimSpace(line), nil
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// Confirm asks a question whose default answer is no.
func (a *App) Confirm(ctx context.Context, question string) (bool, error) {
	answer, err := a.Ask(ctx, question+" [y/N] ")
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes"), err
}
