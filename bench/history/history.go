// Package history makes up a Signal history of any length: 220 chats of very
// unequal size, and messages of 12 words with a natural spread of frequencies.
package history

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/hostfns/store"
	"github.com/skillhost/skillhost/internal/home"
	standin "github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
	wire "github.com/skillhost/skillhost/sdk/store"
)

const (
	people = 200
	groups = 20

	// BusiestChat has a tenth of all messages, and TypicalChat one in 140.
	BusiestChat = "+12025551000"
	TypicalChat = "+12025551025"
	// CommonWord is in most messages, and RareWord in 20, however long the history.
	CommonWord = "ba"
	RareWord   = "xylophone"
	// Unread is the least number of unread messages, which are the newest: enough for 60 calls of get_unread.
	Unread = 3000

	firstTimestamp = 1600000000000
)

// Message is one message. Chat and From count people from 0, and then groups; the owner is -1.
type Message struct {
	Chat, From int
	Timestamp  int64
	Text       string
	Unread     bool
}

// Messages yields a history of n messages, oldest first, the same on each run.
func Messages(n int) iter.Seq[Message] {
	return func(yield func(Message) bool) {
		random := rand.New(rand.NewPCG(1, 2))
		chats, words := rand.NewZipf(random, 1.01, 2, people+groups-1), rand.NewZipf(random, 1.1, 1, 50_000)
		for i := range n {
			m := Message{Chat: int(chats.Uint64()), Timestamp: firstTimestamp + int64(i)*60_007}
			if m.From = m.Chat; random.IntN(4) == 0 {
				m.From = -1
			} else if m.Chat >= people {
				m.From = random.IntN(people)
			}
			m.Unread = m.From >= 0 && n-i <= Unread*3/2
			text := make([]string, 12)
			for j := range text {
				text[j] = word(words.Uint64())
			}
			if (i+1)%max(n/20, 1) == 0 {
				text[5] = RareWord
			}
			if m.Text = strings.Join(text, " "); !yield(m) {
				return
			}
		}
	}
}

// word spells a number in syllables, so that common words are short.
func word(rank uint64) string {
	const consonants, vowels = "bdfgklmnprst", "aeiou"
	syllable := string([]byte{consonants[rank%12], vowels[rank/12%5]})
	if rank < 60 {
		return syllable
	}
	return syllable + word(rank/60)
}

func person(i int) standin.Person {
	if i < 0 {
		return standin.Me
	}
	return standin.Person{
		Number: fmt.Sprintf("+1202555%d", 1000+i), UUID: fmt.Sprintf("11111111-0000-4000-8000-%012d", i), ProfileName: fmt.Sprint("Person ", i),
	}
}

func group(i int) standin.Group {
	return standin.Group{ID: base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%032d", i)), Name: fmt.Sprint("Group ", i)}
}

// Event is the message as signal-cli's stream carries it.
func (m Message) Event() []byte {
	event := standin.Message{From: person(m.From), Timestamp: m.Timestamp, Text: m.Text}
	if m.Chat >= people {
		event.Group = group(m.Chat)
	} else if m.From < 0 {
		event.To = person(m.Chat)
	}
	return event.Event()
}

// Fill writes n messages straight into the signal-cli skill's store in an empty
// SKILLHOST_HOME, much sooner than events would. Run it from the root of the clone.
func Fill(ctx context.Context, root string, n int) (err error) {
	var migrations []string
	for _, name := range []string{"schema.sql", "schema2.sql"} {
		script, err := os.ReadFile("plugins/signal-cli/" + name)
		if err != nil {
			return err
		}
		migrations = append(migrations, string(script))
	}
	service := store.New(home.Under(root))
	defer func() { err = errors.Join(err, service.Close()) }()
	call := &hostfns.Call{Skill: "signal-cli", Manifest: &abi.Manifest{Migrations: migrations}, Grant: &policy.Skill{StoreMiB: 1 << 20}}
	run := func(sql string, rows [][]any) error {
		body, err := json.Marshal([]wire.Statement{wire.SQL(sql, rows)})
		if err != nil {
			return err
		}
		action, err := service.Prepare(ctx, call, wire.OpRun, body)
		if err == nil {
			_, err = action.Run(ctx)
		}
		return err
	}
	if err := run(`REPLACE INTO parties (id, uuid, number, group_id, name)
		SELECT value ->> 0, value ->> 1, value ->> 2, value ->> 3, value ->> 4 FROM json_each(?)`, parties()); err != nil {
		return err
	}
	var rows [][]any
	written := 0
	for m := range Messages(n) {
		written++
		if rows = append(rows, []any{m.Timestamp<<20 | int64(rowOf(m.From)), rowOf(m.Chat), m.Unread, m.Text}); len(rows) < 1000 && written < n {
			continue
		}
		if err := run(`INSERT INTO messages (id, chat, unread, body)
			SELECT value ->> 0, value ->> 1, value ->> 2, value ->> 3 FROM jsonb_each(?) ORDER BY 1 DESC`, rows); err != nil {
			return err
		}
		rows = rows[:0]
	}
	// Every real store has had an edit, and FTS5 reads an index differently after its first erasure.
	return run(`UPDATE messages SET body = 'edited' WHERE id = (SELECT min(id) FROM messages) AND ? IS NULL`, nil)
}

// rowOf is the id in the skill's table of parties, where the owner has 1.
func rowOf(party int) int { return party + 2 }

func parties() [][]any {
	var rows [][]any
	for i := -1; i < people; i++ {
		rows = append(rows, []any{rowOf(i), person(i).UUID, person(i).Number, nil, person(i).ProfileName})
	}
	for i := people; i < people+groups; i++ {
		rows = append(rows, []any{rowOf(i), nil, nil, group(i).ID, group(i).Name})
	}
	return rows
}
