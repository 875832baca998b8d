package main

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/skillhost/skillhost/bench/history"
	"github.com/skillhost/skillhost/hostfns/store"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/standin/signalcli"
)

// What a usual home holds.
const (
	usualChats       = 30
	usualContacts    = 100
	usualGroups      = 20
	usualPacks       = 5
	usualMessages    = 10_000
	usualAttachments = 100
	usualItems       = 1000
	usualSnoozed     = 10
	usualRecords     = 10_000
	usualDocuments   = 50
	usualRepos       = 1
	// usualWatches counts chats and threads each, and usualParked Signal messages and Slack drafts each.
	usualWatches   = 5
	usualParked    = 5
	usualScheduled = 10
	usualTokens    = 3
)

const exitParked = 4

func (w *world) fill(scale, records int) error {
	w.server.signal.Edit(func(account *signalcli.Account) {
		history.Enlarge(account, usualContacts*scale, usualGroups*scale, usualPacks*scale)
	})
	dirs := home.Under(w.home.Dir)
	return errors.Join(home.WriteFile(filepath.Join(w.home.Dir, "outbox", "me.png"), []byte("png")),
		history.Fill(w.bench.Context, w.home.Dir, usualMessages*scale), fillAudit(dirs, records), fillInbox(w.home, usualItems*scale),
		w.change("signal-cli", "store_stats", usualAttachments*scale, `UPDATE messages SET attachments = json_array(json_object(
			'id', id || '.jpg', 'content_type', 'image/jpeg', 'filename', 'IMG_' || (id >> 20) || '.jpg', 'size', 250000))
			WHERE id IN (SELECT id FROM messages ORDER BY id % 97 LIMIT (SELECT count(*) FROM made))`),
		w.change("slack-draft", "inbox", usualSnoozed*scale, `UPDATE items SET state = 'snoozed', wakes = (unixepoch() + 86400) * 1000 WHERE id IN (SELECT i * 100 FROM made)`),
		w.repeat(usualWatches*scale, "run", "signal-desktop", "watch", "Contact #", "--webhook=hook"),
		w.repeat(usualWatches*scale, "run", "slack-draft", "watch", "$NEW"),
		w.repeat(usualScheduled*scale, "run", "signal-cli", "schedule_message", "Bob", "$LATER", "Happy birthday! #", "--yes"),
		w.repeat(usualTokens*scale, "token", "create", "agent#", "--skills", "signal-cli"),
		w.repeat(usualParked*scale, "run", "slack-draft", "inbox", "draft", "$NEW"),
		w.setSignalRule("ask"), w.repeat(usualParked*scale, "run", "signal-cli", "send_message", "Alice", "Shall we meet at the station? #"), w.setSignalRule("allow"))
}

// change runs SQL on a skill's store, with n rows in the table called made.
func (w *world) change(skill, command string, n int, sql string) error {
	return fillDatabase(w.home.Command("run", skill, command), filepath.Join(home.Under(w.home.Dir).Skill(skill), store.FileName), n, sql)
}

// repeat runs a command n times, with # counting from 0005. What it sends may be parked.
func (w *world) repeat(n int, words ...string) error {
	for i := range n {
		line := strings.Split(strings.ReplaceAll(strings.Join(words, "\n"), "#", fmt.Sprintf("%04d", i+5)), "\n")
		work, err := w.commandLine(&w.place, step{words: line})
		if err == nil {
			err = work()
		}
		if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != exitParked) {
			return err
		}
	}
	return nil
}

// setSignalRule sets what becomes of the signal-cli skill's sends.
func (w *world) setSignalRule(send string) error {
	const block = "[skills.signal-cli]\n"
	return home.WriteFile(home.Under(w.home.Dir).ConfigFile(), []byte(strings.Replace(w.config, block+`send = "allow"`, fmt.Sprintf("%ssend = %q", block, send), 1)))
}
