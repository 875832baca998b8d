package demo

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/standin/slack"
)

const slackConfig = `
[services.slack]
url = %q
owner = %q
app_token = "file:app-token"
bot_token = "file:bot-token"
user_token = "file:user-token"

[services.agent]
command = [%q, "demo", "agent"]
local_only = true

[skills.slack-draft.config.triggers.personal_mentions]
enabled = true
`

// Agent stands in for the owner's model: whatever it reads, it drafts the same reply.
func Agent(request io.Reader, answer io.Writer) error {
	if _, err := io.Copy(io.Discard, request); err != nil {
		return err
	}
	_, err := fmt.Fprintln(answer, `{"draft": "Yes, I will review it this afternoon.", "confidence": 0.8}`)
	return err
}

func startSlack(t *tour) (part, error) {
	for name, token := range map[string]string{"app-token": slack.AppToken, "bot-token": slack.BotToken, "user-token": slack.UserToken} {
		if err := home.WriteFile(filepath.Join(t.dirs().Config, name), []byte(token)); err != nil {
			return part{}, err
		}
	}
	workspace, err := slack.Start(slack.Options{})
	if err != nil {
		return part{}, err
	}
	skill := skillCommand("slack-draft")

	show := func(t *tour) {
		t.awaitService("slack")
		const question = "could you review the release notes today?"
		t.say("Alex mentions you in #general: %s", question)
		mention := workspace.Post(slack.Message{Channel: slack.General, User: slack.Alex, Text: "<@" + slack.Owner + "> " + question})

		card := awaitCard(t, workspace)
		t.say("An agent drafts a reply; the demo's always gives the same one. This card appears in your DM:")
		t.say("%s", drawCard(card))
		t.run(skill("inbox")...)

		const post = "Post as Me"
		replies := func() []slack.Message { return workspace.Replies(mention.Channel, mention.TS) }
		t.say("Replies in the thread so far: %d. You click %q.", len(replies()), post)
		t.check(workspace.Click(slack.Owner, card, post))
		t.await("the reply", func() bool { return len(replies()) > 0 })
		for _, reply := range replies() {
			t.say("Alex sees your reply: %s", reply.Text)
		}
		// This one's draft is left waiting, for the dashboard.
		workspace.Post(slack.Message{Channel: slack.General, User: slack.Alex, Text: "<@" + slack.Owner + "> can you review the migration plan as well?"})
	}
	return part{
		title:  "slack-draft",
		config: fmt.Sprintf(slackConfig, workspace.URL(), slack.Owner, t.program),
		show:   show,
		toTry:  [][]string{skill("drafts")},
		close:  workspace.Close,
	}, nil
}

func awaitCard(t *tour, workspace *slack.Server) (card slack.Message) {
	t.await("the card", func() bool {
		for _, card = range workspace.Messages(slack.OwnerDM) {
			if len(card.Buttons()) > 0 {
				return true
			}
		}
		return false
	})
	return card
}

func drawCard(card slack.Message) string {
	text := strings.TrimSpace(card.Shown()) + "\n"
	for _, button := range card.Buttons() {
		text += "[" + button.Label + "] "
	}
	return "  | " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  | ")
}
