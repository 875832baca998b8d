package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/hostfns/presence"
	"github.com/skillhost/skillhost/internal/standin/desktop"
	"github.com/skillhost/skillhost/internal/standin/desktopdb"
	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/standin/slack"
	"github.com/skillhost/skillhost/internal/testhost"
)

// notRun lists the docs' commands that are only parsed here, and why.
var notRun = map[string]string{
	"host serve":                               "it does not end",
	"host approve":                             "it needs a terminal",
	"host login slack":                         "it needs a person; TestTheReadmeSetsUpSlack plays one",
	"host service install":                     "it needs a service manager",
	"host github setup ~/code":                 "it needs a person and gh",
	"host import signaldesk ~/signaldesk":      "it would replace the agent and the Slack login; TestImportSignalDesk has a home for it",
	"host token show-header phone":             "it needs a terminal",
	"host audit --caller token:phone --follow": "it does not end",
	"host tools test wiki":                     "it needs the server",
	`host tools call wiki wiki_search '{"query": "retry policy"}'`: "it needs the server",
}

const followerConfig = `
[services.signal-desktop]
url = %q

[services.signal-desktop-db]
path = %q

[services.slack]
url = %q
app_token = "env:APP"
bot_token = "env:BOT"
user_token = "env:OWNER"

[services.agent]
command = [%q]
local_only = true
`

// follower types the docs' commands into a shell, in one home that has every service.
type follower struct {
	*testhost.Host
	t *testing.T
}

func newFollower(t *testing.T) (follower, *signalcli.Daemon, *desktop.App) {
	app, err := desktop.Start(desktop.Options{Scenario: desktop.Sample()})
	must(t, err)
	t.Cleanup(app.Close)
	history := t.TempDir()
	profile, err := desktopdb.Create(history)
	must(t, err)
	t.Cleanup(func() { profile.Close() })
	signal, workspace, h := testhost.Signal(t, signalcli.Options{}), startSlack(t), testhost.New(t, "")
	t.Cleanup(func() { h.Run("stop") })

	h.Env = []string{"APP=" + slack.AppToken, "BOT=" + slack.BotToken, "OWNER=" + slack.UserToken}
	for _, program := range []string{"claude", "xdg-open", "open", "my-wiki-server"} {
		script(t, h, program, "")
	}
	agent := script(t, h, "agent", "cat >/dev/null; echo '"+agentAnswer+"'")
	must(t, os.Symlink(testhost.Binary(t), filepath.Join(h.User, "bin", "host")))
	h.Configure(testhost.QuietSignalBlock(signal) + fmt.Sprintf(followerConfig, app.URL(), history, workspace.URL(), agent))
	return follower{h, t}, signal, app
}

func (f follower) shell(line string) testhost.Result {
	command, bash := f.Command(), exec.Command("bash", "-ec", line)
	command.Path, command.Args = bash.Path, bash.Args
	return f.Wait(command)
}

func (f follower) start() {
	f.Run("start").Expect(0)
	testhost.Eventually(f.t, "signal-cli is connected", func() bool { return presence.Read(f.Dirs()).Services["signal-cli"].Connected })
}

// prepare makes what a page expects its reader to have.
func (f follower) prepare(page string) {
	switch page {
	case "docs/abi.md":
		f.shell(strconv.Quote(filepath.Join(testhost.Root(), "examples", "wat", "build"))).Expect(0)
	case "docs/automation.md":
		f.WriteFile("digest.wasm", read(f.t, buildExample(f.t, "digest").Path))
	case "docs/backup.md":
		f.shell("mkdir backups").Expect(0)
	case "docs/moving-in.md":
		writeOldStore(f.t, f.Host)
	case "docs/repositories.md":
		f.shell("mkdir -p payments/.git; host repos add payments --no-anchor").Expect(0)
	case "docs/signal-desktop.md":
		f.WriteFile("signal-outbox/route.pdf", "%PDF-")
		f.WriteFile("note.txt", "The route")
	case "docs/third-party.md":
		f.WriteFile("hello.wasm", read(f.t, buildExample(f.t, "hello").Path))
		for name, plugin := range map[string]string{"count_vowels": "count_vowels", "wiki": "http", "notes": "http"} {
			f.WriteFile(name+".wasm", read(f.t, testhost.ExtismPlugin(f.t, plugin)))
		}
	}
}

// fillIn puts in what a reader would: values for placeholders, and a yes where a terminal would ask.
func (f follower) fillIn(line string) string {
	if slices.Contains(strings.Fields(line), "ID") {
		f.shell(`printf '[skills.signal-cli]\nsend = "ask"\n' | cat "$SKILLHOST_HOME/skills.toml" - >"$SKILLHOST_HOME/ask.toml"`).Expect(0)
		parked := f.Run(signalCLI("send_message", "Bob", "Hello", "--config", filepath.Join(f.Home, "ask.toml"))...).Expect(4)
		line = strings.Replace(line, "ID", regexp.MustCompile(`host approve (\w+)`).FindStringSubmatch(parked.Stderr)[1], 1)
	}
	if strings.HasPrefix(line, "host add ") || strings.HasPrefix(line, "host update ") {
		line += " --yes"
	}
	return strings.NewReplacer("2027-03-14-093000", "*", "WORD", "milk", "FILE", "route.pdf").Replace(line)
}

// commands lists what a reader types: the lines of blocks, and the first cells of the ten-minute check.
func (p page) commands() (lines []string) {
	for _, b := range p.blocks {
		lines = append(lines, b.lines()...)
	}
	if _, check, found := strings.Cut(p.prose, "\n## A ten-minute check\n"); found {
		lines = append(lines, page{prose: check}.matches(regexp.MustCompile("(?m)^\\| `(host [^`]+)`"))...)
	}
	return slices.DeleteFunc(lines, func(line string) bool { return !hostCall.MatchString(line) })
}

func TestTheCommandsInTheDocsRun(t *testing.T) {
	f, signal, app := newFollower(t)
	config, skipped := read(t, f.Dirs().ConfigFile()), map[string]bool{}
	// The README's commands start from an empty home, and have tests of their own.
	for _, p := range readPages(t)[1:] {
		if len(p.commands()) == 0 {
			continue
		}
		f.Configure(config) // or "host doctor" would connect to the made-up servers that an earlier page added
		f.prepare(p.name)
		f.start()
		for _, line := range p.commands() {
			line, comment, _ := strings.Cut(line, " #")
			if line = strings.TrimSpace(line); notRun[line] != "" {
				skipped[line] = true
				continue
			}
			status := 0
			if _, stated, found := strings.Cut(comment, "exit "); found {
				status, _ = strconv.Atoi(stated)
			}
			if result := f.shell(f.fillIn(line)); result.Code != status {
				t.Errorf("%s: want exit status %d from %s", p.name, status, result)
			}
		}
	}
	for line := range notRun {
		if !skipped[line] {
			t.Errorf("no page has %s; take it off the list", line)
		}
	}

	if !slices.ContainsFunc(signal.Deliveries(), func(d signalcli.Delivery) bool { return d.Text == "See you at noon" }) {
		t.Errorf("signal-cli delivered only %+v", signal.Deliveries())
	}
	if record, err := app.Record(); err != nil || len(record.Sends) == 0 {
		t.Errorf("Signal Desktop sent %+v (%v)", record.Sends, err)
	}
}
