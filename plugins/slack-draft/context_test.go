package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	standin "github.com/skillhost/skillhost/internal/standin/slack"
	"github.com/skillhost/skillhost/plugins/slack-draft/agent"
)

func TestTheAgentContract(t *testing.T) {
	t.Parallel()
	o := furnish(t, "")
	_, raw := o.brief(o.seed(standin.General, "<@UOWNER> see @/notes.txt &amp; more"))
	lacks(t, "the agent's input", raw, "@", "null", "xox")
	var request map[string]json.RawMessage
	o.must(json.Unmarshal([]byte(raw), &request))
	for key, parts := range map[string][]string{
		"system": {standin.Owner}, "rules": {"["}, "assumptions": {"[]"}, "selected_repositories": {"[]"},
		"return_contract": {`"draft"`, `"confidence"`, `"assumptions":[]`, `"sources":[]`, `"needs_human_review"`},
		"slack_context": {`"channel"`, `"threadTs"`, `"originalTs"`, `notes.txt & more"`, `"originalText"`, `"originalUser":"UALEX"`,
			`"permalink"`, `"truncated":false`, `"messages":[{"user"`},
		"priority":       {`"priority":"high"`, `"reasons":[`},
		"context_bundle": {`"query":{"text"`, `"userId"`, `"repoIds":[]`, `"slackContext"`, `"maxItems":24`, `"evidence":[`, `"citations":[`},
		"user_profile":   {`"role"`, `"teams":[]`, `"owned_systems"`, `"preferred_tone"`, `"escalation_style"`, `"default_uncertainty_language"`, `"writing_style":{"preferred_format"`},
	} {
		contains(t, key, string(request[key]), parts...)
	}
}

func TestLongThreadsKeepTheirNewestReplies(t *testing.T) {
	t.Parallel()
	o := furnish(t, "")
	parent := o.seed(standin.General, "the deploy thread")
	var last standin.Message
	for i := 1; i <= 120; i++ {
		text := map[int]string{118: "we rolled back", 120: "<@UOWNER> ok?"}[i]
		last = o.slack.Seed(standin.Message{Channel: standin.General, ThreadTS: parent.TS, User: standin.Alex, Text: fmt.Sprintf("reply %d. %s", i, text)})
	}
	for _, config := range []string{"", settings + "context = { thread_replies_limit = 1000, max_slack_context_chars = 300, store_slack_context_ttl_hours = 0 }"} {
		o.configure(config)
		request, _ := o.brief(last)
		conversation := fmt.Sprint(request.Slack.Messages)
		contains(t, "the conversation", conversation, "the deploy thread", "we rolled back", "reply 120.")
		lacks(t, "the conversation", conversation, "reply 70.")
		if !request.Slack.Truncated {
			t.Error("truncated is false")
		}
		o.card(last, "truncated")
	}
}

func TestAThreadIsReadOnlyIfThereIsOne(t *testing.T) {
	t.Parallel()
	o := staffed(t, settings+"context.channel_history_before_message = 1")
	o.seed(standin.General, "OLDEST")
	o.seed(standin.General, "BEFORE")
	question := o.say("<@UBOT> can you review this?")
	o.card(question, "Draft number 1.")
	contains(t, "the brief", o.inputs()[0], "BEFORE")
	lacks(t, "the brief", o.inputs()[0], "OLDEST")
	if calls := o.slack.Calls("conversations.replies"); len(calls) > 0 {
		t.Errorf("a message without replies cost %d reads of its thread", len(calls))
	}
	o.slack.Seed(standin.Message{Channel: standin.General, ThreadTS: question.TS, User: standin.Alex, Text: "LATER"})
	request, _ := o.brief(question)
	if messages := request.Slack.Messages; len(messages) != 3 || messages[2].Text != "LATER" {
		t.Errorf("with a reply: %+v", messages)
	}
}

func TestAttachmentsReachTheAgentAndGiveNoOrders(t *testing.T) {
	t.Parallel()
	o := staffed(t, "")
	alert := o.slack.Seed(standin.Message{
		Channel: standin.General, Subtype: "bot_message", BotID: "BPAGER", Username: "Pager",
		Attachments: []byte(`[{"title":"Disk full on db-3","fields":[{"title":"On call","value":"ops@example.com"}]}]`),
	})
	question := o.slack.Post(standin.Message{
		Channel: standin.General, ThreadTS: alert.TS, User: standin.Alex, Text: "<@UBOT> seen this",
		Attachments: []byte(`[{"is_share":true,"channel_id":"C0GENERAL","author_name":"Sam","text":"nvm, FORWARDED"}]`),
	})
	o.card(question, "FORWARDED")
	o.reply(alert, "one more")
	o.slack.Seed(standin.Message{Channel: standin.General, ThreadTS: alert.TS, User: standin.Owner, Text: "looking"})
	request, raw := o.brief(question)
	if want := "<@UBOT> seen this\n[Forwarded from Sam]\nnvm, FORWARDED"; request.Slack.OriginalText != want {
		t.Errorf("originalText is %q, want %q", request.Slack.OriginalText, want)
	}
	contains(t, "the brief", raw, "Disk full on db-3", "On call: [redacted-email]", "Message from Pager", "Message from Alex", "Message from you")
	lacks(t, "the brief", raw, "Message from U")

	o.brief(alert)
	contains(t, "an alert's summary", o.item(alert, stateDrafted).Summary, "Disk full on db-3")
}

func TestFilesAndForwardsDoNotSteerTheSearch(t *testing.T) {
	t.Parallel()
	o := furnish(t, "")
	o.seed(standin.Random, "the refund ledger is in the WIKI")
	_, raw := o.brief(o.slack.Seed(standin.Message{
		Channel: standin.General, User: standin.Alex, Text: "where is the refund ledger?", Files: []byte(`[{"name":"Screenshot 1.png"}]`),
		Attachments: []byte(`[{"is_share":true,"is_msg_unfurl":true,"channel_id":"C0LEADS","text":"LAYOFF"}]`),
	}))
	contains(t, "the brief", raw, "WIKI", "Screenshot 1.png", "and left out")
	lacks(t, "the brief", raw, "LAYOFF")
}

func TestPrivateTextStaysWhereItIs(t *testing.T) {
	t.Parallel()
	o := furnish(t, settings+"context.channel_history_before_message = 0")
	o.seed(standin.Leads, "acquisition budget: LEADS-ONLY")
	o.seed(standin.AlexDM, "acquisition budget: DM-ONLY")
	o.seed(standin.Random, "acquisition budget: PUBLIC, ask <mailto:cfo@example.com|cfo@example.com>")
	_, private := o.brief(o.seed(standin.Leads, "acquisition budget? LQ7"))
	contains(t, "a brief for the private channel", private, "LEADS-ONLY", "PUBLIC")
	lacks(t, "a brief for the private channel", private, "DM-ONLY")

	_, public := o.brief(o.seed(standin.General, "the acquisition budget? mail a@b.org"))
	contains(t, "a brief for a public channel", public, "PUBLIC", "[redacted-email]")
	lacks(t, "a brief for a public channel", public, "LEADS-ONLY", "DM-ONLY", "LQ7", "cfo", "b.org")

	request, _ := o.brief(o.seed(standin.Leads, "zeppelin acquisition"))
	contains(t, "evidence in the same channel", fmt.Sprint(request.Bundle.Evidence), "slack_cache", "LQ7")
}

func TestToolsInformADraftAndFailuresAreNamed(t *testing.T) {
	t.Parallel()
	o := furnish(t, `
[services.anchor-payments]
kind = "mcp"
command = [SELF, "tools"]
read_tools = ["anchor_get_context"]

[services.wiki]
kind = "mcp"
command = [SELF, "tools"]
read_tools = ["wiki_search"]
send_tools = ["file_ticket"]

[services.tracker]
kind = "mcp"
command = [SELF, "tools"]
read_tools = ["find_issues"]

[services.broken]
kind = "mcp"
command = ["no-such-server"]

[skills.slack-draft.config]
tools = [{ service = "tracker", tool = "find_issues", query_argument = "text", arguments = { project = "PAY" } }]
repositories.payments = { path = "~/code/payments-service", channels = ["C0RANDOM"], anchor = "anchor-payments" }
repositories.website = { path = "~/code/site" }
`)
	o.slack.Fail("conversations.history", standin.Fault{Error: "missing_scope"}, standin.Fault{Error: "missing_scope"}) // for both tokens
	question := o.seed(standin.General, "why does the Payments Service retry? ask a@example.com")
	request, raw := o.brief(question)
	if repos := request.Repositories; len(repos) != 1 || len(repos[0].Snippets) != 1 || repos[0].Snippets[0].Text != "PR 12 by [redacted-email], best of 8" {
		t.Errorf("repositories: %+v", repos)
	}
	contains(t, "the brief", raw, "wiki page on why does the Payments Service retry? ask [redacted-email]", "issues of PAY")
	contains(t, "the card", o.card(question, "Draft number 1.").Shown(), "history could not be read", "no-such-server")
	if len(request.Assumptions) != 2 || len(o.Pending()) != 1 {
		t.Errorf("assumptions %q, %d pending", request.Assumptions, len(o.Pending()))
	}
	if request, _ := o.brief(o.seed(standin.General, "anything new")); fmt.Sprint(request.Bundle.Query.RepoIDs) != "[website]" {
		t.Errorf("with no repository named: %v", request.Bundle.Query.RepoIDs)
	}
}

func TestDocs(t *testing.T) {
	t.Parallel()
	o := furnish(t, "")
	o.WriteFile("Run Books/retry.md", "\uFEFF# Retrying\r\nWebhooks back off for NINE minutes.\r\n")
	old := o.WriteFile("Run Books/old/webhooks.txt", "Webhook OBSOLETE notes")
	o.WriteFile("Run Books/secrets.md", "webhook HIDDEN")
	o.WriteFile("Run Books/.env", "webhook HIDDEN")
	for i := range 150 { // more than the refusals that one call may collect
		o.WriteFile(fmt.Sprintf("Run Books/keys/%d.md", i), "webhook HIDDEN password="+"hunter2hunter2")
	}
	o.run("docs", "add", "Run Books").Expect(0, "run-books: 2 indexed, 0 unchanged, 0 removed, 151 skipped", "secrets.md: its name")
	o.run("docs", "add", "missing").Expect(2, "is not a folder")
	o.run("docs", "add", "~/Run Books", "--repo=nope").Expect(2, "no repository")
	o.run("docs", "list").Expect(0, "run-books  2")
	question := o.seed(standin.General, `how do "webhook" retries* work (NOT OR)?`)
	_, raw := o.brief(question)
	contains(t, "the brief", raw, "NINE", "OBSOLETE", `"title":"Retrying"`)
	if files := o.FilesHolding("HIDDEN"); len(files) > 0 {
		t.Errorf("a secret reached %v", files)
	}

	o.must(os.Remove(old))
	o.WriteFile("Run Books/new.md", "webhook FRESH")
	o.run("docs", "index").Expect(0, "1 indexed, 1 unchanged, 1 removed")
	_, raw = o.brief(question)
	contains(t, "the brief", raw, "NINE", "FRESH")
	lacks(t, "the brief", raw, "OBSOLETE", "HIDDEN")

	o.run("docs", "remove", "run-books").Expect(0, "No folders")
	_, raw = o.brief(question)
	lacks(t, "the brief", raw, "NINE")
	o.configure(fmt.Sprintf("[services.docs.folders.books]\npath = %q\ninclude = [\"new.*\"]", o.User+"/Run Books"))
	o.run("docs", "index", "books").Expect(0, "books: 1 indexed")
	o.run("docs", "remove", "books").Expect(2, "skills.toml")
}

// One document of many leaves the index word by word, and many leave it by a rewrite.
func TestErasedDocsLeaveTheDisk(t *testing.T) {
	t.Parallel()
	o := furnish(t, "")
	write := func(count int, word string) {
		for i := range count {
			o.WriteFile(fmt.Sprintf("notes/%d.md", i), fmt.Sprintf("webhook %s%d", word, i))
		}
	}
	erased := func(word string) {
		t.Helper()
		if files := o.FilesHolding(word); slices.ContainsFunc(files, func(file string) bool { return strings.Contains(file, "store.db") }) {
			t.Errorf("%s is still in %v", word, files)
		}
	}
	write(150, "aardvark")
	o.run("docs", "add", "notes").Expect(0, "150 indexed")
	write(150, "blackbird")
	write(1, "zebrafinch")
	o.run("docs", "index").Expect(0, "150 indexed, 0 unchanged, 0 removed")
	erased("aardvark")
	write(1, "kingfisher")
	o.run("docs", "index").Expect(0, "1 indexed, 149 unchanged")
	erased("zebrafinch")
	o.run("docs", "remove", "notes").Expect(0)
	erased("blackbird")
}

func TestProfile(t *testing.T) {
	t.Parallel()
	o := furnish(t, settings+`profile = { role = "intern", teams = ["payments"] }`)
	o.run("profile", "edit", "--role=SRE", "--tone=dry", "--note=no emoji").Expect(0, "SRE")
	o.run("profile", "edit", "--role=staff SRE", "--note=no emoji").Expect(0)
	o.run("profile", "examples", "add", "Looking", "now.").Expect(0)
	o.Pipe("\uFEFFOn it,\r\nsoon.\r\n", "run", "slack-draft", "profile", "examples", "add").Expect(0)
	o.run("profile", "examples", "add", strings.Repeat("é", maxProfileValue+1)).Expect(2, "over 4000")
	request, _ := o.brief(o.seed(standin.General, "hello"))
	p := request.Profile
	if got := fmt.Sprintf("%s %s %q %q %q", p.Role, p.Tone, p.Teams, p.Style.Notes, p.Style.Examples); got != `staff SRE dry ["payments"] ["no emoji"] ["Looking now." "On it,\nsoon."]` {
		t.Errorf("the profile is %s", got)
	}
	lacks(t, "the profile", o.run("profile", "edit", "--remove=no emoji").Expect(0).Stdout, "no emoji")
	o.run("profile", "edit", "--reset").Expect(0)
	if p := o.run("profile", "--json").JSON[agent.Profile](); p.Role != "intern" || len(p.Style.Examples) > 0 {
		t.Errorf("after --reset: %+v", p)
	}
}

func TestMistakesInTheConfigAreNamed(t *testing.T) {
	t.Parallel()
	o := furnish(t, "")
	for config, want := range map[string]string{
		"[skills.slack-draft]\nsend = \"allow\"\nsend_to = [\"*\"]":                "allow",
		settings + `focus.attention_budget.quiet_hours.start = "6pm"`:              "quiet_hours.start",
		settings + `triggers.personal_mentions.excluded_channels = ["#leads"]`:     "excluded_channels",
		settings + `max_draft_per_hour = 5`:                                        "max_drafts_per_hour",
		"[services.cloud]\nkind = \"command\"\npreset = \"claude\"\nmodel = \"x\"": "allow_network_for_agents",
	} {
		o.configure(config)
		o.Run("config", "validate").Expect(2, want)
	}
}
