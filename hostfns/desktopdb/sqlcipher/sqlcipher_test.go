package sqlcipher

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/skillhost/skillhost/internal/limittest"
	standin "github.com/skillhost/skillhost/internal/standin/desktopdb"
)

const someTime = 1790000001000

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := cmp.Or(errs...); err != nil {
		t.Fatal(err)
	}
}

// newProfile has 300 messages in the database, and 2 more in two commits to its log.
func newProfile(t testing.TB) *standin.Profile {
	t.Helper()
	profile, err := standin.Create(t.TempDir())
	must(t, err)
	t.Cleanup(func() { _ = profile.Close() })
	must(t, profile.Generate(300, someTime), profile.Exec("PRAGMA wal_checkpoint(TRUNCATE)"),
		profile.Add(standin.Message{Chat: "Alice", SentAt: 1, Body: "one"}, standin.Message{Chat: "Alice", SentAt: 2, Body: "two"}))
	return profile
}

func countInto(count *int) func(*sqlite3.Conn) error {
	return func(conn *sqlite3.Conn) error {
		stmt, _, err := conn.Prepare("SELECT count(body) FROM messages")
		if err != nil {
			return err
		}
		stmt.Step()
		*count = stmt.ColumnInt(0)
		return errors.Join(stmt.Err(), stmt.Close())
	}
}

func wantCount(t *testing.T, d *Database, want int) {
	t.Helper()
	var got int
	if err := d.Read(t.Context(), countInto(&got)); err != nil || got != want {
		t.Fatalf("got %d messages, want %d: %v", got, want, err)
	}
}

func TestReadsWhatIsCommittedAsTheLogComesAndGoes(t *testing.T) {
	profile := newProfile(t)
	d := New(profile.Database, profile.Key)
	wantCount(t, d, 302)

	// With a tiny cache, pages reach the log before their commit.
	must(t, profile.Exec("PRAGMA cache_size = 1; BEGIN"), profile.Generate(500, someTime*2))
	wantCount(t, d, 302)
	must(t, profile.Exec("COMMIT"))
	wantCount(t, d, 802)

	// A restarted log is overwritten from its start, and old frames stay behind the new ones.
	must(t, profile.Exec("PRAGMA wal_checkpoint(RESTART)"), profile.Exec("DELETE FROM messages WHERE sent_at = 1"))
	wantCount(t, d, 801)
	must(t, profile.Close())
	wantCount(t, d, 801)
}

func TestAReadStartsAgainWhenSignalWritesUnderIt(t *testing.T) {
	profile := newProfile(t)
	var count, runs int
	err := New(profile.Database, profile.Key).Read(t.Context(), func(conn *sqlite3.Conn) error {
		if runs++; runs == 1 {
			must(t, profile.Generate(200, someTime*2), profile.Exec("PRAGMA wal_checkpoint(TRUNCATE)"))
		}
		return countInto(&count)(conn)
	})
	if err != nil || count != 502 || runs != 2 {
		t.Errorf("got %d messages in %d runs: %v", count, runs, err)
	}
}

func TestDamageIsNamed(t *testing.T) {
	profile := newProfile(t)
	main, err := os.ReadFile(profile.Database)
	log, logErr := os.ReadFile(profile.Database + "-wal")
	must(t, err, logErr)
	open := func(main, log, key []byte) *Database {
		path := t.TempDir() + "/db.sqlite"
		must(t, os.WriteFile(path, main, 0o600), os.WriteFile(path+"-wal", log, 0o600))
		return New(path, key)
	}
	flipped := func(data []byte, at int) []byte {
		data = bytes.Clone(data)
		data[at] ^= 1
		return data
	}
	wantCount(t, open(main, log[:len(log)-1], profile.Key), 301)
	wantCount(t, open(main, flipped(log, len(log)-100), profile.Key), 301)

	middle := len(main) / pageSize * 2 / 3
	everything := func(conn *sqlite3.Conn) error { return conn.Exec("PRAGMA quick_check") }
	for want, d := range map[string]*Database{
		ErrWrongKey.Error():                       open(main, log, flipped(profile.Key, 0)),
		fmt.Sprintf("page %d of the", middle+1):   open(flipped(main, middle*pageSize+9), nil, profile.Key),
		"page 1 of the database cannot be read: ": open(nil, nil, profile.Key),
	} {
		if err := d.Read(t.Context(), everything); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// FuzzPages overwrites a part of a real database or its log, and cuts it short. The
// result must be an error or a state that was once committed, never other data.
func FuzzPages(f *testing.F) {
	profile := newProfile(f)
	main, err := os.ReadFile(profile.Database)
	log, logErr := os.ReadFile(profile.Database + "-wal")
	must(f, err, logErr)
	f.Add(false, uint32(0), []byte("salt"), uint32(0))
	f.Add(false, uint32(5*pageSize), []byte{1}, uint32(pageSize+1))
	f.Add(true, uint32(3), []byte{0x83}, uint32(0))
	f.Add(true, uint32(walHeaderSize), []byte{0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff}, uint32(7))
	f.Fuzz(func(t *testing.T, inLog bool, offset uint32, patch []byte, cut uint32) {
		main, log := main, log
		file := &main
		if inLog {
			file = &log
		}
		size := uint32(len(*file))
		*file = bytes.Clone(*file)
		copy((*file)[offset%size:], patch)
		*file = (*file)[:size-cut%size]

		var index walIndex
		_, err := index.update(bytes.NewReader(log))
		must(t, err)
		pages, err := newPlaintext(profile.Key, bytes.NewReader(main), int64(len(main)), bytes.NewReader(log), &index)
		var count int
		if err == nil && pages.run(t.Context(), countInto(&count)) == nil && (count < 300 || count > 302) {
			t.Errorf("read %d messages without an error", count)
		}
	})
}

func TestAReadStartsAgainOnlySoOften(t *testing.T) {
	profile := newProfile(t)
	limittest.Check(t, "Tries of one Desktop read while Signal writes: 50", ErrBusy.Error(), 50, func(needed int) (err error) {
		synctest.Test(t, func(t *testing.T) {
			err = New(profile.Database, profile.Key).Read(t.Context(), func(*sqlite3.Conn) error {
				if needed--; needed > 0 {
					must(t, os.Chtimes(profile.Database, time.Time{}, time.Unix(int64(needed), 0)))
				}
				return nil
			})
		})
		return err
	})
}
