// Package shell is what every command of the command line shares: the open
// host, output that is safe for a terminal, prompts and exit statuses.
package shell

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/hostfns/presence"
	"github.com/skillhost/skillhost/internal/display"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

// App is one run of the command line.
type App struct {
	Stdin          *os.File
	Stdout, Stderr io.Writer
	// ConfigFile is --config, or empty.
	ConfigFile string
	// Log, if set before the host is opened, becomes the host's log.
	Log *slog.Logger

	host *skill.Host
	// leave ends the attendance that keeps a restore out while the host is open.
	leave func()
	// unwritten is why a result did not reach Stdout, as on a full disk.
	unwritten error
	// sent is set once a skill's command has asked to send.
	sent bool
}

// Home returns the installation's folders, without reading the config.
func (*App) Home() (home.Dirs, error) { return home.Locate() }

// Host opens the installation on first use.
func (a *App) Host() (*skill.Host, error) {
	if a.host != nil {
		return a.host, nil
	}
	dirs, err := a.Home()
	if err != nil {
		return nil, err
	}
	a.leave = presence.Attend(dirs, func() { a.Notef("waiting for a restore to end") })
	if a.host, err = skill.Open(skill.Options{Home: dirs, ConfigFile: a.ConfigFile, Log: a.Log}); err != nil {
		a.leave()
	}
	return a.host, err
}

// Close closes the host, if it was opened.
func (a *App) Close() error {
	host := a.host
	if a.host = nil; host == nil {
		return nil
	}
	defer a.leave()
	if presence.Running(host.Home) {
		return host.CloseBesideDaemon()
	}
	return host.Close()
}

// Caller is the owner at the command line.
func (*App) Caller() policy.Caller {
	dir, _ := os.Getwd() // without one, relative paths start at the service's folder
	return policy.Caller{Name: "cli", Ceiling: abi.Send, CommandLine: true, Dir: dir}
}

// Printf writes a result for people, as whole lines. Nothing in it can act on the terminal.
func (a *App) Printf(format string, args ...any) { a.write(lines(fmt.Sprintf(format, args...))) }

// Notef is Printf for progress and hints, which go to stderr.
func (a *App) Notef(format string, args ...any) {
	_, _ = a.Stderr.Write(lines(fmt.Sprintf(format, args...)))
}

func lines(text string) []byte {
	if text == "" {
		return nil
	}
	return []byte(display.Text(strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n")) + "\n")
}

func (a *App) write(result []byte) {
	if _, err := a.Stdout.Write(result); err != nil && len(result) > 0 {
		a.unwritten = err
	}
}

// PrintJSON writes a result for programs.
func (a *App) PrintJSON(value any) error {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	a.write(display.JSON(out.Bytes()))
	return nil
}

// Exit is an error that has been reported already, and only sets the exit status.
type Exit int

func (e Exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// Report prints an error with its hint, and returns the exit status for it.
func (a *App) Report(err error) int {
	var exit Exit
	if err == nil || errors.As(err, &exit) {
		return int(exit)
	}
	failure := abi.AsError(err)
	a.Notef("host: %s", failure.Message)
	if failure.Hint != "" {
		a.Notef("hint: %s", failure.Hint)
	}
	return max(1, map[abi.Code]int{abi.Usage: 2, abi.Refused: 3, abi.Parked: 4, abi.Unreachable: 5, abi.Unknown: 6}[failure.Code])
}

// Finish is Report for the end of a command. Lost output makes it fail, unless
// it has sent something, which a script would then send again.
func (a *App) Finish(err error) int {
	status := a.Report(err)
	if a.unwritten == nil {
		return status
	}
	a.Notef("host: the command ran, but its output is cut short or lost: %v", a.unwritten)
	if a.sent {
		return status
	}
	return max(status, 1)
}

// JSONFlag gives a command the --json flag.
func JSONFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("json", false, "print the result as JSON")
}

// DryRunFlag gives a command the --dry-run flag.
func DryRunFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("dry-run", false, "say what would be done, and change nothing")
}
