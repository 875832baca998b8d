package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skillhost/skillhost/bench/measure"
	"github.com/skillhost/skillhost/host/cli/words"
	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/standin/desktop"
	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/standin/slack"
	"github.com/skillhost/skillhost/policy"
)

const worldConfig = `
[services.signal-desktop]
url = %q
[services.signal-cli]
url = %q
account = %q
[services.signal-desktop-db]
enabled = false
[services.hook]
kind = "webhook"
url = %q
[services.outbox]
path = "outbox"
[skills.signal-cli]
send = "allow"
send_to = ["*"]
send_limit = "1000/m"
[skills.signal-desktop]
send = "allow"
send_to = ["*"]
send_limit = "1000/m"
[skills.slack-draft]
send_limit = "1000/m"
[mcp]
listen = %q
skills = ["signal-cli", "signal-desktop", "slack-draft"]
[dashboard]
listen = "127.0.0.1:0"
`

var withFile = signalcli.Message{From: signalcli.Alice, Timestamp: 1700000000000, Files: []signalcli.File{{Name: "map.jpg", ContentType: "image/jpeg", Data: []byte("jpeg")}}}

// spareConfig is for a new home, which has no Slack login and whose Signal Desktop does not run.
const spareConfig = `
services.signal-desktop = { url = "http://%s", processes = ["no-signal-runs"] }
services.signal-desktop-db.path = %q
services.signal-cli = { url = %q, account = %q }
services.slack.url = %q
mcp.listen = %q
dashboard.listen = %q
`

// place is a home, and its daemon with a stand-in for signal-cli.
type place struct {
	home   *Home
	server *mcpServer
}

func (p *place) serve() error {
	p.server.command = func() *exec.Cmd { return p.home.Command("serve") }
	return p.server.start(mcpCase{tool: "store_stats", arguments: "{}", want: `"result"`})
}

// world is a filled home with all three skills on their stand-ins.
type world struct {
	place
	belongings
	bench     *Bench
	config    string
	app       *desktop.App
	workspace *slack.Server
	skills    map[string]*skill.Skill
	round     int
	link      string
	// spare is the newest of the new homes, and desktopAddress where it looks for Signal Desktop.
	spare          *place
	desktopAddress string
}

func newWorld(b *Bench, scale, records int) (w *world, err error) {
	w = &world{bench: b, skills: map[string]*skill.Skill{}}
	if w.app, err = desktop.Start(desktop.Options{Scenario: desktop.Generated(usualChats*scale, 30)}); err != nil {
		return nil, err
	}
	b.Cleanup(w.app.Close)
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	b.Cleanup(hook.Close)
	if w.server, err = b.newMCPServer(); err != nil {
		return nil, err
	}
	w.server.signal.Receive(withFile)
	config := fmt.Sprintf(worldConfig, w.app.URL(), w.server.signal.URL(), signalcli.Me.Number, hook.URL, w.server.address)
	if w.workspace, w.home, err = startSlack(b, config); err != nil {
		return nil, err
	}
	if err := w.gather(b, scale); err != nil {
		return nil, err
	}
	written, err := os.ReadFile(home.Under(w.home.Dir).ConfigFile())
	w.config = string(written)
	return w, errors.Join(err, w.moveIn(w.home), w.fill(scale, records))
}

// close ends the daemons, also one that a failed round left behind.
func (w *world) close() {
	w.dropSpare()
	w.server.stop()
	_ = w.home.Command("stop").Run()
}

func (w *world) dropSpare() {
	if w.spare != nil {
		w.spare.server.stop()
		_ = os.RemoveAll(w.spare.home.Dir) // or it goes with the scenario's folder
	}
}

// placeFor returns the home in which a step runs.
func (w *world) placeFor(s step, daemon bool) (*place, error) {
	if s.has("@again") && w.spare != nil {
		return w.spare, nil
	} else if !s.has("@new") {
		return &w.place, nil
	}
	w.dropSpare()
	server, serverErr := w.bench.newMCPServer()
	dashboard, dashboardErr := freeAddress()
	desktopAddress, desktopErr := freeAddress()
	if err := errors.Join(serverErr, dashboardErr, desktopErr); err != nil {
		return nil, err
	}
	h, err := w.bench.NewHome(fmt.Sprintf(spareConfig, desktopAddress, w.profile.Dir, server.signal.URL(), signalcli.Me.Number,
		w.oldWorkspace.URL(), server.address, dashboard))
	if err != nil {
		return nil, err
	}
	w.spare, w.desktopAddress = &place{h, server}, desktopAddress
	// It shares the compiled skills.
	cache := home.Under(h.Dir).Cache
	err = errors.Join(w.moveIn(h), home.Make(cache), os.Symlink(filepath.Join(home.Under(w.home.Dir).Cache, "compiled"), filepath.Join(cache, "compiled")))
	if err == nil && daemon {
		err = w.spare.serve()
	}
	return w.spare, err
}

// expand fills in a line's variables. $NEW posts a Slack message, which is $LINK to the later lines.
func (w *world) expand(line []string) (expanded []string, err error) {
	if strings.Contains(strings.Join(line, " "), "$NEW") {
		w.link = slack.Permalink(w.workspace.Post(slack.Message{Channel: slack.General, User: slack.Alex, Text: "can you review the retry change?"}))
	}
	values := map[string]string{
		"N": strconv.Itoa(w.round), "DIR": w.dir, "NEW": w.link, "LINK": w.link, "PACK": signalcli.StickerPackID,
		"GROUP": signalcli.BookClub.ID, "FILE": withFile.AttachmentID(0), "LATER": time.Now().AddDate(0, 0, 7).Format(time.DateTime),
		"ME": signalcli.Me.Number, "PAGE": importPage(w.round), "RELEASES": w.releases.URL, "REPOS": w.repos,
		"CHAT": desktop.Generated(4, 0).Chats[3].ID,
	}
	if strings.Contains(strings.Join(line, " "), "$INTENT") {
		var pending []struct{ ID string }
		output, err := measure.Output(w.home.Command("pending", "--json"))
		if err = errors.Join(err, json.Unmarshal(output, &pending)); err != nil || len(pending) == 0 {
			return nil, errors.Join(errors.New("no send is parked"), err)
		}
		values["INTENT"] = pending[len(pending)-1].ID
	}
	for _, word := range line {
		expanded = append(expanded, os.Expand(word, func(name string) string { return values[name] }))
	}
	return expanded, nil
}

func (w *world) commandLine(at *place, s step) (func() error, error) {
	line, err := w.expand(s.words)
	if err != nil {
		return nil, err
	}
	cmd := at.home.Command(line...)
	cmd.Dir = w.dir
	for _, mark := range s.marks {
		if manner := manners[mark]; manner != nil {
			return func() error { return manner(w, cmd) }, nil
		}
	}
	return measure.Process(func() *exec.Cmd { return cmd }, ""), nil
}

// toolCall gives the line's arguments to the tool of that name. What --yes would approve is parked.
func (w *world) toolCall(at *place, step step) (func() error, error) {
	line, err := w.expand(slices.DeleteFunc(slices.Clone(step.words), func(word string) bool { return word == "--yes" }))
	if err != nil {
		return nil, err
	}
	s, err := w.skill(line[1])
	if err != nil {
		return nil, err
	}
	command, rest, err := words.FindCommand(s, line[2:])
	if err != nil {
		return nil, err
	} else if command.CommandLineOnly {
		return nil, at.home.Work("", line...)() // later lines may need what it does
	}
	schema, err := s.Input(command)
	if err != nil {
		return nil, err
	}
	flags, rest, err := words.SplitHostFlags(rest)
	if err != nil {
		return nil, err
	}
	arguments, err := words.Parse(command, schema, rest, flags, nil, false)
	tool := strings.NewReplacer("-", "_", " ", "_").Replace(strings.TrimPrefix(s.Name+" "+command.Name, "signal-cli "))
	return func() error {
		return at.server.call(mcpCase{tool: tool, arguments: string(arguments), want: `"result"`})
	}, err
}

// skill reads the manifest of a skill that scripts/build made.
func (w *world) skill(name string) (s *skill.Skill, err error) {
	if s := w.skills[name]; s != nil {
		return s, nil
	}
	module, err := os.ReadFile(filepath.Join("host", "builtin", "wasm", name+".wasm"))
	if err != nil {
		return nil, err
	}
	host, err := skill.Open(skill.Options{Home: home.Under(filepath.Join(w.bench.Dir, "manifests"))})
	if err != nil {
		return nil, err
	}
	s, err = host.Candidate(w.bench.Context, policy.NewSkill(name), module)
	w.skills[name] = s
	return s, errors.Join(err, host.Close())
}
