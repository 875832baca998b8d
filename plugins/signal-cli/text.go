package main

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/skillhost/skillhost/sdk/store"
)

// placeholder is what Signal puts in the text where it mentions someone.
const placeholder = '\uFFFC'

// text is a message's words as Signal carries them. Ranges count UTF-16 units.
type text struct {
	words    string
	mentions []mention
	styles   []Style
}

type mention struct {
	who           *party
	start, length int
}

// source is a text as it is stored, to be shown with the names of the day.
type source struct {
	Text     string          `json:"text"`
	Mentions []storedMention `json:"mentions"`
	Styles   []Style         `json:"styles,omitempty"`
}

type storedMention struct {
	Party  int64 `json:"party"`
	Start  int   `json:"start"`
	Length int   `json:"length"`
}

func (t text) source() source {
	s := source{Text: t.words, Styles: t.styles}
	for _, m := range t.mentions {
		if m.who != nil {
			s.Mentions = append(s.Mentions, storedMention{m.who.ID, m.start, m.length})
		}
	}
	return s
}

// render puts names in place of mentions, and moves the styles along with the words that they cover.
func (s source) render(labels map[int64]string) (string, []Style) {
	if len(s.Mentions) == 0 && len(s.Styles) == 0 && !strings.ContainsRune(s.Text, placeholder) {
		return s.Text, nil
	}
	units := utf16.Encode([]rune(s.Text))
	within := func(start, length int) bool {
		return start >= 0 && start < len(units) && length > 0 && length <= len(units)-start
	}
	mentionAt := map[int]storedMention{}
	for _, m := range s.Mentions {
		if within(m.Start, m.Length) {
			mentionAt[m.Start] = m
		}
	}
	var shown []uint16
	moved := make([]int, 0, len(units)+1) // where each unit has gone
	for len(moved) < len(units) {
		at := len(moved)
		m, mentions := mentionAt[at]
		moved = append(moved, slices.Repeat([]int{len(shown)}, max(m.Length, 1))...)
		if mentions || units[at] == placeholder {
			shown = append(shown, utf16.Encode([]rune("@"+cmp.Or(labels[m.Party], "unknown")))...)
		} else {
			shown = append(shown, units[at])
		}
	}
	moved = append(moved, len(shown))
	var styles []Style
	for _, style := range s.Styles {
		if within(style.Start, style.Length) {
			styles = append(styles, Style{style.Style, moved[style.Start], moved[style.Start+style.Length] - moved[style.Start]})
		}
	}
	return string(utf16.Decode(shown)), styles
}

func (b *batch) mentionedLabels(db store.DB) (map[int64]string, error) {
	var mentioned []storedMention
	for i := range b.messages {
		mentioned = append(mentioned, b.messages[i].source().Mentions...)
	}
	for i := range b.edits {
		mentioned = append(mentioned, b.edits[i].source().Mentions...)
	}
	return labelsOf(db, mentioned)
}

func labelsOf(db store.DB, mentions []storedMention) (map[int64]string, error) {
	if len(mentions) == 0 {
		return nil, nil
	}
	return store.Value[map[int64]string](db, `
		SELECT json_group_object(id, label) AS "labels:json" FROM parties WHERE id IN (SELECT value ->> 'party' FROM json_each(?))`, mentions)
}

// renameMentions shows new names in the messages that mention these parties.
func renameMentions(db store.DB, parties []int64) error {
	type mentioning struct {
		ID     int64  `json:"id"`
		Source source `json:"source"`
	}
	for after := int64(0); len(parties) > 0; {
		messages, err := store.Rows[mentioning](db, `
			SELECT id, source AS "source:json" FROM messages WHERE source IS NOT NULL AND id > ?
			AND EXISTS (SELECT 1 FROM json_each(source, '$.mentions') WHERE value ->> 'party' IN (SELECT value FROM json_each(?)))
			ORDER BY id LIMIT 200`, after, parties)
		if err != nil || len(messages) == 0 {
			return err
		}
		var mentions []storedMention
		for _, m := range messages {
			mentions = append(mentions, m.Source.Mentions...)
		}
		labels, err := labelsOf(db, mentions)
		if err != nil {
			return err
		}
		rows := make([]row, len(messages))
		for i, m := range messages {
			rows[i].ID, after = m.ID, m.ID
			rows[i].Body, rows[i].Styles = m.Source.render(labels)
		}
		_, err = db.Exec(`UPDATE messages SET body = value ->> 'body', styles = value -> 'styles' FROM jsonb_each(?) WHERE messages.id = value ->> 'id'`, rows)
		if err != nil {
			return err
		}
	}
	return nil
}
