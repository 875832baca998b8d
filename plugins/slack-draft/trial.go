package main

import (
	"fmt"

	"github.com/skillhost/skillhost/plugins/slack-draft/agent"
	"github.com/skillhost/skillhost/plugins/slack-draft/evidence"
	"github.com/skillhost/skillhost/plugins/slack-draft/triage"
	"github.com/skillhost/skillhost/sdk"
)

var trialFeatures = command(sdk.Spec{
	Name: "agent test", Summary: "Have the agent answer a made-up message", Effect: sdk.Draft, Long: true, CommandLineOnly: true,
	Description: "The agent gets your profile and nothing from Slack, and no card is shown.",
}, (*desk).tryAgent)

type trial struct {
	Draft      string  `json:"draft"`
	Confidence float64 `json:"confidence"`
}

// Text shows the draft.
func (t trial) Text() string { return fmt.Sprintf("%s\n(confidence %.2g)\n", t.Draft, t.Confidence) }

func (d *desk) tryAgent(struct{}) (trial, error) {
	profile, err := d.profile()
	if err != nil {
		return trial{}, err
	}
	m := agent.Message{User: "UCOLLEAGUE", Text: "<@UOWNER> can you confirm that you got this?", TS: "1700000000.000100", Channel: "CEXAMPLE"}
	answer, err := d.ask(agent.Brief{
		Owner: "UOWNER", Profile: profile, Evidence: []evidence.Item{},
		Priority: triage.Decision{Priority: triage.High, Reasons: []string{"direct_mention"}},
		Slack: agent.SlackContext{
			Channel: m.Channel, ThreadTS: m.TS, OriginalTS: m.TS, OriginalText: m.Text, OriginalUser: m.User, Messages: []agent.Message{m},
		},
	})
	return trial{answer.Draft, answer.Confidence}, err
}
