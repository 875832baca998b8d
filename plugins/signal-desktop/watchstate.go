package main

import (
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/store"
)

const createWatches = `CREATE TABLE watches (
	id         TEXT PRIMARY KEY,
	chatId     TEXT NOT NULL UNIQUE,
	name       TEXT NOT NULL,
	webhook    TEXT NOT NULL,
	every      INTEGER NOT NULL,
	seenTime   INTEGER NOT NULL,
	seenUnread INTEGER NOT NULL,
	lookedAt   INTEGER NOT NULL,
	owedSince  INTEGER NOT NULL DEFAULT 0,
	notifiedAt INTEGER NOT NULL DEFAULT 0,
	problem    TEXT NOT NULL DEFAULT ''
) STRICT`

// watch is a stored watch. It holds no message text. Times are in Unix milliseconds.
type watch struct {
	ID      string `json:"id"`
	ChatID  string `json:"chatId"`
	Name    string `json:"name"`
	Webhook string `json:"webhook"`
	Every   int64  `json:"every"`
	// SeenTime and SeenUnread are the chat's cdp.Mark.
	SeenTime   int64 `json:"seenTime"`
	SeenUnread int   `json:"seenUnread"`
	// LookedAt is when a command last read the chat's row itself.
	LookedAt int64 `json:"lookedAt"`
	// OwedSince is the time of activity that has had no notice yet, or zero.
	OwedSince  int64  `json:"owedSince"`
	NotifiedAt int64  `json:"notifiedAt"`
	Problem    string `json:"problem"`
}

func allWatches(c *sdk.Call) ([]watch, error) {
	return store.Rows[watch](store.Use(c), `SELECT * FROM watches ORDER BY id`)
}

func watchedChats(c *sdk.Call) ([]string, error) {
	return store.Column[string](store.Use(c), `SELECT chatId FROM watches`)
}

// watchOf returns nil for a chat that is not watched.
func watchOf(c *sdk.Call, chatID string) (*watch, error) {
	return store.Row[watch](store.Use(c), `SELECT * FROM watches WHERE chatId = ?`, chatID)
}

// insert adds the watch, or changes the settings of the chat's watch and keeps its progress.
func (w watch) insert(c *sdk.Call) error {
	_, err := store.Use(c).Exec(`INSERT INTO watches (id, chatId, name, webhook, every, seenTime, seenUnread, lookedAt)
		VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT (chatId) DO UPDATE SET name = ?3, webhook = ?4, every = ?5`,
		w.ID, w.ChatID, w.Name, w.Webhook, w.Every, w.SeenTime, w.SeenUnread, w.LookedAt)
	return err
}

// saveProgress never brings back a watch that was removed meanwhile.
func saveProgress(c *sdk.Call, watches ...watch) error {
	updates := make([]store.Statement, len(watches))
	for i, w := range watches {
		updates[i] = store.SQL(`UPDATE watches SET name = ?, seenTime = ?, seenUnread = ?, lookedAt = ?, owedSince = ?, notifiedAt = ?, problem = ?
			WHERE id = ?`, w.Name, w.SeenTime, w.SeenUnread, w.LookedAt, w.OwedSince, w.NotifiedAt, w.Problem, w.ID)
	}
	_, err := store.Use(c).Batch(updates...)
	return err
}
