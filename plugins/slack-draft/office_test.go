package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/ncruces/go-sqlite3"

	"github.com/skillhost/skillhost/hostfns/store"
	standin "github.com/skillhost/skillhost/internal/standin/slack"
	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/plugins/slack-draft/agent"
)

// The test binary is also the agent and the tool server that the host starts.
func TestMain(m *testing.M) {
	switch {
	case len(os.Args) == 3 && os.Args[1] == "agent":
		actAsAgent(os.Args[2])
	case len(os.Args) == 2 && os.Args[1] == "tools":
		serveTools()
	default:
		os.Exit(m.Run())
	}
}

// actAsAgent keeps its input in dir. It waits while a file "hold" is there, and
// prints the file "answer" if there is one.
func actAsAgent(dir string) {
	input, _ := io.ReadAll(os.Stdin)
	earlier, _ := filepath.Glob(filepath.Join(dir, "*.json"))
	name := filepath.Join(dir, fmt.Sprint(time.Now().UnixNano()))
	_ = os.WriteFile(name, input, 0o600)
	_ = os.Rename(name, name+".json")
	for {
		if _, err := os.Stat(filepath.Join(dir, "hold")); err != nil {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	answer, err := os.ReadFile(filepath.Join(dir, "answer"))
	if err != nil {
		answer = fmt.Appendf(nil, `{"draft":"Draft number %d.","confidence":0.8,"assumptions":["a guess"],"sources":["the thread"],"needs_human_review":true}`, len(earlier)+1)
	}
	_, _ = os.Stdout.Write(answer)
}

func addTool[In any](server *mcp.Server, name string, answer func(In) string) {
	mcp.AddTool(server, &mcp.Tool{Name: name}, func(_ context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: answer(in)}}}, nil, nil
	})
}

func serveTools() {
	type anchor struct {
		Task       string `json:"task"`
		MaxResults int    `json:"maxResults"`
	}
	type query struct {
		Query string `json:"query"`
	}
	type scoped struct {
		Text    string `json:"text"`
		Project string `json:"project"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "tools"}, nil)
	addTool(server, anchorTool, func(in anchor) string { return fmt.Sprintf("PR 12 by dev@example.com, best of %d", in.MaxResults) })
	addTool(server, "wiki_search", func(in query) string { return "wiki page on " + in.Query })
	addTool(server, "file_ticket", func(query) string { return "a ticket was filed" })
	addTool(server, "find_issues", func(in scoped) string { return "issues of " + in.Project })
	_ = server.Run(context.Background(), &mcp.StdioTransport{})
}

// office is the built host, a workspace and an agent.
type office struct {
	*testhost.Host
	t      *testing.T
	slack  *standin.Server
	daemon *testhost.Daemon
	agent  string
}

const (
	settings = "[skills.slack-draft.config]\n"
	roomy    = settings + "focus.enabled = false\n"
	personal = "triggers.personal_mentions.enabled = true\n"
)

// furnish sets up an office with no daemon. SELF in config is the test binary.
func furnish(t *testing.T, config string) *office {
	t.Helper()
	workspace, err := standin.Start(standin.Options{TriggerLifetime: testhost.Patience, AckTimeout: testhost.Patience})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(workspace.Close)
	o := &office{Host: testhost.New(t, ""), t: t, slack: workspace, agent: t.TempDir()}
	o.Env = []string{"APP=" + standin.AppToken, "BOT=" + standin.BotToken, "OWN=" + standin.UserToken}
	o.configure(config)
	return o
}

func (o *office) configure(config string) {
	self, _ := os.Executable()
	o.Configure(strings.ReplaceAll(fmt.Sprintf(`
[services.slack]
url = %q
owner = %q
app_token = "env:APP"
bot_token = "env:BOT"
user_token = "env:OWN"

[services.agent]
command = [SELF, "agent", %q]
local_only = true

%s`, o.slack.URL(), standin.Owner, o.agent, config), "SELF", fmt.Sprintf("%q", self)))
}

// staffed sets up an office whose daemon listens.
func staffed(t *testing.T, config string) *office {
	t.Helper()
	o := furnish(t, config)
	o.start()
	return o
}

func (o *office) start() {
	o.daemon = o.Serve()
	o.await("the socket is open", func() bool { return o.slack.Sockets() > 0 })
	o.daemon.AwaitConnected("slack")
}

func (o *office) await(what string, holds func() bool) {
	o.t.Helper()
	testhost.Eventually(o.t, what, holds)
}

func (o *office) run(args ...string) testhost.Result {
	o.t.Helper()
	return o.Run(append([]string{"run", "slack-draft"}, args...)...)
}

// say writes as a colleague in the public channel.
func (o *office) say(text string) standin.Message {
	return o.slack.Post(standin.Message{Channel: standin.General, User: standin.Alex, Text: text})
}

func (o *office) reply(parent standin.Message, text string) standin.Message {
	return o.slack.Post(standin.Message{Channel: parent.Channel, ThreadTS: parent.TS, User: standin.Alex, Text: text})
}

func (o *office) seed(channel, text string) standin.Message {
	return o.slack.Seed(standin.Message{Channel: channel, User: standin.Alex, Text: text})
}

// cards returns the cards for m, oldest first.
func (o *office) cards(m standin.Message) []standin.Message {
	return slices.DeleteFunc(o.slack.Messages(standin.OwnerDM), func(card standin.Message) bool {
		return !strings.HasPrefix(card.Text, "Draft reply") || !strings.Contains(string(card.Blocks), "/p"+strings.ReplaceAll(m.TS, ".", ""))
	})
}

// card waits until m's newest card shows the text.
func (o *office) card(m standin.Message, text string) (card standin.Message) {
	o.t.Helper()
	o.await(fmt.Sprintf("the card for %q shows %q", m.Text, text), func() bool {
		if cards := o.cards(m); len(cards) > 0 {
			card = cards[len(cards)-1]
		}
		return card.TS != "" && strings.Contains(card.Shown(), text)
	})
	return card
}

// told waits until the bot has written the text to the owner.
func (o *office) told(text string) (note string) {
	o.t.Helper()
	o.await("the owner is told "+text, func() bool {
		return slices.ContainsFunc(o.slack.Messages(standin.OwnerDM), func(m standin.Message) bool {
			note = m.Text + "\n" + m.Shown()
			return m.User == standin.Bot && strings.Contains(note, text)
		})
	})
	return note
}

func (o *office) click(card standin.Message, label string) {
	o.t.Helper()
	o.must(o.slack.Click(standin.Owner, card, label))
}

func (o *office) edit(card standin.Message, wording string) {
	o.t.Helper()
	o.click(card, "Edit")
	var modal standin.Modal
	o.await("the editor opens", func() (open bool) { modal, open = o.slack.Modal(standin.Owner); return open })
	o.must(o.slack.Submit(standin.Owner, modal, wording))
}

func (o *office) must(err error) {
	o.t.Helper()
	if err != nil {
		o.t.Fatal(err)
	}
}

func (o *office) inbox(args ...string) []entry {
	o.t.Helper()
	return o.run(append([]string{"inbox", "--json"}, args...)...).JSON[listing]().Items
}

// item waits until m's item is in a state.
func (o *office) item(m standin.Message, state string) (found entry) {
	o.t.Helper()
	o.await(fmt.Sprintf("%q is %s", m.Text, state), func() bool {
		return slices.ContainsFunc(o.inbox("--all", "--limit=500"), func(e entry) bool { found = e; return e.TS == m.TS && e.State == state })
	})
	return found
}

// settle waits until all earlier messages have been judged, by sending one that
// is filed and ignored, and returns the other items.
func (o *office) settle() []entry {
	o.t.Helper()
	const marker = "<@UBOT> nvm"
	o.item(o.say(marker), stateDismissed)
	return slices.DeleteFunc(o.inbox("--all"), func(e entry) bool { return e.Summary == marker })
}

// alter changes the skill's store, to stand for time that has passed.
func (o *office) alter(sql string) {
	db, err := sqlite3.Open(filepath.Join(o.Dirs().Skill("slack-draft"), store.FileName))
	o.must(err)
	o.must(errors.Join(db.Exec(sql), db.Close()))
}

func (o *office) instruct(file, content string) {
	o.must(os.WriteFile(filepath.Join(o.agent, file), []byte(content), 0o600))
}

func (o *office) release() { o.must(os.Remove(filepath.Join(o.agent, "hold"))) }

// inputs returns what the agent has read, oldest first.
func (o *office) inputs() (inputs []string) {
	names, _ := filepath.Glob(filepath.Join(o.agent, "*.json"))
	for _, name := range names {
		input, err := os.ReadFile(name)
		o.must(err)
		inputs = append(inputs, string(input))
	}
	return inputs
}

// brief drafts for m at the command line, and returns what the agent read.
func (o *office) brief(m standin.Message) (request agent.Request, raw string) {
	o.t.Helper()
	o.run("inbox", "draft", standin.Permalink(m)).Expect(0)
	inputs := o.inputs()
	raw = inputs[len(inputs)-1]
	o.must(json.Unmarshal([]byte(raw), &request))
	return request, raw
}

func contains(t *testing.T, what, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%s lacks %q:\n%.4000s", what, want, text)
		}
	}
}

func lacks(t *testing.T, what, text string, unwanted ...string) {
	t.Helper()
	for _, word := range unwanted {
		if strings.Contains(text, word) {
			t.Errorf("%s has %q:\n%.4000s", what, word, text)
		}
	}
}
