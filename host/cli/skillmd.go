package cli

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/skillhost/skillhost/host/cli/words"
	"github.com/skillhost/skillhost/host/mcp"
	"github.com/skillhost/skillhost/host/skill"
)

const shellRules = mcp.SharedRules + "- Prefer `--draft` where a command has it: the user then sends the message themselves.\n" +
	"- Pass `--yes` only when the user asked for that very message to that recipient. Without it a send is refused, and shows what would have gone out.\n" +
	"- Never run `host approve` or edit `skills.toml`. Those are the user's decisions.\n" +
	"- Add `--json` for a result to parse. Put text in single quotes, so that the shell leaves it alone.\n"

const exitStatuses = `| Exit status | Meaning |
|---|---|
| 0 | done |
| 1 | failed |
| 2 | bad arguments or config |
| 3 | refused by policy; do not look for a way round |
| 4 | not sent yet; tell the user that it waits for their approval |
| 5 | the service is not running |
| 6 | it may have been sent; do not send it again |
`

// skillMarkdown writes the SKILL.md that teaches an agent with a shell to use a skill.
func skillMarkdown(s *skill.Skill) (string, error) {
	var out strings.Builder
	description, _ := json.Marshal(s.Manifest.Summary) // JSON is YAML, and keeps the text on its line
	fmt.Fprintf(&out, "---\nname: %s\ndescription: %s\n---\n\n# %[1]s\n\n", s.Name, description)
	fmt.Fprintf(&out, "## Rules\n\n%s\n%s\n## Commands\n", shellRules, exitStatuses)
	if s.Manifest.Description != "" {
		fmt.Fprintf(&out, "\n%s", codeBlock(s.Manifest.Description))
	}
	for i := range s.Manifest.Commands {
		cmd := &s.Manifest.Commands[i]
		schema, err := s.Input(cmd)
		if err != nil {
			return "", err
		}
		help := fmt.Sprintf("host run %s %s\n\n%s\n%s", s.Name, words.Usage(cmd, schema),
			strings.TrimSpace(cmd.Summary+"\n"+cmd.Description), words.Indent(words.FlagTable(cmd, schema)))
		fmt.Fprintf(&out, "\n### %s (%s)\n\n%s", cmd.Name, cmd.Effect, codeBlock(help))
	}
	return out.String(), nil
}

// codeBlock indents a skill's own words, so that they cannot pose as a heading or a rule.
func codeBlock(text string) string {
	var out strings.Builder
	for line := range strings.Lines(strings.TrimSpace(text)) {
		out.WriteString(strings.TrimRight("    "+line, " \n") + "\n")
	}
	return out.String()
}
