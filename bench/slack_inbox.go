package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/ncruces/go-sqlite3"

	"github.com/skillhost/skillhost/bench/measure"
	"github.com/skillhost/skillhost/hostfns/store"
	"github.com/skillhost/skillhost/internal/home"
)

func init() { register("slack-inbox", slackInbox) }

const (
	signalDesk = "@pratik7368patil/signald@1.2.0"
	// sigVariable names a sig program to use in place of the one from npm.
	sigVariable = "SKILLHOST_BENCH_SIG"
	inboxRuns   = 20
	inboxItems  = 10_000
	// inboxRows makes up the same open items for both programs.
	inboxRows = `WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < %[1]d),
		made AS (SELECT i, 'C0GENERAL' AS channel, (1700000000 + i) || '.000100' AS ts, unixepoch() - %[1]d + i AS at,
			'can you review the retry change in the payments service before the release? (' || i || ')' AS text FROM n) `
	inboxWant = "can you review the retry change"
)

func slackInbox(b *Bench) error {
	_, ours, err := startSlack(b, slackAlone)
	if err != nil {
		return err
	}
	if err := fillInbox(ours, inboxItems); err != nil {
		return err
	}
	peer, peerErr := sigInbox(b)
	report := func(name string) error {
		took, err := measure.Repeat(inboxRuns, ours.Work(inboxWant, "run", "slack-draft", "inbox"))
		if err != nil {
			return err
		}
		row := Row{Name: name, Ours: Took(took.Median())}
		if peerErr == nil {
			row.Peer, row.PeerName, row.Ratio = Took(peer.Median()), "sig inbox", 5
		}
		b.Report(row)
		return nil
	}
	if err := report("slack-draft inbox, 10,000 items, no daemon"); err != nil {
		return err
	}
	if _, err := ours.Serve(); err != nil {
		return err
	}
	return errors.Join(report("slack-draft inbox, 10,000 items, with the daemon"), peerErr)
}

func fillInbox(h *Home, items int) error {
	return fillDatabase(h.Command("run", "slack-draft", "inbox"), filepath.Join(home.Under(h.Dir).Skill("slack-draft"), store.FileName), items, `
		INSERT INTO items (channel, ts, thread_ts, user, text, summary, category, priority, rank, reasons, created, updated)
		SELECT channel, ts, ts, 'UALEX', text, text, 'waiting_on_me', 'high', 1, '["waiting_on_user"]', at * 1000, at * 1000 FROM made`)
}

// sigInbox times SignalDesk's command, which reads only its database.
func sigInbox(b *Bench) (measure.Samples, error) {
	sig := os.Getenv(sigVariable)
	if sig == "" {
		var err error
		if sig, err = b.Peer(signalDesk, "sig"); err != nil {
			return nil, errors.Join(errors.New("set "+sigVariable+" to a sig program, since npm gave none"), err)
		}
	}
	database := filepath.Join(b.Dir, "signald.sqlite")
	inbox := func() *exec.Cmd {
		cmd := exec.CommandContext(b.Context, "node", sig, "inbox")
		cmd.Dir, cmd.Env = b.Dir, []string{"HOME=" + b.Dir, "SIGNALD_DB_PATH=" + database}
		return cmd
	}
	err := fillDatabase(inbox(), database, inboxItems, `
		INSERT INTO attention_items (id, event_identity, category, priority, state, channel, thread_ts, original_ts,
			title, summary, reasons_json, metadata_json, created_at, updated_at)
		SELECT i, ts, 'waiting_on_me', 'high', 'new', channel, ts, ts, 'Mention', text, '["waiting_on_user"]', '{}',
			datetime(at, 'unixepoch'), datetime(at, 'unixepoch') FROM made`)
	if err != nil {
		return nil, err
	}
	return measure.Repeat(inboxRuns, measure.Process(inbox, inboxWant))
}

// fillDatabase lets a program make its own tables, and then adds the items.
func fillDatabase(create *exec.Cmd, path string, items int, insert string) error {
	if _, err := measure.Output(create); err != nil {
		return err
	}
	db, err := sqlite3.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(db.Exec(fmt.Sprintf(inboxRows, items)+insert), db.Close())
}
