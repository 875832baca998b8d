package slack_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	service "github.com/skillhost/skillhost/hostfns/slack"
	standin "github.com/skillhost/skillhost/internal/standin/slack"
	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/sdk/slack"
)

var must, startSlack, alexSays = service.Must, service.StartSlack, service.AlexSays

// desk is the real binary with the courier skill, and a question in #general to answer.
type desk struct {
	*testhost.Host
	t        *testing.T
	slack    *standin.Server
	question standin.Message
}

const standingRule = `send = "allow"` + "\n" + `send_to = ["*"]`

func newDesk(t *testing.T, grant string) *desk {
	t.Parallel()
	server := startSlack(t, standin.Options{TriggerLifetime: time.Minute})
	h := testhost.New(t, fmt.Sprintf(`
[services.slack]
url = %q
owner = "UOWNER"
app_token = "env:APP"
bot_token = "env:BOT"
user_token = "env:USER_TOKEN"
[skills.slack-draft]
enabled = false
%s
grants = { slack = "send" }
timeout = "5m"
%s
`, server.URL(), testhost.Build(t, "testdata/courier").Block("courier"), grant))
	h.Env = []string{"APP=" + standin.AppToken, "BOT=" + standin.BotToken, "USER_TOKEN=" + standin.UserToken}
	return &desk{h, t, server, server.Seed(alexSays(standin.General, "When does it ship?"))}
}

func (d *desk) serve() *testhost.Daemon {
	daemon := d.Serve()
	daemon.AwaitConnected("slack")
	return daemon
}

func (d *desk) request(command, op string, body any, flags ...string) testhost.Result {
	data, err := json.Marshal(body)
	must(d.t, err)
	return d.Run(append([]string{"run", "courier", command, op, string(data)}, flags...)...)
}

func (d *desk) draft(text string) slack.Card {
	return slack.Card{Key: "k", Channel: standin.General, ThreadTS: d.question.TS, Text: text, Sources: "the release plan"}
}

// show parks a reply, and returns its card.
func (d *desk) show(text string) standin.Message {
	d.t.Helper()
	d.request("send", slack.OpShowCard, d.draft(text), "--yes").Expect(4)
	all := d.slack.Messages(standin.OwnerDM)
	return all[len(all)-1]
}

// await returns the message in the owner's DM that shows all of texts.
func (d *desk) await(texts ...string) (found standin.Message) {
	d.t.Helper()
	testhost.Eventually(d.t, fmt.Sprintf("the owner sees %.60q", texts), func() bool {
	messages:
		for _, found = range d.slack.Messages(standin.OwnerDM) {
			for _, text := range texts {
				if !strings.Contains(found.Shown(), text) {
					continue messages
				}
			}
			return true
		}
		return false
	})
	return found
}

// click returns once the host has acknowledged the click.
func (d *desk) click(user string, card standin.Message, label string) {
	d.t.Helper()
	must(d.t, d.slack.Click(user, card, label))
	testhost.Eventually(d.t, "the click is acknowledged", func() bool { return d.slack.Unacked() == 0 })
}

func (d *desk) editor(card standin.Message) (modal standin.Modal) {
	d.t.Helper()
	d.click(standin.Owner, card, "Edit")
	testhost.Eventually(d.t, "the editor opens", func() (open bool) {
		modal, open = d.slack.Modal(standin.Owner)
		return open
	})
	return modal
}

// wantReplies checks what others can see, as "USER: text".
func (d *desk) wantReplies(want ...string) {
	d.t.Helper()
	var got []string
	for _, m := range d.slack.Replies(standin.General, d.question.TS) {
		got = append(got, m.User+": "+m.Shown())
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		d.t.Errorf("the thread has %.200q, want %.200q", got, want)
	}
}
