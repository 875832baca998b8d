package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/skillhost/skillhost/hostfns/store"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/limittest"
	standin "github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/sdk/skilltest"
)

// alter changes the store under root, to stand for a long history.
func alter(t *testing.T, root, sql string) {
	t.Helper()
	db, err := sqlite3.Open(filepath.Join(home.Under(root).Skill("signal-cli"), store.FileName))
	if err == nil {
		err = errors.Join(db.Exec(sql), db.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheStoreHoldsOnlySoManyPeople(t *testing.T) {
	r := newRig(t, standin.Options{}, "")
	r.receive(data(alice, at(1), says("hi")))
	alter(t, r.Home, `INSERT INTO parties (id) VALUES (1048574)`)
	limittest.Check(t, "People and groups in the store: 1,048,575", "1048575 people and groups", 1_048_575, func(n int) error {
		r.push(data(standin.Person{Number: fmt.Sprint("+1202", n)}, at(2), says("new here")))
		if got := r.tool("receive_messages", "--timeout=0"); got.Code != 0 {
			return errors.New(got.Stderr)
		}
		return nil
	})
}

func TestAReadIsBounded(t *testing.T) {
	r := newRig(t, standin.Options{}, "")
	r.receive(data(alice, at(1), says("hi")))
	for _, command := range [][]string{{"get_conversation", alice.Number}, {"get_unread"}, {"search_messages", "hi"}} {
		limittest.Check(t, "`limit` of a read: 10,000 messages", "10000", 10_000, func(n int) error {
			if got := r.tool(append(command, fmt.Sprint("--limit=", n))...); got.Code != 0 {
				return errors.New(got.Stderr)
			}
			return nil
		})
	}
}

func TestAnAnswerIsBounded(t *testing.T) {
	n := newNative(t)
	for second := range 33 {
		n.receive(data(alice, at(second), says("hi")))
	}
	alter(t, n.root, `UPDATE messages SET attachments = json_array(json_object('filename', printf('%.*c', 1023 << 10, 'x')))`) // 1 MiB a message
	since := func(count int) string { return time.UnixMilli(at(33 - count)).Format(time.RFC3339) }
	limittest.Check(t, "`limit` of a read: 32 MiB", "32 MiB", 32, func(mib int) error {
		_, err := skilltest.Run[json.RawMessage](n.Host, "get_conversation", fmt.Sprintf(`{"recipient":%q,"limit":%d}`, alice.Number, mib))
		return err
	})
	limittest.Check(t, "An export: elsewhere 32 MiB", "32 MiB", 32, func(mib int) error {
		_, err := skilltest.Run[json.RawMessage](n.Host, "export_messages", fmt.Sprintf(`{"since":%q}`, since(mib)))
		return err
	})
}
