package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/host/cli/words"
	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
)

type inspection struct {
	Name     string                  `json:"name"`
	Source   string                  `json:"source"`
	SHA256   string                  `json:"sha256"`
	Grants   map[string]policy.Level `json:"grants"`
	Chats    []policy.ID             `json:"chats,omitzero"`
	Send     policy.Mode             `json:"send"`
	SendTo   []policy.ID             `json:"sendTo,omitzero"`
	Manifest *abi.Manifest           `json:"manifest"`
}

func inspectCommand(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "inspect SKILL", Short: "Show what a skill asks for, was granted and can do", Args: cobra.ExactArgs(1),
		ValidArgsFunction: completeSkill(app),
	}
	asJSON := shell.JSONFlag(cmd)
	asSkillMD := cmd.Flags().Bool("skill-md", false, "print a SKILL.md, for agents that have a shell")
	cmd.MarkFlagsMutuallyExclusive("json", "skill-md")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		host, err := app.Host()
		if err != nil {
			return err
		}
		s, err := host.Skill(args[0])
		if err != nil {
			return err
		}
		if *asSkillMD {
			text, err := skillMarkdown(s)
			app.Printf("%s", text)
			return err
		}
		if g := s.Grant; *asJSON {
			return app.PrintJSON(inspection{s.Name, g.Source, s.Digest, g.Grants, g.Chats, g.Send, g.SendTo, s.Manifest})
		}
		app.Printf("%s", describeSkill(s, host.Config()))
		return nil
	}
	return cmd
}

func completeSkill(app *shell.App) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return completeRun(app, nil, "")
	}
}

func describeSkill(s *skill.Skill, config *policy.Config) string {
	var out strings.Builder
	section := func(title string, table sdk.Table) {
		if len(table) > 0 {
			fmt.Fprintf(&out, "\n%s:\n%s", title, words.Indent(table))
		}
	}
	head := sdk.Table{
		{"Skill:", s.Name + " " + s.Manifest.Version}, {"Summary:", s.Manifest.Summary},
		{"Source:", s.Grant.Source}, {"SHA-256:", s.Digest}, {"Send:", fmt.Sprintf("%s, at most %s", s.Grant.Send, s.Grant.SendLimit)},
	}
	if s.Grant.SendTo != nil {
		head.Add("Send to:", fmt.Sprint(s.Grant.SendTo))
	}
	if s.Grant.Chats != nil {
		head.Add("Chats:", fmt.Sprint(s.Grant.Chats))
	}
	out.WriteString(head.String())

	var services, events sdk.Table
	for _, want := range s.Manifest.Services {
		granted := abi.Effect(s.Grant.Grants[want.Service])
		if service, ok := config.Services[want.Service]; ok {
			granted = s.Grant.Granted(service)
		}
		services.Add(want.Service, "asks "+string(want.Level), "granted "+cmp.Or(string(granted), "none"), want.Reason)
	}
	for _, handler := range s.Manifest.Handlers {
		events.Add(handler.Event, string(handler.Effect), s.Grant.ScheduleOf(handler))
	}
	var settings jsonschema.Schema
	_ = json.Unmarshal(s.Manifest.Config, &settings) // loading has checked it, and there may be none
	section("Services", services)
	section("Commands", words.CommandTable(s))
	section("Events", events)
	section("Settings", settingRows(&settings, ""))
	return out.String()
}

func settingRows(schema *jsonschema.Schema, prefix string) sdk.Table {
	var rows sdk.Table
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		switch property := schema.Properties[name]; {
		case len(property.Properties) > 0:
			rows = append(rows, settingRows(property, prefix+name+".")...)
		case property.AdditionalProperties != nil && len(property.AdditionalProperties.Properties) > 0:
			rows = append(rows, settingRows(property.AdditionalProperties, prefix+name+".NAME.")...)
		default:
			rows.Add(prefix+name, words.Kind(property), words.Describe(property))
		}
	}
	return rows
}
