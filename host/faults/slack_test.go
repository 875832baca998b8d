package faults

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skillhost/skillhost/internal/standin/slack"
	"github.com/skillhost/skillhost/internal/testhost"
)

const slackConfig = `
[services.slack]
url = "%s/api"
owner = %q
app_token = "env:APP"
bot_token = "env:BOT"
user_token = "env:OWN"

[services.agent]
command = [%q, "agent", %q]
local_only = true
timeout = "2m"

[skills.slack-draft]
send_limit = "100000/m"
config = { max_drafts_per_hour = 1000, focus.enabled = false }
`

// draftEnd ends every draft, so that half of one is told from a whole one.
const draftEnd = " is noted."

// The test binary is also the agent.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "agent" {
		os.Exit(actAsAgent(os.Args[2]))
	}
	os.Exit(m.Run())
}

// actAsAgent prints whatever its model answers. It dies with a broken connection, and reports a rate limit.
func actAsAgent(model string) int {
	response, err := http.Post(model, "application/json", os.Stdin)
	if err != nil {
		_ = must(os.FindProcess(os.Getpid())).Kill()
		return 1
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		fmt.Fprintln(os.Stderr, response.Status)
		return 1
	}
	_, _ = io.Copy(os.Stdout, response.Body) // half an answer is printed as if it were whole
	return 0
}

func answerAsModel(w http.ResponseWriter, r *http.Request) {
	var brief struct {
		Context struct{ OriginalText string } `json:"slack_context"`
	}
	_ = json.NewDecoder(r.Body).Decode(&brief)
	fmt.Fprintf(w, `{"confidence":1,"draft":"%s%s"}`, textPattern.FindString(brief.Context.OriginalText), draftEnd)
}

// office is a world with a Slack workspace and an agent, each behind a spoiler.
type office struct {
	*world
	workspace  *slack.Server
	api, model *spoiler
}

func (w *world) withSlack() *office {
	retries := slices.Repeat([]time.Duration{time.Second}, 100)
	workspace := must(slack.Start(slack.Options{AckTimeout: time.Second, RetryDelays: retries}))
	w.t.Cleanup(workspace.Close)
	model := httptest.NewServer(http.HandlerFunc(answerAsModel))
	w.t.Cleanup(model.Close)
	o := &office{w, workspace, newSpoiler(w.t, strings.TrimSuffix(workspace.URL(), "/api")), newSpoiler(w.t, model.URL)}
	w.Env = append(w.Env, "APP="+slack.AppToken, "BOT="+slack.BotToken, "OWN="+slack.UserToken)
	w.extend(fmt.Sprintf(slackConfig, o.api.URL, slack.Owner, must(os.Executable()), o.model.URL), o.replies)
	return o
}

func (o *office) open() *office {
	o.Run("run", "slack-draft", "inbox").Expect(0)
	o.world.open().daemon.AwaitConnected("slack")
	return o
}

// replies returns what the app has written where others see it.
func (o *office) replies() (texts []string) {
	for _, m := range o.workspace.Messages(slack.General) {
		if m.User != slack.Alex {
			texts = append(texts, m.Text)
		}
	}
	return texts
}

func (o *office) mention(*rand.Rand) { o.mentionWith(o.newText("mention", mentioned)) }

func (o *office) mentionWith(text string) {
	o.workspace.Post(slack.Message{Channel: slack.General, User: slack.Alex, Text: "<@UBOT> can you check " + text})
}

// draftOn returns a card's text from the start of its draft.
func draftOn(card slack.Message) string {
	shown := card.Shown()
	return shown[max(strings.Index(shown, draftEnd)-len("mention-000000"), 0):]
}

// clickCard presses a card's Post button twice, as an impatient owner does.
func (o *office) clickCard(random *rand.Rand) {
	const post = "Post as Me"
	cards := slices.DeleteFunc(o.workspace.Messages(slack.OwnerDM), func(card slack.Message) bool {
		return o.is(draftOn(card), ignored) || !slices.ContainsFunc(card.Buttons(), func(b slack.Button) bool { return b.Label == post })
	})
	if len(cards) == 0 {
		return
	}
	card := cards[random.IntN(len(cards))]
	o.mark(draftOn(card), approved)
	for range 2 {
		_ = o.workspace.Click(slack.Owner, card, post) // it fails while there is no socket
	}
}

func (o *office) underLoad(trouble func()) {
	mention := func(random *rand.Rand) {
		switch {
		case o.workspace.Sockets() == 0 && random.IntN(10) > 0:
			// The catch-up reads slowly, for Slack's sake, so few are written while there is no socket.
		case random.IntN(4) == 0:
			o.mentionWith(o.newText("ignored", mentioned|ignored))
		default:
			o.mention(random)
		}
	}
	o.among([]actor{{400 * time.Millisecond, mention}, {300 * time.Millisecond, o.clickCard}, {500 * time.Millisecond, o.answerPending}}, trouble)
}

type item struct{ State, Summary, Problem string }

func (o *office) inbox() map[string]item {
	items := map[string]item{}
	for _, it := range o.Run("run", "slack-draft", "inbox", "--all", "--limit=10000", "--json").JSON[struct{ Items []item }]().Items {
		items[textPattern.FindString(it.Summary)] = it
	}
	return items
}

// awaitCards waits until each mention has had a card: a draft, or why there is none.
func (o *office) awaitCards() {
	o.t.Helper()
	var lacking []string
	defer func() {
		if len(lacking) > 0 {
			o.t.Logf("without a card: %q", lacking)
		}
	}()
	testhost.Eventually(o.t, "every mention has had its card", func() bool {
		items := o.inbox()
		lacking = nil
		for _, text := range o.textsThatAre(mentioned) {
			if it := items[text]; slices.Contains([]string{"", "new", "drafting"}, it.State) || strings.Contains(it.Problem, "could not be shown") {
				lacking = append(lacking, fmt.Sprint(text, it))
			}
		}
		return len(lacking) == 0
	})
}

// expectPromisesKept first has the owner post one more reply from its card.
func (o *office) expectPromisesKept() {
	o.t.Helper()
	o.mention(nil)
	o.awaitCards()
	before, random := len(o.replies()), seeded(100)
	testhost.Eventually(o.t, "a click posts a reply", func() bool {
		o.clickCard(random)
		return len(o.replies()) > before
	})
	for _, text := range o.replies() {
		if text != textPattern.FindString(text)+draftEnd {
			o.t.Errorf("%q went out, which is no draft of the agent's", text)
		}
	}
	o.world.expectPromisesKept()
}

func TestSlacksWebAPIMisbehaves(t *testing.T) {
	t.Parallel()
	o := newWorld(t).withSlack().open()
	o.underLoad(func() {
		o.api.inRounds(len(httpFaults), httpFaults, "chat.postMessage channel="+slack.General)
		// A card, its update, and a read for a draft.
		o.api.inRounds(len(httpFaults), httpFaults, "chat.postMessage blocks=", "chat.update", "conversations.history")
	})
	o.expectPromisesKept()
}

func TestSlacksSocketMisbehaves(t *testing.T) {
	t.Parallel()
	o := newWorld(t).withSlack().open()
	o.underLoad(func() { o.api.inRounds(len(socketFaults), socketFaults, "can you check", `"block_actions"`) })
	o.expectPromisesKept()
}

// Only the catch-up can find what is written while there is no socket.
func TestSlackMisbehavesAtReconnecting(t *testing.T) {
	t.Parallel()
	o := newWorld(t).withSlack().open()
	o.mentionWith(o.newText("ignored", mentioned|ignored))
	subjects := []string{"apps.connections.open", "search.messages", "/link", "users.conversations", "conversations.replies"}
	for round := range setting("SKILLHOST_FAULTS", len(subjects)) {
		o.killDaemon()
		o.awaitNoSocket()
		o.mention(nil)
		subject, f := pairAt(round, subjects, httpFaults)
		o.api.spoil(subject, f, sync.OnceFunc(o.serve))
		o.awaitCards()
	}
	o.expectPromisesKept()
}

func (o *office) awaitNoSocket() {
	testhost.Eventually(o.t, "Slack has no socket", func() bool { return o.workspace.Sockets() == 0 })
}

func TestTheAgentMisbehaves(t *testing.T) {
	t.Parallel()
	o := newWorld(t).withSlack().open()
	// Its time is up before a hang ends.
	o.Configure(strings.Replace(string(must(os.ReadFile(o.Dirs().ConfigFile()))), "true\ntimeout = \"2m\"", "true\ntimeout = \"2s\"", 1))
	o.underLoad(func() { o.model.inRounds(len(httpFaults), httpFaults, "slack_context") })
	o.awaitCards()
	o.configure("2m", "")
	o.expectPromisesKept()
	var problems []string
	for _, it := range o.inbox() {
		if it.State == "failed" {
			problems = append(problems, it.Problem)
		}
	}
	if len(problems) < len(httpFaults) || !strings.Contains(strings.Join(problems, " "), "gave no answer") {
		t.Errorf("the items say only this of the agent's failures: %q", problems)
	}
}
