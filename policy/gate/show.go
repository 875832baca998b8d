package gate

import (
	"fmt"
	"strings"

	"github.com/skillhost/skillhost/internal/display"
)

const timeLayout = "Mon 2 Jan 2006 15:04:05 MST"

// Facts lists everything about the intent except its text, with control and
// direction characters made visible. Every place that shows an intent uses it.
func (i *Intent) Facts() []Detail {
	var facts []Detail
	add := func(label, value string) {
		facts = append(facts, Detail{display.Line(label), display.Line(value)})
	}
	add("Action", i.Action)
	add("From", fmt.Sprintf("%s %s, called by %s", i.Skill, i.Command, i.Caller))
	if !i.Local {
		add("Through", i.Service)
	}
	for _, r := range i.Recipients {
		add("To", strings.TrimSpace(fmt.Sprintf("%s (%s)", r.Name, strings.Join(r.IDs(), ", "))))
	}
	if !i.NotBefore.IsZero() {
		add("At", i.NotBefore.Local().Format(timeLayout))
	}
	for _, d := range i.Details {
		add(d.Label, d.Value)
	}
	for _, f := range i.Files {
		add("File", fmt.Sprintf("%s (%s, %d bytes)", f.Name, f.Type, f.Size))
	}
	if i.Problem != "" {
		add("Note", i.Problem)
	}
	return facts
}

// Show renders the whole intent as plain text. Each line of the message is
// marked, so that none can pass for one of the host's.
func (i *Intent) Show() string {
	var out strings.Builder
	for _, fact := range i.Facts() {
		fmt.Fprintf(&out, "%-8s %s\n", fact.Label+":", fact.Value)
	}
	if i.Text != "" {
		out.WriteString("Text:\n")
		for line := range strings.SplitSeq(display.Text(i.Text), "\n") {
			out.WriteString("  | " + line + "\n")
		}
	}
	return out.String()
}
