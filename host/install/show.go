package install

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/internal/display"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
)

func (j *job) showHead(s *skill.Skill, origin string) {
	j.app.Printf("%s", sdk.Table{
		{"Skill:", display.Line(s.Name + " " + s.Manifest.Version)}, {"Summary:", display.Line(s.Manifest.Summary)},
		{"From:", display.Line(origin)}, {"SHA-256:", s.Digest},
	})
}

func (j *job) showList(title string, items []string) {
	if len(items) > 0 {
		j.app.Printf("\n%s:\n  %s", title, strings.Join(items, "\n  "))
	}
}

func offerLines(offers []offer) (lines []string) {
	for _, o := range offers {
		lines = append(lines, o.String())
	}
	return lines
}

// commandLines has a line for each command, with the most that it may do.
func commandLines(m *abi.Manifest) (lines []string) {
	for _, cmd := range m.Commands {
		lines = append(lines, fmt.Sprintf("%s (may %s)", cmd.Name, skill.HighestEffect(&cmd)))
	}
	return lines
}

func handlerLines(m *abi.Manifest) (lines []string) {
	for _, h := range m.Handlers {
		lines = append(lines, display.Line(fmt.Sprintf("on %s (may %s)", strings.TrimSpace(h.Event+" "+h.Schedule), h.Effect)))
	}
	return lines
}

func (j *job) showSending(grant *policy.Skill) {
	sentence := map[policy.Mode]string{
		policy.ModeNever:   "Sending is off.",
		policy.ModeConfirm: "Each send needs your --yes or your approval.",
		policy.ModeAsk:     "Each send waits for your approval.",
		policy.ModeAllow:   "It sends without asking you.",
	}[grant.Send]
	if grant.SendTo != nil && grant.Send != policy.ModeNever {
		var ids []string
		for _, id := range grant.SendTo {
			ids = append(ids, string(id))
		}
		if slices.Contains(grant.SendTo, policy.Everyone) {
			ids = []string{"everyone"}
		}
		sentence += display.Line(" It may send to " + strings.Join(ids, ", ") + ".")
	}
	j.app.Printf("\n%s", sentence)
}
