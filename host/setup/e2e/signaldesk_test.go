package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/skillhost/skillhost/internal/standin/slack"
	"github.com/skillhost/skillhost/internal/testhost"
)

const oldEnv = "SLACK_APP_TOKEN=" + slack.AppToken + "\nSLACK_CLIENT_ID=" + slack.ClientID + "\nSLACK_CLIENT_SECRET=" + slack.ClientSecret +
	"\n# SLACK_BOT_TOKEN=xoxb-your-bot-token\nSIGNALD_DB_PATH=.signald.sqlite\nOTHER_KEY=hidden\n"

// oldDesk lays out files that SignalDesk 1.2.0 wrote for made-up input, each as save spells it.
func oldDesk(t *testing.T, workspace *slack.Server, save func(string) string) *testhost.Host {
	t.Helper()
	h := testhost.New(t, fmt.Sprintf("[services.slack]\nurl = %q\n", workspace.URL()))
	h.WriteFile("desk/assistant.config.yaml", save(fixture(t, h, "signaldesk/assistant.config.yaml")))
	h.WriteFile(".config/signald/slack-installation.json", save(fixture(t, h, "signaldesk/slack-installation.json")))
	h.WriteFile("desk/.env", save(oldEnv))
	h.WriteFile("desk/runbooks/rollback.md", "# Rollback\nPull the blue lever.")
	must(t, os.Chmod(h.WriteFile("desk/agent.sh", "#!/bin/sh\ncat > \"$HOME/asked\"; echo '"+agentAnswer+"'"), 0o700))
	return h
}

func asWritten(text string) string { return text }

func TestImportSignalDesk(t *testing.T) {
	workspace := startSlack(t)
	// The tokens have only the scopes that SignalDesk asked for.
	workspace.AddToken(slack.BotToken, slack.Bot, "app_mentions:read", "commands", "chat:write", "users:read", "channels:history", "reactions:write", "im:write")
	workspace.AddToken(slack.UserToken, slack.Owner, "channels:history", "groups:history", "im:history", "mpim:history", "search:read", "chat:write")
	thread := workspace.Seed(slack.Message{Channel: slack.General, User: slack.Alex, Text: "How do we do the rollback?"})
	h := oldDesk(t, workspace, asWritten)
	must(t, openFixture(t, h, "signaldesk/signald.sqlite.gz", "desk/.signald.sqlite").
		Exec(`UPDATE watched_threads SET thread_ts = '`+thread.TS+`' WHERE reason = 'release day'`))
	source, config := contents(t, h.User), read(t, h.Dirs().ConfigFile())

	h.Run("import", "signaldesk", "desk", "--dry-run").Expect(0, "Would carry over", "the Slack login, with 3 tokens", "the watch on")
	expectSame(t, "the config", read(t, h.Dirs().ConfigFile()), config)
	expectSame(t, "the data", fmt.Sprint(h.FilesHolding(slack.BotToken), h.FilesHolding("release day")), "[] []")

	report := h.Run("import", "signaldesk", "desk", "--json").JSON[struct{ Carried, NotCarried []string }]()
	for list, wanted := range map[*[]string][]string{
		&report.Carried: {
			`services.slack.owner = "UOWNER"`, `services.docs-mcp.read_tools = ["wiki_search"]`, "max_drafts_per_hour = 7",
			`excluded_channels = ["C0LEADS"]`, `"payments.api".anchor = "anchor-payments-api"`, "the watch on https://slack.com/archives/" + slack.General,
		},
		&report.NotCarried: {"OTHER_KEY", "Tracker.v2: an empty list", "profile.timezone", "watches that were stopped: 1", "open inbox items", "thread_not_found"},
	} {
		for _, want := range wanted {
			if !slices.ContainsFunc(*list, func(line string) bool { return strings.Contains(line, want) }) {
				t.Errorf("want %q in %q", want, *list)
			}
		}
	}
	if printed := fmt.Sprint(report); strings.Contains(printed, "standin-") || strings.Contains(printed, "hidden") {
		t.Errorf("a secret was printed: %s", printed)
	}
	config = read(t, h.Dirs().ConfigFile())
	h.Run("import", "signaldesk", "desk/assistant.config.yaml").Expect(0, "nothing new")
	expectSame(t, "the config after a second run", read(t, h.Dirs().ConfigFile()), config)
	expectSame(t, "the source", contents(t, h.User), source)

	h.Run("run", "slack-draft", "watch", "list").Expect(0, "release day")
	h.Run("run", "slack-draft", "docs", "index").Expect(0)
	h.Run("run", "slack-draft", "inbox", "draft", "1").Expect(0, "On it.")
	for _, want := range []string{"Payments lead", `dry: \"no\" emoji`, "Grüße # not a comment", `Looking now.\nBack in 10 👍`, "blue lever"} {
		if asked := read(t, filepath.Join(h.User, "asked")); !strings.Contains(asked, want) {
			t.Errorf("want %q in what the agent read: %s", want, asked)
		}
	}
	h.Run("approve", h.Pending()[0].ID, "--yes").Expect(0)
	if replies := workspace.Replies(slack.General, thread.TS); !slices.ContainsFunc(replies, func(m slack.Message) bool { return m.Text == "On it." }) {
		t.Errorf("the thread has %+v", replies)
	}
	h.Run("doctor").Expect(1, "lacks the scopes", "--manifest")
}

func TestImportSignalDeskAsPeopleSaveIt(t *testing.T) {
	workspace := startSlack(t)
	imported := func(save func(string) string) string {
		h := oldDesk(t, workspace, save)
		report := h.Run("import", "signaldesk", "desk").Expect(0).Stdout
		h.Run("login", "slack", "status").Expect(0, "opens sockets", "morgan (UOWNER)")
		return strings.ReplaceAll(report, h.User, "~")
	}
	want := imported(asWritten)
	for name, save := range map[string]func(string) string{
		"Notepad": func(text string) string { return "\uFEFF" + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\r\n") },
		"PowerShell": func(text string) string {
			text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			return text
		},
		"by hand": strings.NewReplacer(
			"slack_user_id: UOWNER", "slack_user_id: '<@UOWNER>' # me", "SLACK_APP_TOKEN="+slack.AppToken, `export SLACK_APP_TOKEN = "`+slack.AppToken+`" # app`,
		).Replace,
		"an unwrapped login": func(text string) string {
			if strings.Contains(text, `"slack-installation"`) {
				return fmt.Sprintf(`{"botToken": %q, "userToken": %q}`, slack.BotToken, slack.UserToken)
			}
			return text
		},
	} {
		expectSame(t, name, imported(save), want)
	}
}

func TestImportSignalDeskKeepsWhatIsThere(t *testing.T) {
	workspace := startSlack(t)
	h := oldDesk(t, workspace, asWritten)
	h.Configure(fmt.Sprintf("[services.slack]\nurl = %q\n[services.agent]\ncommand = [\"mine\"]\nlocal_only = true\n"+
		"[skills.slack-draft.config]\nmax_drafts_per_hour = 2 # enough\n", workspace.URL()))
	h.Run("import", "signaldesk", "desk").Expect(0, "max_drafts_per_hour = 7: skills.toml has a value of its own", "local-agent: skills.toml has one of its own")
	if config := read(t, h.Dirs().ConfigFile()); !strings.Contains(config, "= 2 # enough") || strings.Contains(config, "agent.sh") {
		t.Errorf("the config is now:\n%s", config)
	}
}

func TestABadSignalDeskConfigChangesNothing(t *testing.T) {
	workspace := startSlack(t)
	for want, change := range map[string][2]string{
		"line ":                {"  role: Payments", "\trole: Payments"},
		"config_version 3":     {"config_version: 2", "config_version: 3"},
		"thread_replies_limit": {"thread_replies_limit: 50", "thread_replies_limit: many"},
	} {
		h := oldDesk(t, workspace, strings.NewReplacer(change[:]...).Replace)
		before := read(t, h.Dirs().ConfigFile())
		h.Run("import", "signaldesk", "desk").Expect(2, want)
		expectSame(t, "the home", fmt.Sprint(read(t, h.Dirs().ConfigFile()), h.FilesHolding(slack.BotToken)), before+"[]")
	}
	testhost.New(t, "").Run("import", "signaldesk").Expect(2, "assistant.config.yaml", "name SignalDesk's folder")
}
