package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/policy/audit"
	"github.com/skillhost/skillhost/sdk/abi"
)

func auditVerifyCommand(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{Use: "verify", Short: "Check that no record was changed or removed", Args: cobra.NoArgs}
	asJSON := shell.JSONFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		return withAudit(app, func(log *audit.Log) error {
			v, err := log.Verify()
			if err != nil {
				return err
			}
			if *asJSON {
				err = app.PrintJSON(struct {
					OK bool `json:"ok"`
					audit.Verification
				}{v.OK(), v})
			} else {
				printVerification(app, v)
			}
			if v.OK() {
				return err
			}
			return abi.Errorf(abi.Failed, "the audit log is not as it was written; %d records are intact", v.Records).
				WithHint(`find out what changed the files. New records are still kept, and "host audit prune" can later drop the damaged part`)
		})
	}
	return cmd
}

func printVerification(app *shell.App, v audit.Verification) {
	for _, note := range v.Notes {
		app.Printf("note: %s", note.Message)
	}
	for _, problem := range v.Problems {
		place := ""
		if problem.File != "" {
			place = fmt.Sprintf(" (%s, line %d)", problem.File, problem.Line)
		}
		app.Printf("problem: %s%s", problem.Message, place)
	}
	if v.Omitted > 0 {
		app.Printf("%d more findings are not listed.", v.Omitted)
	}
	if v.OK() {
		app.Printf("ok: the chain is intact, with %d records", v.Records)
	}
}

func auditPruneCommand(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "prune --before TIME", Short: "Remove old records, and keep the chain whole", Args: cobra.NoArgs,
		Example: "  host audit prune --before 90d --dry-run",
	}
	before := cmd.Flags().String("before", "", "remove records older than this `time`, such as 90d or 2027-01-01")
	dryRun := cmd.Flags().Bool("dry-run", false, "only say what would go")
	yes := cmd.Flags().BoolP("yes", "y", false, "remove them without asking")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cutoff, err := timeFlag("before", *before)
		if err != nil {
			return err
		} else if cutoff.IsZero() {
			return abi.Errorf(abi.Usage, "say how old the records must be, as in --before 90d")
		}
		return withAudit(app, func(log *audit.Log) error {
			planned, err := log.Prune(cutoff, true)
			switch {
			case err != nil:
				return err
			case planned.Records == 0:
				app.Printf("Nothing is old enough. Records go by whole files, each of up to a day.")
				return nil
			case planned.Problems > 0:
				app.Notef(`warning: these records include damage that "host audit verify" reports`)
			}
			if *dryRun {
				app.Printf("Would remove %d records, up to record %d.", planned.Records, planned.Through)
				return nil
			}
			if !*yes {
				if agreed, _ := app.Confirm(cmd.Context(), fmt.Sprintf("Remove %d records for good?", planned.Records)); !agreed {
					return abi.Errorf(abi.Refused, "%d records were not removed", planned.Records).WithHint("to remove them, add --yes")
				}
			}
			done, err := log.Prune(cutoff, false)
			if err == nil {
				app.Printf("Removed %d records, up to record %d.", done.Records, done.Through)
			}
			return err
		})
	}
	return cmd
}
