// Package desktopdb writes a Signal Desktop folder for tests and benchmarks.
// The database is made by Signal's own SQLCipher, so it needs node, "npm ci",
// and a working directory inside the repository. Its people and groups are
// those of the signal-cli stand-in.
package desktopdb

import (
	"bufio"
	"cmp"
	"crypto/rand"
	_ "embed"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/standin/signalcli"
)

var (
	//go:embed writer.mjs
	writer string
	//go:embed schema.sql
	schema string
)

// Profile is a Signal Desktop folder whose database is open, as it is while Signal runs.
type Profile struct {
	Dir      string
	Database string
	Key      []byte

	node    *exec.Cmd
	input   io.WriteCloser
	answers *bufio.Scanner
}

// Create makes a linked profile without messages. Each conversation's id is "c-" and a first name, as in "c-Alice".
func Create(dir string) (*Profile, error) {
	p := &Profile{Dir: dir, Database: filepath.Join(dir, "sql", "db.sqlite"), Key: make([]byte, 32)}
	_, _ = rand.Read(p.Key)
	config := fmt.Appendf(nil, `{"key":"%x"}`, p.Key)
	if err := errors.Join(home.Make(filepath.Dir(p.Database)), home.WriteFile(filepath.Join(dir, "config.json"), config)); err != nil {
		return nil, err
	}
	if err := p.start(); err != nil {
		return nil, fmt.Errorf("start node: %w", err)
	}
	if err := p.link(); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (p *Profile) start() (err error) {
	p.node = exec.Command("node", "--input-type=module", "--eval", writer, p.Database, hex.EncodeToString(p.Key))
	p.node.Stderr = os.Stderr
	if p.input, err = p.node.StdinPipe(); err != nil {
		return err
	}
	output, err := p.node.StdoutPipe()
	if err != nil {
		return err
	}
	p.answers = bufio.NewScanner(output)
	return p.node.Start()
}

func (p *Profile) link() error {
	const item = `INSERT INTO items VALUES ($1, json_object('id', $1, 'value', $2))`
	const person = `INSERT INTO conversations (id, type, name, profileFullName, e164, serviceId) VALUES ($1, 'private', $2, $3, nullif($4, ''), $5)`
	err := cmp.Or(
		p.Exec(schema),
		p.Exec(item, "uuid_id", signalcli.Me.UUID+".3"),
		p.Exec(item, "number_id", signalcli.Me.Number+".3"),
		p.Exec(`INSERT INTO conversations (id, type, name, groupId) VALUES ('c-Hiking', 'group', 'Hiking', $1)`, signalcli.Hiking.ID),
	)
	for _, who := range []signalcli.Person{signalcli.Me, signalcli.Alice, signalcli.Bob, signalcli.Carol} {
		err = cmp.Or(err, p.Exec(person, "c-"+cmp.Or(who.Name, who.ProfileName), who.Name, who.ProfileName, who.Number, who.UUID))
	}
	return err
}

// Exec runs one statement with values for $1, $2 and so on, or a script without any.
func (p *Profile) Exec(sql string, values ...any) error {
	request := struct {
		SQL    string `json:"sql"`
		Values []any  `json:"values"`
	}{sql, values}
	if json.NewEncoder(p.input).Encode(request) != nil || !p.answers.Scan() {
		return errors.New(`the SQLCipher writer has ended; run "npm ci"`)
	}
	if problem := p.answers.Text(); problem != "" {
		return errors.New(problem)
	}
	return nil
}

// Close does what quitting Signal does: the log is merged into the database and removed.
func (p *Profile) Close() error {
	if p.node.ProcessState != nil {
		return nil
	}
	return errors.Join(p.input.Close(), p.node.Wait())
}

// Message is a row of the messages table.
type Message struct {
	// Chat is a first name or "Hiking".
	Chat string
	// From is a UUID or a number, and empty for the owner's own.
	From   string
	SentAt int64
	Body   string
	Unread bool
	// JSON is the row's details, if it has any.
	JSON string
}

// Add commits messages one by one. Each one's id is "m-" and its time.
func (p *Profile) Add(messages ...Message) error {
	for _, m := range messages {
		unread := 0
		if m.Unread {
			unread = 1
		}
		err := p.Exec(`INSERT INTO messages (id, conversationId, type, source, sourceServiceId, sent_at, body, readStatus, json)
			VALUES ('m-' || CAST($3 AS INTEGER), 'c-' || $1, iif($2 = '', 'outgoing', 'incoming'),
				iif($2 LIKE '+%', $2, NULL), iif(length($2) = 36, $2, NULL), $3, nullif($4, ''), $5, $6)`,
			m.Chat, m.From, m.SentAt, m.Body, unread, cmp.Or(m.JSON, "{}"))
		if err != nil {
			return err
		}
	}
	return nil
}

// Generate adds count twelve-word messages, a second apart from the time first on,
// in 220 more chats. Rows are about as large as Signal's, and some have a quote and a reaction.
func (p *Profile) Generate(count int, first int64) error {
	return cmp.Or(
		p.Exec(`WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 219)
			INSERT OR IGNORE INTO conversations (id, type, name, serviceId)
			SELECT 'c-' || i, 'private', 'Person ' || i, printf('99999999-0000-4000-8000-%012d', i) FROM n`),
		p.Exec(`WITH RECURSIVE n(i, at) AS (SELECT 0, CAST($2 AS INTEGER) UNION ALL SELECT i + 1, at + 1000 FROM n WHERE i + 1 < $1)
			INSERT INTO messages (id, conversationId, type, sourceServiceId, sent_at, readStatus, body, json)
			SELECT 'm-' || at, c.id, iif(i % 3, 'incoming', 'outgoing'), iif(i % 3, c.serviceId, NULL), at, 0,
				printf('shall we meet at place%d on day%d and bring item%d along then', i % 977, i % 31, i % 20011),
				json_object('timestamp', at, 'sendStateByConversationId', json_object(c.id, hex(randomblob(150))),
					'quote', json(iif(i % 10 = 0 AND i >= 220, json_object('id', at - 220000, 'authorAci', c.serviceId), NULL)),
					'reactions', json(iif(i % 20 = 0, json_array(json_object('emoji', '👍', 'fromId', c.id, 'timestamp', at + 1)), '[]')))
			FROM n CROSS JOIN conversations c ON c.id = 'c-' || (i % 220)`, count, first),
	)
}
