package signaldesk

import (
	"context"
	"database/sql"
	"encoding/json"
	"os"
	"slices"
	"strings"

	"github.com/skillhost/skillhost/host/setup/movein"
	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/internal/sqlitedb"
)

type thread struct{ Channel, ThreadTS string }

type watch struct {
	thread
	reason string
}

func (t thread) link() string {
	return "https://slack.com/archives/" + t.Channel + "/p" + strings.ReplaceAll(t.ThreadTS, ".", "")
}

func (m *importer) importWatches(ctx context.Context, db *movein.Database) error {
	if err := m.leaveHistory(db); err != nil {
		return err
	}
	if has, err := db.Has("watched_threads"); !has {
		return err
	}
	watches, err := sqlitedb.All(ctx, db, func(rows *sql.Rows) (w watch, err error) {
		err = rows.Scan(&w.Channel, &w.ThreadTS, &w.reason)
		return w, err
	}, `SELECT channel, thread_ts, reason FROM watched_threads WHERE status = 'active' ORDER BY created_at`)
	if err != nil || len(watches) == 0 {
		return err
	}
	present, err := m.watched(ctx)
	if err != nil {
		return err
	}
	for _, w := range watches {
		if slices.Contains(present, w.thread) {
			continue
		}
		if err := m.startWatch(ctx, w); err != nil {
			m.Leave("the watch on %s: %v", w.link(), err)
		} else {
			m.Carry("the watch on %s", w.link())
		}
	}
	return context.Cause(ctx)
}

// watched lists the threads that the skill watches. A dry run does not make its store.
func (m *importer) watched(ctx context.Context) ([]thread, error) {
	if _, err := os.Stat(m.Host.Home.Skill(skillName)); err != nil && m.DryRun {
		return nil, nil
	}
	outcome := m.App.Invoke(ctx, skill.Request{Skill: skillName, Command: "watch list"})
	if outcome.Error != nil {
		return nil, outcome.Error
	}
	var list struct{ Watched []thread }
	err := json.Unmarshal(outcome.Output, &list)
	return list.Watched, err
}

func (m *importer) startWatch(ctx context.Context, w watch) error {
	args, err := json.Marshal(map[string]string{"link": w.link(), "reason": w.reason})
	if err != nil || m.DryRun {
		return err
	}
	return m.App.Invoke(ctx, skill.Request{Skill: skillName, Command: "watch", Args: args}).Err()
}

func (m *importer) leaveHistory(db *movein.Database) error {
	for _, kept := range []struct{ table, where, what string }{
		{"watched_threads", "status != 'active'", "watches that were stopped"},
		{"attention_items", "state NOT IN ('posted', 'dismissed')", `open inbox items, which "sig inbox" still shows; "host run slack-draft inbox draft LINK" takes one up`},
		{"attention_items", "state IN ('posted', 'dismissed')", "closed inbox items"},
		{"drafts", "true", "drafts, whose old cards cannot post through the host"},
		{"style_hints", "true", "style hints, which SignalDesk never read"},
		{"slack_messages", "true", "cached Slack messages"},
		{"local_docs", "true", `indexed documents, which "host run slack-draft docs index" reads anew`},
		{"audit_logs", "true", `audit records, which "sig audit" still shows`},
	} {
		count, err := db.Count(kept.table, kept.where)
		if err != nil {
			return err
		}
		if count > 0 {
			m.Leave("%s: %d", kept.what, count)
		}
	}
	return nil
}
