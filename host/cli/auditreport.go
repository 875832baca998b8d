package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/host/cli/words"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/usage"
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
)

func auditReportCommand(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "report [SKILL]", Short: "Set each skill's grant beside its use, and offer a smaller one",
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: completeSkill(app),
	}
	asJSON := shell.JSONFlag(cmd)
	typedSince := cmd.Flags().String("since", "", "count records from this `time` on (default all)")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		since, err := timeFlag("since", *typedSince)
		if err != nil {
			return err
		}
		host, err := app.Host()
		if err != nil {
			return err
		}
		log, err := host.Gateway.Audit()
		if err != nil {
			return err
		}
		config := host.Config()
		skills, err := usage.Report(log, config, since)
		if err != nil {
			return err
		}
		if len(args) > 0 {
			wanted, err := host.Skill(args[0])
			if err != nil {
				return err
			}
			skills = slices.DeleteFunc(skills, func(s usage.Skill) bool { return s.Name != wanted.Name })
		}
		if *asJSON {
			return app.PrintJSON(skills)
		}
		var blocks []string
		for _, s := range skills {
			blocks = append(blocks, describeUsage(s, config.Skills[s.Name]))
		}
		app.Printf("%s", strings.Join(blocks, "\n"))
		return nil
	}
	return cmd
}

func describeUsage(s usage.Skill, grant *policy.Skill) string {
	text := s.Name + ": not used\n"
	if !s.LastUsed.IsZero() {
		text = fmt.Sprintf("%s: calls run %d, refused %d, last used %s\n",
			s.Name, s.Calls, s.RefusedCalls, s.LastUsed.Local().Format(time.DateTime))
	}
	if len(s.Services) > 0 {
		table := sdk.Table{{"SERVICE", "GRANTED", "USED", "REFUSED"}}
		for _, service := range s.Services {
			table.Add(service.Name, string(service.Granted), byEffect(service.Requests), byEffect(service.Refused))
		}
		text += words.Indent(table)
	}
	if offer := s.Offer(grant); offer != "" {
		text += fmt.Sprintf("  A smaller grant would have done. To take it, put this under [skills.%s] in skills.toml:\n    %s\n", s.Name, offer)
	}
	return text
}

func byEffect(counts map[abi.Effect]int) string {
	var parts []string
	for _, effect := range []abi.Effect{abi.Read, abi.Draft, abi.Send, abi.Never} {
		if counts[effect] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[effect], effect))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "-")
}
