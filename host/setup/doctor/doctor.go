// Package doctor is "host doctor": it tries each part of an installation, and
// says how to mend what does not work.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/internal/display"
	"github.com/skillhost/skillhost/sdk/abi"
)

// Status is how a check ended.
type Status string

// The statuses. Only Fail makes the command fail.
const (
	Pass Status = "pass"
	Warn Status = "warn"
	Fail Status = "fail"
)

// Row is the result of one check.
type Row struct {
	Check   string `json:"check"`
	Status  Status `json:"status"`
	Finding string `json:"finding"`
	// Fix is the next step. Every warning and failure has one.
	Fix string `json:"fix,omitempty"`
	// Unused marks a service that the owner has not set up. It passes, and Fix says how to start.
	Unused bool `json:"unused,omitempty"`

	// incomplete marks a service that the owner has begun to set up.
	incomplete bool
}

func passed(check, format string, args ...any) Row {
	return Row{Check: check, Status: Pass, Finding: fmt.Sprintf(format, args...)}
}

// failed prefers the error's own hint to fix.
func failed(check string, err error, fix string) Row {
	failure := abi.AsError(err)
	if failure.Hint != "" {
		fix = failure.Hint
	}
	return Row{Check: check, Status: Fail, Finding: failure.Message, Fix: fix}
}

// run makes every check. It reads every store and the whole audit log, and runs the agent, which can take a while.
func run(ctx context.Context, app *shell.App, host *skill.Host) []Row {
	checks := []func(context.Context, *skill.Host) []Row{config, Services, repositories, stores, auditChain, fileModes, sandbox, daemon}
	rows := slices.Concat(together(checks, func(check func(context.Context, *skill.Host) []Row) []Row { return check(ctx, host) })...)
	tryAgent(ctx, app, host, rows)
	return rows
}

// together maps items concurrently, so that the waits for silent services overlap.
func together[T, R any](items []T, work func(T) R) []R {
	results := make([]R, len(items))
	var running sync.WaitGroup
	for i, item := range items {
		running.Go(func() { results[i] = work(item) })
	}
	running.Wait()
	return results
}

// Command is "host doctor".
func Command(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "doctor", Short: "Try each service and store, and say how to mend what fails", Args: cobra.NoArgs,
		Long: "Try each service and store, and say how to mend what fails. It sends no message, but has your\n" +
			"agent answer a made-up one. It exits with 1 if a check fails. A service that you do not use is\nno failure.",
	}
	asJSON := shell.JSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var rows []Row
		if host, err := app.Host(); err != nil {
			rows = []Row{failed("config", err, fixConfig)}
		} else {
			rows = run(cmd.Context(), app, host)
		}
		if !*asJSON {
			app.Printf("%s", layout(rows))
		} else if err := app.PrintJSON(rows); err != nil {
			return err
		}
		if slices.ContainsFunc(rows, func(row Row) bool { return row.Status == Fail }) {
			return shell.Exit(1)
		}
		return nil
	}
	return cmd
}

func layout(rows []Row) string {
	width := 0
	for _, row := range rows {
		width = max(width, len(row.Check))
	}
	var out strings.Builder
	for _, row := range rows {
		fmt.Fprintf(&out, "%s  %-*s  %s\n", row.Status, width, row.Check, display.Line(row.Finding))
		label := "fix"
		if row.Unused {
			label = "to use it"
		}
		if row.Fix != "" {
			fmt.Fprintf(&out, "      %*s  %s: %s\n", width, "", label, display.Line(row.Fix))
		}
	}
	return out.String()
}
