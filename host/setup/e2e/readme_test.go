package e2e

import (
	"bufio"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/hostfns/presence"
	"github.com/skillhost/skillhost/internal/standin/desktop"
	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/standin/slack"
	"github.com/skillhost/skillhost/internal/testhost"
)

// reader follows the README in an empty home.
type reader struct {
	*testhost.Host
	t *testing.T
	// addresses are the only words added to the README's: they point "host init" at the stand-ins.
	addresses []string
	// instead runs a command that needs a person or a program beside it, by its first word.
	instead map[string]func(args []string)
	printed string
}

func newReader(t *testing.T, addresses ...string) *reader {
	h, defaults := emptyHome(t)
	return &reader{Host: h, t: t, addresses: append(defaults, addresses...), instead: map[string]func([]string){}}
}

// follow runs the block under a heading.
func (r *reader) follow(heading string) {
	r.t.Helper()
	var lines []string
	for _, b := range readPage(r.t, "README.md").blocks {
		if b.heading == heading {
			lines = append(lines, b.lines()...)
		}
	}
	if len(lines) == 0 || len(lines) > 5 {
		r.t.Fatalf("the README has these commands for %s, and should have one to five: %q", heading, lines)
	}
	for _, line := range lines {
		args := hostArgs(line)
		if args[0] == "init" {
			args = append(args, r.addresses...)
		}
		if run := r.instead[args[0]]; run != nil {
			run(args)
		} else {
			r.printed += r.Run(args...).Expect(0).Stdout
		}
	}
}

func (r *reader) saw(texts ...string) {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.printed, text) {
			r.t.Errorf("want %q in:\n%s", text, r.printed)
		}
	}
}

// afterStart does something once the daemon hears a service.
func (r *reader) afterStart(service string, happen func()) {
	r.instead["start"] = func(args []string) {
		r.Run(args...).Expect(0)
		testhost.Eventually(r.t, service+" is connected", func() bool { return presence.Read(r.Dirs()).Services[service].Connected })
		happen()
	}
}

func TestTheReadmeSetsUpSignalDesktop(t *testing.T) {
	app, err := desktop.Start(desktop.Options{Scenario: desktop.Sample()})
	must(t, err)
	defer app.Close()
	address := app.URL()
	app.Quit()
	r := newReader(t, "--signal-desktop-url", address)
	started := filepath.Join(r.User, "started")
	fakeSignalDesktop(t, r.Host, `echo "$@" > "$HOME/args"; mv "$HOME/args" "$HOME/started"`)
	r.instead["launch"] = func(args []string) {
		launched := make(chan testhost.Result)
		go func() { launched <- r.Run(args...) }()
		testhost.Eventually(t, "Signal is started", func() bool { _, err := os.Stat(started); return err == nil })
		must(t, app.Restart())
		(<-launched).Expect(0, "Started")
	}

	r.follow("Signal Desktop")

	r.saw("installed (on the PATH)", "Bob Baker", "I finished the book")
	if record, err := app.Record(); err != nil || len(record.Sends) != 1 {
		t.Errorf("sent %+v (%v)", record.Sends, err)
	}
	_, port, _ := strings.CutLast(address, ":")
	expectSame(t, "Signal's flags", read(t, started), "--remote-debugging-port="+port+" --remote-debugging-address=127.0.0.1\n")
	r.Run("launch", "signal-desktop").Expect(0, "Nothing to start")
}

func TestTheReadmeSetsUpSignalCLI(t *testing.T) {
	signal := testhost.Signal(t, signalcli.Options{})
	r := newReader(t, "--signal-cli-url", signal.URL())
	r.WriteFile(".local/share/signal-cli/data/accounts.json", `{"accounts": [{"number": "`+signalcli.Me.Number+`"}]}`)
	r.afterStart("signal-cli", func() {
		signal.Receive(signalcli.Message{From: signalcli.Alice, Text: "Are you there?"})
		testhost.Eventually(t, "the message is stored", func() bool {
			return strings.Contains(r.Run(signalCLI("search_messages", "there")...).Stdout, "Are you there?")
		})
	})

	r.follow("signal-cli")

	r.saw(`account = "`+signalcli.Me.Number, "Are you there?")
	expectDelivered(t, signal, "See you at noon")
}

func TestTheReadmeSetsUpSlack(t *testing.T) {
	workspace := startSlack(t)
	// Slack's redirect needs a port that is known beforehand.
	r := newReader(t, "--slack-url", workspace.URL(), "--dashboard-listen", strings.TrimPrefix(freeURL(t), "http://"))
	script(t, r.Host, "claude", "cat >/dev/null; echo '"+agentAnswer+"'")
	r.instead["login"] = r.logIn
	var mention, card slack.Message
	r.afterStart("slack", func() {
		mention = workspace.Post(slack.Message{Channel: slack.General, User: slack.Alex, Text: "<@" + slack.Owner + "> can you review this?"})
		testhost.Eventually(t, "the card appears", func() bool {
			return slices.ContainsFunc(workspace.Messages(slack.OwnerDM), func(m slack.Message) bool { card = m; return len(m.Buttons()) > 0 })
		})
	})

	r.follow("Slack")

	r.saw("can you review this?")
	must(t, workspace.Click(slack.Owner, card, "Post as Me"))
	testhost.Eventually(t, "the reply is posted", func() bool {
		return slices.ContainsFunc(workspace.Replies(mention.Channel, mention.TS), func(m slack.Message) bool { return m.Text == "On it." })
	})
}

// logIn answers the login's questions, and follows its link as a browser would.
func (r *reader) logIn(args []string) {
	login := r.Command(args...)
	login.Stdin = strings.NewReader(slack.ClientID + "\n" + slack.ClientSecret + "\n" + slack.AppToken + "\n")
	printed, err := login.StderrPipe()
	must(r.t, err)
	must(r.t, login.Start())
	for lines := bufio.NewScanner(printed); lines.Scan(); {
		if r.t.Log(lines.Text()); strings.Contains(lines.Text(), "/oauth/v2/authorize") {
			page, err := http.Get(lines.Text())
			must(r.t, err)
			must(r.t, page.Body.Close())
		}
	}
	must(r.t, login.Wait())
}
