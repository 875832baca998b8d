package shell

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/skillhost/skillhost/host/control"
	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/hostfns/presence"
	"github.com/skillhost/skillhost/internal/display"
	"github.com/skillhost/skillhost/sdk/abi"
)

// Invoke runs a skill's command as the owner: in the daemon if one runs, and else here.
func (a *App) Invoke(ctx context.Context, request skill.Request) skill.Outcome {
	host, err := a.Host()
	if err != nil {
		return skill.Outcome{Error: abi.AsError(err)}
	}
	request = a.asOwner(request)
	if skill.IsTrial(request.Skill) {
		return host.Invoke(ctx, request) // only this process knows it
	}
	if outcome, served := control.Invoke(ctx, host, request); served {
		return outcome
	}
	if s, err := host.Describe(request.Skill); err == nil {
		host.Warm(s)
	}
	return host.Invoke(ctx, request)
}

func (a *App) asOwner(request skill.Request) skill.Request {
	request.Caller, request.Progress = a.Caller(), func(line string) { a.Notef("%s", line) }
	return request
}

// Run is Invoke, and prints the result.
func (a *App) Run(ctx context.Context, request skill.Request) error {
	stream := a.newStream()
	request.Output = stream
	return a.show(request, a.Invoke(ctx, request), stream)
}

// RunLine is Run for a line that the daemon parses. If served is false, nothing has happened.
func (a *App) RunLine(ctx context.Context, request skill.Request, line []string) (served bool, err error) {
	dirs, err := a.Home()
	if err != nil {
		return false, err
	}
	stream := a.newStream()
	request.Output = stream
	outcome, served := control.InvokeLine(ctx, skill.Options{Home: dirs, ConfigFile: a.ConfigFile}, a.asOwner(request), line, a.Piped())
	if !served {
		return false, nil
	}
	return true, a.show(request, outcome, stream)
}

func (a *App) show(request skill.Request, outcome skill.Outcome, stream *streamed) error {
	for _, send := range outcome.Sends {
		a.sent = true
		if send.Error != nil && (send.Error.Code == abi.Refused || send.Error.Code == abi.Parked) && !send.Intent.Announced {
			a.Notef("%s", send.Intent.Show())
		} else if send.Intent.State == abi.StateScheduled {
			a.WarnIfNoDaemon("sends on schedule")
		}
	}
	if stream.used || len(outcome.Output) == 0 {
		return outcome.Err()
	}
	if !json.Valid(outcome.Output) {
		return fmt.Errorf("the skill %s gave a result that is not JSON; tell its author", request.Skill)
	}
	if request.Text {
		a.Printf("%s", Layout(outcome.Output))
	} else if err := a.PrintJSON(json.RawMessage(outcome.Output)); err != nil {
		return err
	}
	return outcome.Err()
}

// WarnIfNoDaemon follows anything that needs the daemon in order to happen. job is what the daemon does.
func (a *App) WarnIfNoDaemon(job string) {
	if dirs, err := a.Home(); err == nil && !presence.Running(dirs) {
		a.Notef(`hint: only the daemon %s, and it is not running; "host start" starts it`, job)
	}
}

// Input is standard input, on which a read gives up when ctx ends.
func (a *App) Input(ctx context.Context) io.Reader { return input{ctx, a.Stdin} }

type input struct {
	ctx  context.Context
	file *os.File
}

func (in input) Read(buffer []byte) (int, error) {
	var n int
	own, done := make([]byte, len(buffer)), make(chan error, 1)
	go func() {
		var err error
		n, err = in.file.Read(own)
		done <- err
	}()
	select {
	case err := <-done:
		return copy(buffer, own[:n]), err
	case <-in.ctx.Done():
		return 0, context.Cause(in.ctx)
	}
}

// Piped reports whether standard input is a pipe or a file.
func (a *App) Piped() bool {
	info, err := a.Stdin.Stat()
	return err == nil && (info.Mode().IsRegular() || info.Mode()&os.ModeNamedPipe != 0)
}

// OnTerminal reports whether results go to a terminal.
func (a *App) OnTerminal() bool {
	file, ok := a.Stdout.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// streamed passes a large result on byte for byte, unless a terminal would act on it.
type streamed struct {
	to       io.Writer
	terminal bool
	used     bool
	partial  []byte
}

func (a *App) newStream() *streamed { return &streamed{to: a.Stdout, terminal: a.OnTerminal()} }

func (s *streamed) Write(data []byte) (int, error) {
	if s.used = true; !s.terminal {
		return s.to.Write(data)
	}
	text := append(s.partial, data...)
	whole := len(text)
	for i := max(0, len(text)-utf8.UTFMax+1); i < len(text); i++ {
		if !utf8.FullRune(text[i:]) {
			whole = i
			break
		}
	}
	s.partial = text[whole:]
	_, err := io.WriteString(s.to, display.Text(string(text[:whole])))
	return len(data), err
}
