package words

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
)

// SkillHelp lists a skill's commands.
func SkillHelp(s *skill.Skill) string {
	return fmt.Sprintf("%s: %s\n\nUsage:\n  host run %[1]s COMMAND [ARG...] [--json] [--yes]\n\nCommands:\n%[3]s\nFor more, run \"host run %[1]s COMMAND --help\".\n",
		s.Name, strings.TrimSpace(s.Manifest.Summary+"\n\n"+s.Manifest.Description), Indent(CommandTable(s)))
}

// CommandTable has a row for each command: its name, effect and summary.
func CommandTable(s *skill.Skill) sdk.Table {
	var table sdk.Table
	for _, cmd := range s.Manifest.Commands {
		table.Add(strings.Join(append([]string{cmd.Name}, cmd.Aliases...), ", "), string(cmd.Effect), cmd.Summary)
	}
	return table
}

// Usage is a command's name with its positionals.
func Usage(cmd *abi.Command, schema *skill.Schema) string {
	usage := cmd.Name
	for _, p := range cmd.Params {
		name := strings.ToUpper(p.Name)
		if p.Rest {
			name += "..."
		}
		switch required := slices.Contains(schema.Required, p.Name); {
		case p.Positional && required:
			usage += " " + name
		case p.Positional:
			usage += " [" + name + "]"
		case required:
			usage += " " + Flag(p.Name) + "=" + name
		}
	}
	return usage
}

// CommandHelp describes one command and its arguments.
func CommandHelp(s *skill.Skill, cmd *abi.Command, schema *skill.Schema) string {
	table := FlagTable(cmd, schema)
	table.Add("--json", "print the result as JSON")
	if cmd.Confirm || skill.HighestEffect(cmd) == abi.Send {
		table.Add("--yes, -y", "approve exactly what you typed")
	}
	table.Add("--args JSON", "give arguments as one JSON object")
	return fmt.Sprintf("%s\n\nUsage:\n  host run %s %s [flags]\n\nEffect: %s\n\nFlags:\n%s",
		strings.TrimSpace(cmd.Summary+"\n\n"+cmd.Description), s.Name, Usage(cmd, schema), cmd.Effect, Indent(table))
}

// FlagTable has a row for each parameter: its flags and what it means.
func FlagTable(cmd *abi.Command, schema *skill.Schema) sdk.Table {
	var table sdk.Table
	for _, p := range cmd.Params {
		property := cmp.Or(schema.Properties[p.Name], new(jsonschema.Schema))
		flags := Flag(p.Name)
		for _, alias := range p.Aliases {
			flags += ", " + Flag(alias)
		}
		var notes []string
		switch kind := Kind(property); kind {
		case "boolean":
		case "array":
			flags, notes = flags+" "+Kind(property.Items), append(notes, "repeat it for several")
		default:
			flags += " " + kind
		}
		if p.Stdin {
			notes = append(notes, `"-" reads standard input`)
		}
		if p.Effect != "" {
			notes = append(notes, "makes this a "+string(p.Effect))
		}
		table.Add(flags, Describe(property, notes...))
	}
	return table
}

// Describe words a property's description with its choices and default.
func Describe(property *jsonschema.Schema, notes ...string) string {
	if len(property.Enum) > 0 {
		notes = append(notes, "one of "+strings.Trim(fmt.Sprint(property.Enum), "[]"))
	}
	if property.Default != nil {
		notes = append(notes, "default "+string(property.Default))
	}
	if len(notes) == 0 {
		return property.Description
	}
	return fmt.Sprintf("%s (%s)", property.Description, strings.Join(notes, "; "))
}

// Indent renders a table under a heading.
func Indent(table sdk.Table) string {
	var out strings.Builder
	for line := range strings.Lines(table.String()) {
		out.WriteString("  " + line)
	}
	return out.String()
}

// Complete lists what can follow line, each with its description after a tab.
func Complete(s *skill.Skill, line []string, partial string) []string {
	var options []string
	if strings.HasPrefix(partial, "-") && len(line) > 0 {
		if cmd, _, err := FindCommand(s, line); err == nil {
			for _, p := range cmd.Params {
				options = append(options, Flag(p.Name))
			}
		}
		return append(options, "--json", "--yes", "--help")
	}
	for _, cmd := range s.Manifest.Commands {
		if name := strings.Fields(cmd.Name); len(name) > len(line) && slices.Equal(name[:len(line)], line) {
			options = append(options, name[len(line)]+"\t"+strings.Join(strings.Fields(cmd.Summary), " "))
		}
	}
	return options
}
