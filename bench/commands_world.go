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

	"github.com/skillhost/skillhost/bench/history"
	"github.com/skillhost/skillhost/bench/measure"
	"github.com/skillhost/skillhost/host/cli/words"
	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/standin/desktop"
	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/standin/slack"
	"github.com/skillhost/skillhost/policy"
)

// What a usual home holds.
const (
	usualChats     = 30
	usualMessages  = 10_000
	usualItems     = 1000
	usualRecords   = 10_000
	usualDocuments = 50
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

// world is a filled home with all three skills on their stand-ins.
type world struct {
	home      *Home
	server    *mcpServer
	workspace *slack.Server
	skills    map[string]*skill.Skill
	round     int
	link      string
}

func newWorld(b *Bench, scale int) (*world, error) {
	app, err := desktop.Start(desktop.Options{Scenario: desktop.Generated(usualChats*scale, 30)})
	if err != nil {
		return nil, err
	}
	b.Cleanup(app.Close)
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	b.Cleanup(hook.Close)
	w := &world{skills: map[string]*skill.Skill{}}
	if w.server, err = b.newMCPServer(); err != nil {
		return nil, err
	}
	w.server.signal.Receive(withFile)
	config := fmt.Sprintf(worldConfig, app.URL(), w.server.signal.URL(), signalcli.Me.Number, hook.URL, w.server.address)
	if w.workspace, w.home, err = startSlack(b, config); err != nil {
		return nil, err
	}
	w.server.command = func() *exec.Cmd { return w.home.Command("serve") }
	return w, errors.Join(w.writeFiles(scale), history.Fill(b.Context, w.home.Dir, usualMessages*scale),
		fillAudit(home.Under(w.home.Dir), usualRecords*scale), fillInbox(w.home, usualItems*scale))
}

func (w *world) writeFiles(scale int) error {
	files := map[string]string{"secret": mcpSecret, "outbox/me.png": "png", "repo/.git/HEAD": "ref: refs/heads/main\n"}
	document := 0
	for m := range history.Messages(usualDocuments * scale * 50) {
		files[fmt.Sprintf("docs/%d.md", document/50)] += m.Text + ".\n"
		document++
	}
	for name, text := range files {
		if err := home.WriteFile(filepath.Join(w.home.Dir, name), []byte(text)); err != nil {
			return err
		}
	}
	_, helloErr := measure.Output(exec.Command("go", "run", "./examples/hello", "-o", filepath.Join(w.home.Dir, "hello.wasm")))
	_, anchorErr := measure.Output(exec.Command("go", "build", "-o", filepath.Join(w.home.Dir, "anchor"), "./host/setup/repos/testdata/fake"))
	w.home.Env = append(w.home.Env, "HOME="+w.home.Dir)
	private := func(name string) error { return os.Chmod(filepath.Join(w.home.Dir, name), 0o700) } // or doctor fails
	return errors.Join(helloErr, anchorErr, private("hello.wasm"), private("anchor"))
}

// expand fills in a line's variables. Drafting starts on a new message, which the later lines then use.
func (w *world) expand(line []string) (expanded []string, err error) {
	if slices.Contains(line, "draft") {
		w.link = slack.Permalink(w.workspace.Post(slack.Message{Channel: slack.General, User: slack.Alex, Text: "can you review the retry change?"}))
	}
	values := map[string]string{
		"N": strconv.Itoa(w.round), "DIR": w.home.Dir, "LINK": w.link, "PACK": signalcli.StickerPackID,
		"GROUP": signalcli.BookClub.ID, "FILE": withFile.AttachmentID(0), "LATER": time.Now().AddDate(0, 0, 7).Format(time.DateTime),
	}
	if slices.Contains(line, "$INTENT") {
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

func (w *world) commandLine(line []string) (func() error, error) {
	line, err := w.expand(line)
	return measure.Process(func() *exec.Cmd {
		cmd := w.home.Command(line...)
		cmd.Dir = w.home.Dir
		return cmd
	}, ""), err
}

// toolCall gives the line's arguments to the tool of that name. What --yes would approve is parked.
func (w *world) toolCall(line []string) (func() error, error) {
	if line[0] != "run" {
		return nil, nil
	}
	line, err := w.expand(slices.DeleteFunc(slices.Clone(line), func(word string) bool { return word == "--yes" }))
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
		return nil, w.home.Work("", line...)() // later lines may need what it does
	}
	schema, err := s.Input(command)
	if err != nil {
		return nil, err
	}
	arguments, err := words.Parse(command, schema, rest, "", nil, false)
	tool := strings.NewReplacer("-", "_", " ", "_").Replace(strings.TrimPrefix(s.Name+" "+command.Name, "signal-cli "))
	return func() error {
		return w.server.call(mcpCase{tool: tool, arguments: string(arguments), want: `"result"`})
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
	host, err := skill.Open(skill.Options{Home: home.Under(filepath.Join(w.home.bench.Dir, "manifests"))})
	if err != nil {
		return nil, err
	}
	s, err = host.Candidate(w.home.bench.Context, policy.NewSkill(name), module)
	w.skills[name] = s
	return s, errors.Join(err, host.Close())
}
