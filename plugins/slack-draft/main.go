// Command slack-draft is the skill that drafts Slack replies in private. It
// decides what deserves a draft and what the agent reads. The host builds the
// card and posts only on the owner's click.
package main

import (
	"github.com/segmentio/encoding/json"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/slack"
	"github.com/skillhost/skillhost/sdk/store"
)

// The names of services in skills.toml.
const (
	slackService = "slack"
	docsService  = "docs"
)

var skill = sdk.New(sdk.Info{
	Name:    "slack-draft",
	Version: "1.0.0",
	Summary: "Private drafts of Slack replies that only you can post",
	Description: "While the daemon runs, a mention becomes a card in your DM with a reply that your agent drafted. " +
		"Nothing is posted until you approve that very text.",
	Services: []sdk.Want{
		{Service: slackService, Level: sdk.Send, Reason: "read threads, show you cards, and post the replies that you approve"},
		{Service: "command:*", Level: sdk.Draft, Reason: "run your drafting agent"},
		{Service: "mcp:*", Level: sdk.Read, Reason: "ask Anchor and your other tools for context"},
		{Service: docsService, Level: sdk.Read, Reason: "index the folders of documents that you name"},
	},
	Migrations: migrations,
},
	sdk.Config[config](), sdk.DecodeWith(json.Unmarshal),
	triggerFeatures, requestFeatures, draftFeatures, answerFeatures, nameFeatures, digestFeatures, upkeepFeatures,
	inboxFeatures, snoozeFeatures, watchFeatures, profileFeatures, docsFeatures, trialFeatures,
)

func main() { skill.Main() }

// desk is what one command or event works with.
type desk struct {
	call   *sdk.Call
	db     store.DB
	slack  slack.Client
	config config
	// inTurn is set for the draft of a mention, which shares the agent with others.
	inTurn *job
}

func open(c *sdk.Call) (*desk, error) {
	d := &desk{call: c, db: store.Use(c), slack: slack.Use(c, slackService)}
	return d, c.Config(&d.config)
}

func command[A, R any](spec sdk.Spec, run func(*desk, A) (R, error)) sdk.Feature {
	return sdk.Command(spec, func(c *sdk.Call, args A) (result R, err error) {
		d, err := open(c)
		if err != nil {
			return result, err
		}
		return run(d, args)
	})
}

func on[T any](event sdk.EventType[T], how sdk.Handling, run func(*desk, sdk.Event[T]) error) sdk.Feature {
	return sdk.On(event, how, func(c *sdk.Call, e sdk.Event[T]) error {
		d, err := open(c)
		if err != nil {
			return err
		}
		return run(d, e)
	})
}
