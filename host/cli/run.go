package cli

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/host/cli/words"
	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/internal/display"
	"github.com/skillhost/skillhost/sdk/abi"
)

func runCommand(app *shell.App) *cobra.Command {
	return &cobra.Command{
		Use:   "run SKILL COMMAND [ARG...] [--json] [--yes]",
		Short: "Run a skill's command",
		Long: `Run a skill's command. Results go to stdout: a table, or the skill's JSON with
--json. A send needs --yes, which approves exactly what you typed.

"host run SKILL --help" lists a skill's commands. SKILL may be a file, such as
./skill.wasm, which then runs with no grants.`,
		DisableFlagParsing: true, DisableFlagsInUseLine: true,
		ValidArgsFunction: func(_ *cobra.Command, line []string, partial string) ([]string, cobra.ShellCompDirective) {
			return completeRun(app, line, partial)
		},
		RunE: func(cmd *cobra.Command, typed []string) error {
			flags, line, err := words.SplitHostFlags(typed)
			if err != nil {
				return abi.Errorf(abi.Usage, "%v", err)
			}
			app.ConfigFile = cmp.Or(flags.Config, app.ConfigFile)
			if len(line) == 0 && flags.Help {
				return cmd.Help()
			} else if len(line) == 0 {
				return abi.Errorf(abi.Usage, "name a skill and a command").WithHint(`"host list" shows the skills`)
			}
			request := skill.Request{Skill: line[0], Yes: flags.Yes, Text: !flags.JSON}
			if served, err := app.RunLine(cmd.Context(), request, typed); served || err != nil {
				return err
			}
			return run(cmd.Context(), app, flags, line[0], line[1:])
		},
	}
}

func run(ctx context.Context, app *shell.App, flags words.HostFlags, name string, line []string) error {
	host, err := app.Host()
	if err != nil {
		return err
	}
	s, err := host.Describe(name)
	if skill.IsPath(name) {
		s, err = host.Try(ctx, name)
	} else if abi.Is(err, abi.Refused) {
		return host.Invoke(ctx, skill.Request{Skill: name, Caller: app.Caller()}).Err() // which records the refusal
	}
	if err != nil {
		return err
	}
	request := skill.Request{Skill: s.Name, Yes: flags.Yes, Text: !flags.JSON}
	if skill.IsPath(name) {
		asTyped := *s // for help and errors
		asTyped.Name, s = name, &asTyped
	}
	if _, err := s.Command("help"); err != nil && len(line) > 0 && line[0] == "help" {
		flags.Help, line = true, line[1:]
	}
	if len(line) == 0 {
		app.Printf("%s", words.SkillHelp(s))
		return nil
	}
	cmd, line, err := words.FindCommand(s, line)
	if err != nil {
		return err
	}
	schema, err := s.Input(cmd)
	if err != nil {
		return err
	}
	if flags.Help {
		app.Printf("%s", words.CommandHelp(s, cmd, schema))
		return nil
	}
	args, err := words.Parse(cmd, schema, line, flags, app.Input(ctx), app.Piped())
	if ctx.Err() != nil {
		return context.Cause(ctx) // what was read may be half a message
	} else if err != nil {
		return abi.Errorf(abi.Usage, "%v", err).WithHint("usage: host run %s %s; --help says more", s.Name, words.Usage(cmd, schema))
	}
	request.Command, request.Args = cmd.Name, args
	return app.Run(ctx, request)
}

func completeRun(app *shell.App, line []string, partial string) ([]string, cobra.ShellCompDirective) {
	flags, line, _ := words.SplitHostFlags(line) // half a line may not parse yet
	app.ConfigFile = cmp.Or(flags.Config, app.ConfigFile)
	host, err := app.Host()
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	if len(line) == 0 {
		return slices.Sorted(maps.Keys(host.Config().Skills)), cobra.ShellCompDirectiveNoFileComp
	}
	s, err := host.Describe(line[0])
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	options := words.Complete(s, line[1:], partial)
	for i := range options {
		options[i] = display.Text(options[i])
	}
	if len(options) == 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return options, cobra.ShellCompDirectiveNoFileComp
}
