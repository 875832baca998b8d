package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/skillhost/skillhost/bench/history"
	"github.com/skillhost/skillhost/bench/measure"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/standin/desktopdb"
	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/standin/slack"
	wire "github.com/skillhost/skillhost/sdk/desktopdb"
)

const (
	// olderTools has files that SignalDesk and signal-mcp wrote.
	olderTools    = "host/setup/e2e/testdata"
	signalStarted = "signal-started"
)

// scripts stand for the system's programs. They answer at once and change nothing outside the user's folder.
var scripts = map[string]string{
	"systemctl": "", "journalctl": "", "launchctl": "", "xdg-open": "", "open": "",
	"signal-cli": "echo signal-cli 0.14.6", "signal": `: > "$HOME/` + signalStarted + `"`,
}

// belongings are what the user has besides a home: documents, programs and the files of other tools.
type belongings struct {
	dir     string
	profile *desktopdb.Profile
	// oldWorkspace is for new homes, whose daemons would else take the filled one's events.
	oldWorkspace *slack.Server
	// releases answers /N with the release 1.N.
	releases *httptest.Server
	repos    string
}

func (u *belongings) gather(b *Bench, scale int) (err error) {
	if u.dir, err = os.MkdirTemp(b.Dir, "user"); err != nil {
		return err
	}
	u.releases = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"tag_name":"v1.%s"}`, path.Base(r.URL.Path))
	}))
	b.Cleanup(u.releases.Close)
	if u.oldWorkspace, err = slack.Start(slack.Options{}); err != nil {
		return err
	}
	b.Cleanup(u.oldWorkspace.Close)
	if u.profile, err = desktopdb.Create(filepath.Join(u.dir, "Signal")); err != nil {
		return err
	}
	b.Cleanup(func() { _ = u.profile.Close() })
	repos := make([]string, usualRepos*scale)
	for i := range repos {
		repos[i] = fmt.Sprint("acme/service", i)
	}
	u.repos = strings.Join(repos, ",")
	return errors.Join(u.profile.Generate(usualMessages*scale, time.Now().AddDate(0, -1, 0).UnixMilli()),
		u.writeFiles(scale), u.writePrograms(), u.writeSignalMCP(scale), u.writeSignalDesk(scale))
}

// moveIn gives a home's commands these belongings, and its daemon the MCP secret.
func (u *belongings) moveIn(h *Home) error {
	h.Env = append(h.Env, "HOME="+u.dir, "PATH="+filepath.Join(u.dir, "bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	return home.WriteFile(filepath.Join(h.Dir, "secret"), []byte(mcpSecret))
}

func (u *belongings) write(name, text string) error {
	return home.WriteFile(filepath.Join(u.dir, name), []byte(text))
}

func (u *belongings) writeScript(name, body string) error {
	return errors.Join(u.write(name, "#!/bin/sh\n"+body+"\n"), os.Chmod(filepath.Join(u.dir, name), 0o700))
}

func (u *belongings) writeFiles(scale int) (err error) {
	files := map[string]string{"repo/.git/HEAD": "ref: refs/heads/main\n"}
	line := 0
	for m := range history.Messages(usualDocuments * scale * 50) {
		files[fmt.Sprintf("docs/%d.md", line/50)] += m.Text + ".\n"
		line++
	}
	for name, text := range files {
		err = errors.Join(err, u.write(name, text))
	}
	return err
}

func (u *belongings) writePrograms() (err error) {
	for name, body := range scripts {
		err = errors.Join(err, u.writeScript("bin/"+name, body))
	}
	anchor := filepath.Join(u.dir, "bin", "anchor")
	_, helloErr := measure.Output(exec.Command("go", "run", "./examples/hello", "-o", filepath.Join(u.dir, "hello.wasm")))
	_, anchorErr := measure.Output(exec.Command("go", "build", "-o", anchor, "./host/setup/repos/testdata/fake"))
	return errors.Join(err, helloErr, anchorErr, os.Link(anchor, filepath.Join(u.dir, "bin", "gh")))
}

// copyOlder puts a file of an older tool, unpacked, in the user's folder.
func (u *belongings) copyOlder(from, to string) error {
	data, err := os.ReadFile(filepath.Join(olderTools, from))
	if err != nil {
		return err
	}
	if path.Ext(from) != ".gz" {
		return u.write(to, strings.ReplaceAll(string(data), "/home/owner", u.dir))
	}
	packed, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return err
	}
	data, err = io.ReadAll(packed)
	return errors.Join(err, u.write(to, string(data)))
}

func (u *belongings) writeSignalMCP(scale int) error {
	const store = ".local/share/signal-mcp/messages.db"
	if err := u.copyOlder("signal-mcp/messages.db.gz", store); err != nil {
		return err
	}
	return history.FillSignalMCP(filepath.Join(u.dir, store), usualMessages*scale)
}

func (u *belongings) writeSignalDesk(scale int) error {
	const store = "desk/.signald.sqlite"
	err := errors.Join(u.copyOlder("signaldesk/assistant.config.yaml", "desk/assistant.config.yaml"), u.copyOlder("signaldesk/signald.sqlite.gz", store),
		u.copyOlder("signaldesk/slack-installation.json", ".config/signald/slack-installation.json"), u.writeScript("desk/agent.sh", ""),
		u.write("desk/.env", "SLACK_APP_TOKEN="+slack.AppToken), u.write("desk/runbooks/rollback.md", "Pull the blue lever."))
	if err != nil {
		return err
	}
	db, err := sqlite3.Open(filepath.Join(u.dir, store))
	if err != nil {
		return err
	}
	err = db.Exec(`DELETE FROM watched_threads`)
	for range usualWatches * scale {
		thread := u.oldWorkspace.Seed(slack.Message{Channel: slack.General, User: slack.Alex, Text: "how do we roll back?"})
		err = errors.Join(err, db.Exec(fmt.Sprintf(`INSERT INTO watched_threads VALUES ('%s', '%s', '%[1]s', '%[3]s', 'cli', 'active', NULL, '', '')`,
			thread.TS, thread.Channel, slack.Permalink(thread))))
	}
	return errors.Join(err, db.Close())
}

// importPage is a hundred messages that no other round has.
func importPage(round int) string {
	var page []wire.Message
	for m := range history.Messages(100) {
		page = append(page, wire.Message{Chat: signalcli.Bob.Number, Author: signalcli.Bob.Number, Timestamp: m.Timestamp + int64(round), Text: m.Text})
	}
	encoded, _ := json.Marshal(page) // plain values always encode
	return string(encoded)
}
