//go:build keephome

package faults

import (
	"archive/zip"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/standin/desktop"
	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/standin/slack"
	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/policy/gate"
)

const keptConfig = `# A made-up owner's file.
[services.signal-cli]
url = "$SIGNAL"
account = "+12025550100"
phone_approval = false

[services.signal-desktop]
url = "$DESKTOP"

[services.inbox]
kind = "webhook"
url = "$HOOK"

[services.slack]
url = "$SLACK"
owner = "` + slack.Owner + `"
app_token = "env:APP"
bot_token = "env:BOT"
user_token = "env:OWN"

[services.agent]
command = ["$HOST", "demo", "agent"]
local_only = true

[mcp]
listen = "127.0.0.1:0"

[dashboard]
listen = "127.0.0.1:0"
notify = false

[skills.slack-draft.config.triggers.personal_mentions]
enabled = true

[skills.signal-cli]
send_limit = "100/d, 50/h per recipient"
`

// TestKeepAHome writes a home to testdata/homes, under the name in SKILLHOST_KEEP.
// scripts/keephome runs it.
func TestKeepAHome(t *testing.T) {
	app := must(desktop.Start(desktop.Options{Scenario: desktop.Sample()}))
	defer app.Close()
	s := newSurroundings(t, app.URL())
	configure := func(more string) { s.Configure(s.placeholders.Replace(keptConfig + more)) }
	configure("")
	s.token = strings.TrimSpace(s.Run("token", "create", "agent", "--skills", "signal-cli").Expect(0).Stdout)
	s.Run("run", "signal-desktop", "watch", "Bob", "--webhook=inbox").Expect(0)
	s.serve()
	for _, service := range []string{"signal-cli", "signal-desktop", "slack"} {
		s.daemon.AwaitConnected(service)
	}
	s.signal.Receive(signalcli.Message{From: signalcli.Alice, Text: keptMessage})
	s.slack.Post(slack.Message{Channel: slack.General, User: slack.Alex, Text: "<@" + slack.Owner + "> " + keptMention})
	check(app.Do(desktop.Deliver(desktop.Bob, desktop.Message{Text: "hello"})))
	testhost.Eventually(t, "each skill has stored something", func() bool {
		return s.notice.Load() != nil && strings.Contains(s.Run("run", "slack-draft", "drafts", "--json").Stdout, "I will review it") &&
			slices.ContainsFunc(s.Pending(), func(i gate.Intent) bool { return i.Skill == "slack-draft" }) &&
			strings.Contains(s.Run("run", "signal-cli", "search_messages", "stored").Stdout, keptMessage)
	})

	s.Run("run", "signal-cli", "send_message", "Alice", "a sent message", "--yes").Expect(0)
	s.Run("run", "signal-cli", "schedule_message", "Alice", "1h", keptScheduled, "--yes").Expect(0)
	s.signal.FailNext("send", signalcli.Reset)
	s.Run("run", "signal-cli", "send_message", "Alice", keptUnknown, "--yes").Expect(6)
	configure(`send = "ask"`)
	s.WriteFile("signal-outbox/map.txt", keptFile)
	s.Run("run", "signal-cli", "send_attachment", "Alice", "map.txt").Expect(4)

	configure(`timeout = "1ns"` + "\n" + `long_timeout = "1ns"`) // so that the next event stays in the spool
	s.signal.Receive(signalcli.Message{From: signalcli.Alice, Text: keptEvent})
	testhost.Eventually(t, "the event is spooled", func() bool { return len(s.FilesHolding(keptEvent)) > 0 })
	s.daemon.Stop()
	check(home.WriteFile(s.Dirs().ConfigFile(), []byte(keptConfig)))
	check(home.WriteFile(filepath.Join(s.Home, "client-token"), []byte(s.token)))
	s.pack(filepath.Join("testdata", "homes", os.Getenv("SKILLHOST_KEEP")+".zip"))
}

// pack archives the home without what is made again.
func (s *surroundings) pack(path string) {
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	out := must(os.Create(path))
	archive, files := zip.NewWriter(out), os.DirFS(s.Home)
	check(archive.SetComment(time.Now().UTC().Format(time.RFC3339)))
	check(fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		top, _, _ := strings.Cut(name, "/")
		if err == nil && entry.Type().IsRegular() && !slices.Contains([]string{"cache", "run", "serve.log"}, top) {
			must(must(archive.Create(name)).Write(must(fs.ReadFile(files, name))))
		}
		return err
	}))
	check(archive.Close())
	check(out.Close())
}
