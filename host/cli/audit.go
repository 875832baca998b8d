package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/internal/display"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/when"
	"github.com/skillhost/skillhost/policy/audit"
	"github.com/skillhost/skillhost/sdk/abi"
)

const (
	defaultAuditRows = 50
	auditCallers     = "cli, event, dashboard, mcp, mcp:NAME or token:NAME"
	// The columns have fixed widths, so that records can be printed as they come.
	auditRow = "%-19s  %-14s  %-9s  %-6s  %-36s  %s"
)

type auditOptions struct {
	filter       audit.Filter
	since, until string
	limit        int
	follow, json bool
}

func auditCommand(app *shell.App) *cobra.Command {
	var o auditOptions
	cmd := &cobra.Command{
		Use: "audit", Short: "Show what skills did and what was refused", Args: cobra.NoArgs,
		Example: `  host audit --skill signal-cli --decision refused --since 7d
  host audit --follow
  host audit --json > audit.jsonl`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !cmd.Flags().Changed("limit") && !o.json {
				o.limit = defaultAuditRows
			}
			if err := o.parse(); err != nil {
				return err
			}
			return withAudit(app, func(log *audit.Log) error { return showAudit(cmd.Context(), app, log, o) })
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.filter.Skill, "skill", "", "only this skill")
	flags.StringVar(&o.filter.Caller, "caller", "", "only this caller: "+auditCallers)
	flags.StringVar(&o.filter.Decision, "decision", "", "only this decision: "+strings.Join(audit.Decisions(), ", "))
	flags.StringVar(&o.since, "since", "", "from this `time`, such as 2h, yesterday or 2027-01-31")
	flags.StringVar(&o.until, "until", "", "before this `time`")
	flags.IntVarP(&o.limit, "limit", "n", 0, "only the newest N; 0 is all (default 50, and all with --json)")
	flags.BoolVarP(&o.follow, "follow", "f", false, "go on printing new records")
	flags.BoolVar(&o.json, "json", false, "print JSON Lines")
	_ = cmd.RegisterFlagCompletionFunc("decision", cobra.FixedCompletions(audit.Decisions(), cobra.ShellCompDirectiveNoFileComp))
	_ = cmd.RegisterFlagCompletionFunc("skill", completeSkill(app))
	cmd.AddCommand(auditVerifyCommand(app), auditPruneCommand(app), auditReportCommand(app))
	return cmd
}

func (o *auditOptions) parse() error {
	f := &o.filter
	for _, name := range []*string{&f.Skill, &f.Caller, &f.Decision} {
		*name = strings.ToLower(strings.TrimSpace(*name))
	}
	var sinceErr, untilErr error
	f.Since, sinceErr = timeFlag("since", o.since)
	f.Until, untilErr = timeFlag("until", o.until)
	switch {
	case f.Decision != "" && !slices.Contains(audit.Decisions(), f.Decision):
		return abi.Errorf(abi.Usage, "%q is not a decision; use one of %s", f.Decision, strings.Join(audit.Decisions(), ", "))
	case !regexp.MustCompile(`^(|cli|event|dashboard|mcp|(mcp|token):.+)$`).MatchString(f.Caller):
		return abi.Errorf(abi.Usage, "%q is not a caller; use %s", f.Caller, auditCallers)
	case o.limit < 0:
		return abi.Errorf(abi.Usage, "--limit cannot be negative; 0 shows all")
	case !f.Until.IsZero() && !f.Since.Before(f.Until):
		return abi.Errorf(abi.Usage, "--since must lie before --until").WithHint("a date alone means the start of that day")
	}
	return cmp.Or(sinceErr, untilErr)
}

// timeFlag gives the zero time for a flag that was left out.
func timeFlag(name, typed string) (time.Time, error) {
	if typed == "" {
		return time.Time{}, nil
	}
	t, err := when.Parse(typed, time.Now())
	if err != nil {
		return time.Time{}, abi.Errorf(abi.Usage, "--%s: %v", name, err)
	}
	return t, nil
}

// withAudit does without the config, so that a broken one cannot hide the log.
func withAudit(app *shell.App, use func(*audit.Log) error) error {
	dirs, err := app.Home()
	if err == nil {
		err = home.Make(dirs.Audit())
	}
	if err != nil {
		return err
	}
	log, err := audit.Open(dirs.Audit())
	if err != nil {
		return err
	}
	return cmp.Or(use(log), log.Close())
}

func showAudit(ctx context.Context, app *shell.App, log *audit.Log, o auditOptions) error {
	var after uint64
	if o.limit > 0 {
		page, err := log.Query(o.filter, 0, o.limit)
		if err != nil {
			return err
		}
		if page.Next != 0 {
			after = page.Next - 1
			app.Notef("Older records are left out; --limit 0 shows all.")
		}
	}
	out := auditPrinter{Writer: bufio.NewWriter(app.Stdout), json: o.json}
	for r, err := range log.Records(o.filter, after) {
		if err = cmp.Or(err, context.Cause(ctx)); err == nil {
			after, err = r.Seq, out.print(r)
		}
		if err != nil {
			return err
		}
	}
	if err := out.Flush(); err != nil || !o.follow {
		if !out.started && !o.json {
			app.Notef("There are no such records.")
		}
		return err
	}
	err := log.Follow(ctx, o.filter, after, func(r audit.Record) error { return cmp.Or(out.print(r), out.Flush()) })
	if ctx.Err() != nil {
		return nil
	}
	return err
}

type auditPrinter struct {
	*bufio.Writer
	json, started bool
}

func (p *auditPrinter) print(r audit.Record) error {
	if p.json {
		line, err := json.Marshal(r)
		if err == nil {
			_, err = p.Write(append(display.JSON(line), '\n'))
		}
		return err
	}
	if !p.started {
		p.started = true
		_, _ = fmt.Fprintf(p, auditRow+"\n", "TIME", "CALLER", "DECISION", "EFFECT", "COMMAND", "DETAIL") // an error sticks
	}
	row := fmt.Sprintf(auditRow, r.Time.Local().Format(time.DateTime), cmp.Or(r.Caller, "-"), cmp.Or(r.Decision, r.Notice, "-"),
		cmp.Or(r.Effect, "-"), strings.TrimSpace(r.Skill+" "+r.Command), auditDetail(r))
	_, err := fmt.Fprintln(p, display.Line(strings.TrimRight(row, " ")))
	return err
}

func auditDetail(r audit.Record) string {
	var parts []string
	add := func(label, value string) {
		if value != "" {
			parts = append(parts, label+value)
		}
	}
	add("", strings.TrimSpace(r.Service+" "+r.Operation))
	if r.Count > 0 {
		add("×", fmt.Sprint(r.Count))
	}
	add("to ", strings.Join(r.Recipients, " "))
	add("intent ", r.Intent)
	add("by ", r.Approver)
	add("reason: ", r.Reason)
	add("", r.Outcome)
	if r.Duration > 0 {
		add("", r.Duration.Round(10*time.Microsecond).String())
	}
	return strings.Join(parts, ", ")
}
