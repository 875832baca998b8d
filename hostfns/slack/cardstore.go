package slack

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"path/filepath"
	"sync"
	"time"

	"github.com/skillhost/skillhost/hostfns/slack/layout"
	"github.com/skillhost/skillhost/internal/sqlitedb"
	"github.com/skillhost/skillhost/sdk/slack"
)

const cardRetention = 90 * 24 * time.Hour

const cardSchema = `
CREATE TABLE cards (
	channel TEXT NOT NULL,
	ts      TEXT NOT NULL,
	updated INTEGER NOT NULL,
	data    TEXT NOT NULL,
	skill   TEXT AS (data ->> 'skill'),
	key     TEXT AS (data ->> 'key'),
	intent  TEXT AS (data ->> 'intent'),
	stale   INTEGER AS (data ->> 'stale'),
	PRIMARY KEY (channel, ts)
);
CREATE INDEX cards_by_key ON cards (skill, key, ts);
CREATE INDEX cards_by_intent ON cards (intent);
CREATE INDEX cards_by_age ON cards (updated);
CREATE INDEX cards_to_draw ON cards (stale) WHERE stale;`

// card is the host's record of one message in the owner's DM.
type card struct {
	slack.Ref
	layout.Card
	Key    string `json:"key"`
	Intent string `json:"intent,omitempty"`
	// Revision counts changes, and Stale says that Slack does not show the last one yet.
	Revision int  `json:"revision"`
	Stale    bool `json:"stale,omitempty"`
}

// cardStore opens its database at first use.
type cardStore struct {
	dir string
	mu  sync.Mutex
	db  *sql.DB
}

func (s *cardStore) open() (*sql.DB, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var err error
	if s.db == nil {
		s.db, err = sqlitedb.Open(filepath.Join(s.dir, "cards.db"), cardSchema)
	}
	return s.db, err
}

func (s *cardStore) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db == nil {
		return nil
	}
	return errors.Join(sqlitedb.Scrub(context.Background(), s.db), s.db.Close())
}

func (s *cardStore) all(ctx context.Context, where string, args ...any) ([]*card, error) {
	db, err := s.open()
	if err != nil {
		return nil, err
	}
	return selectCards(ctx, db, where, args...)
}

// one returns nil if there is no such card.
func (s *cardStore) one(ctx context.Context, where string, args ...any) (*card, error) {
	cards, err := s.all(ctx, where+" ORDER BY ts DESC LIMIT 1", args...)
	if len(cards) == 0 {
		return nil, err
	}
	return cards[0], nil
}

func (s *cardStore) at(ctx context.Context, ref slack.Ref) (*card, error) {
	return s.one(ctx, "channel = ? AND ts = ?", ref.Channel, ref.TS)
}

func (s *cardStore) newest(ctx context.Context, skill, key string) (*card, error) {
	return s.one(ctx, "skill = ? AND key = ?", skill, key)
}

func (s *cardStore) add(ctx context.Context, c *card) error {
	db, err := s.open()
	if err != nil {
		return err
	}
	return sqlitedb.Update(ctx, db, func(tx *sql.Tx) error { return putCard(ctx, tx, c) })
}

// change edits a card in one transaction, and reports whether edit accepted it.
func (s *cardStore) change(ctx context.Context, ref slack.Ref, edit func(*card) bool) (changed bool, err error) {
	db, err := s.open()
	if err != nil {
		return false, err
	}
	err = sqlitedb.Update(ctx, db, func(tx *sql.Tx) error {
		cards, err := selectCards(ctx, tx, "channel = ? AND ts = ?", ref.Channel, ref.TS)
		if len(cards) == 0 {
			return err
		}
		c := cards[0]
		c.Revision, c.Stale = c.Revision+1, true
		if changed = edit(c); !changed {
			return nil
		}
		return putCard(ctx, tx, c)
	})
	return changed && err == nil, err
}

// prune forgets old cards, except those that can still be posted, and what is left of erased text.
func (s *cardStore) prune(ctx context.Context) error {
	db, err := s.open()
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, "DELETE FROM cards WHERE updated < ? AND data ->> 'phase' != ?", time.Now().Add(-cardRetention).Unix(), layout.Ready)
	return cmp.Or(err, sqlitedb.Scrub(ctx, db))
}

func selectCards(ctx context.Context, q sqlitedb.Querier, where string, args ...any) ([]*card, error) {
	return sqlitedb.All(ctx, q, func(rows *sql.Rows) (*card, error) {
		var data []byte
		if err := rows.Scan(&data); err != nil {
			return nil, err
		}
		c := new(card)
		return c, json.Unmarshal(data, c)
	}, "SELECT data FROM cards WHERE "+where, args...)
}

func putCard(ctx context.Context, tx *sql.Tx, c *card) error {
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, "REPLACE INTO cards (channel, ts, updated, data) VALUES (?, ?, ?, ?)", c.Channel, c.TS, time.Now().Unix(), string(data))
	return err
}
