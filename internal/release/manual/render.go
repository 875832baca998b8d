package manual

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/skillhost/skillhost/host/cli"
)

// ReferenceFile is where [Reference] belongs in the checkout.
const ReferenceFile = "docs/reference.md"

const skillFlags = "Every skill command also takes --json, --yes and --args JSON."

// Reference renders all pages as one Markdown file.
func Reference(pages []Page) []byte {
	out := []byte("# Command reference\n\n`scripts/reference` generates this page from the commands themselves.\n\n")
	for _, page := range pages {
		out = fmt.Appendf(out, "- [%s](#%[1]s): %s\n", cmp.Or(page.Skill, "host"), page.Summary)
	}
	for _, page := range pages {
		if page.Skill != "" {
			out = fmt.Appendf(out, "\n## %s\n\n%s\n", page.Skill, skillFlags)
		}
		for _, e := range page.Entries {
			heading := "###"
			if e.Name == "host" {
				heading = "##"
			}
			// Help is plain text, which Markdown would take for markup.
			help := e.Usage + "\n\n" + e.Text + titled("Examples:", e.Example) + titled("Flags:", e.Flags)
			out = fmt.Appendf(out, "\n%s %s\n\n```text\n%s\n```\n", heading, e.Name, help)
		}
	}
	return out
}

func titled(title, text string) string {
	if text == "" {
		return ""
	}
	return "\n\n" + title + "\n" + strings.TrimRight(text, "\n")
}

// Name is the page's name for man.
func (p Page) Name() string { return strings.TrimSuffix(cli.PackagedName+"-"+p.Skill, "-") }

// Roff renders the page for section 1 of the manual. It refers to the others.
func (p Page) Roff(version string, all []Page) []byte {
	out := fmt.Appendf(nil, ".TH %s 1 \"\" \"skillhost %s\"\n.SH NAME\n%s \\- %s\n.SH DESCRIPTION\n%s\n",
		strings.ToUpper(p.Name()), version, p.Name(), escape(p.Summary),
		escape("The command is skillhost, and also host where no other program has that name. "+skillFlags))
	out = append(out, ".SH COMMANDS\n"...)
	for _, e := range p.Entries {
		out = fmt.Appendf(out, ".SS %s\n.PP\n\\fB%s\\fR\n", escape(e.Name), escape(e.Usage))
		for paragraph := range strings.SplitSeq(e.Text, "\n\n") {
			out = fmt.Appendf(out, ".PP\n%s\n", escape(paragraph))
		}
		if e.Example != "" {
			out = fmt.Appendf(out, ".PP\n.EX\n%s\n.EE\n", escape(e.Example))
		}
		for line := range strings.Lines(e.Flags) {
			flag, meaning, _ := strings.Cut(strings.TrimSpace(line), "  ")
			out = fmt.Appendf(out, ".TP\n\\fB%s\\fR\n%s\n", escape(flag), escape(strings.TrimSpace(meaning)))
		}
	}
	out = append(out, ".SH SEE ALSO\n"...)
	for _, other := range all {
		if other.Skill != p.Skill {
			out = fmt.Appendf(out, ".BR %s (1)\n", other.Name())
		}
	}
	return out
}

// escape keeps text from acting as roff, and its hyphens and quotes fit to paste.
func escape(text string) string {
	text = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, `"`, `\(dq`, "~", `\(ti`, "`", `\(ga`).Replace(text)
	return strings.ReplaceAll("\n"+text, "\n.", "\n\\&.")[1:]
}
