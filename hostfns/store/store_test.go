package store_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skillhost/skillhost/hostfns"
	service "github.com/skillhost/skillhost/hostfns/store"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/store"
)

const schema = `
CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT);
CREATE VIRTUAL TABLE search USING fts5(body, content=notes, content_rowid=id, tokenize=words);
CREATE TRIGGER added AFTER INSERT ON notes BEGIN INSERT INTO search(rowid, body) VALUES (new.id, new.body); END;
CREATE TRIGGER removed AFTER DELETE ON notes BEGIN INSERT INTO search(search, rowid, body) VALUES ('delete', old.id, old.body); END;`

type fixture struct {
	*testing.T
	dirs    home.Dirs
	service *service.Service
}

func start(t *testing.T) fixture {
	f := fixture{T: t, dirs: home.Under(t.TempDir())}
	f.service = service.New(f.dirs)
	t.Cleanup(func() { f.check(f.service.Close()) })
	return f
}

func (f fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) call(migrations ...string) *hostfns.Call {
	call := &hostfns.Call{Skill: "notes", Manifest: &abi.Manifest{Migrations: append([]string{schema}, migrations...)}, Grant: &policy.Skill{StoreMiB: 512}}
	f.Cleanup(call.Release)
	return call
}

// client returns the guest's client, wired straight to the service.
func (f fixture) client(ctx context.Context, call *hostfns.Call) (db store.DB) {
	skill := sdk.New(sdk.Info{}, sdk.Command(sdk.Spec{Name: "use"}, func(c *sdk.Call, _ struct{}) (bool, error) {
		db = store.Use(c)
		return true, nil
	}))
	skill.Serve(abi.Join(abi.Invocation{Command: "use"}, []byte("{}")), func(message []byte) []byte {
		header, body, _ := abi.Split[abi.Request](message)
		action, err := f.service.Prepare(ctx, call, header.Op, body)
		if err != nil {
			return abi.JoinReply(nil, err)
		}
		return abi.JoinReply(action.Run(ctx))
	})
	return db
}

func (f fixture) db() store.DB { return f.client(f.Context(), f.call()) }

func (f fixture) add(db store.DB, bodies ...string) {
	f.Helper()
	_, err := db.Exec(`INSERT INTO notes(body) SELECT value FROM json_each(?)`, bodies)
	f.check(err)
}

func (f fixture) wantCount(want int) {
	f.Helper()
	if got, err := store.Value[int](f.db(), `SELECT count(*) FROM notes`); got != want || err != nil {
		f.Fatalf("the store has %d notes (%v), want %d", got, err, want)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
}

func TestShapes(t *testing.T) {
	f := start(t)
	query := store.SQL(`SELECT ? AS n, ? AS text, ? AS "list:json", ? AS "yes:bool", NULL AS "gone?", 1.5 AS half, NULL AS none`,
		int64(1)<<60, "a\n\"<é\x00z", store.JSON("[1,\n2]"), true)
	answers, err := f.db().Batch(
		store.SQL(`INSERT INTO notes(body) VALUES ('a'), ('b')`), store.SQL(`SELECT 1`), query.As(store.AsRows), query.As(store.AsValue),
		store.SQL(`SELECT body FROM notes`).As(store.AsColumn), store.SQL(`SELECT 1 WHERE 0`).As(store.AsRow))
	f.check(err)
	want := `{"changes":2,"lastId":2}|{"changes":0,"lastId":2}|` +
		`[{"n":1152921504606846976,"text":"a\n\"<é\u0000z","list":[1,2],"yes":true,"half":1.5,"none":null}]|1152921504606846976|["a","b"]|null`
	if got := string(bytes.Join(answers, []byte("|"))); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestSQLStaysInItsOwnFile(t *testing.T) {
	f := start(t)
	other := filepath.Join(t.TempDir(), "other.db")
	for _, sql := range []string{
		"ATTACH '" + other + "' AS other", "VACUUM INTO '" + other + "'", "PRAGMA secure_delete=off", "PRAGMA max_page_count=99999999",
		"PRAGMA user_version=9", "PRAGMA writable_schema=on", "SELECT * FROM pragma_database_list", "CREATE TEMP TABLE t(x)", "CREATE TABLE temp.t(x)", "COMMIT", "BEGIN",
		"DELETE FROM search_idx",
	} {
		if _, err := f.db().Exec(sql); err == nil {
			t.Errorf("%s was allowed", sql)
		}
	}
	_, err := f.client(t.Context(), f.call("COMMIT; ATTACH '"+other+"' AS other")).Exec("SELECT 1")
	if !abi.Is(err, abi.Refused) {
		t.Errorf("a migration that attaches: %v", err)
	}
	if _, err := os.Stat(other); err == nil {
		t.Error("the other file was made")
	}
	_, err = f.db().Exec("SELECT 1; SELECT 2")
	wantError(t, err, "exactly one statement")
}

func TestAllOrNothing(t *testing.T) {
	f := start(t)
	insert := store.SQL(`INSERT INTO notes VALUES (1, 'a')`)
	_, err := f.db().Batch(insert, insert)
	wantError(t, err, "UNIQUE")
	f.wantCount(0)

	call := f.call()
	db := f.client(t.Context(), call)
	wantError(t, db.Transaction(func() error {
		f.add(db, "a")
		f.wantCount(0) // another call reads meanwhile
		call.Release()
		return nil
	}), "no open transaction")
	wantError(t, db.Transaction(func() error {
		f.add(db, "a")
		return errors.New("changed my mind")
	}), "changed my mind")
	f.wantCount(0)

	f.check(db.Transaction(func() error {
		_, err := db.Batch(insert, insert)
		wantError(t, err, "UNIQUE")
		f.add(db, "b")
		return nil
	}))
	f.wantCount(1)
}

func TestAStatementWithAConditionWaitsOnlyIfItRuns(t *testing.T) {
	f := start(t)
	erase := store.SQL(`DELETE FROM notes`).If(`SELECT 1 FROM notes`)
	writer := f.db()
	f.check(writer.Transaction(func() error {
		f.add(writer, "a")
		impatient, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		answers, err := f.client(impatient, f.call()).Batch(erase, store.SQL(`SELECT 7`).As(store.AsValue))
		if got := string(bytes.Join(answers, []byte("|"))); got != "null|7" {
			t.Errorf("beside a writer: %s, %v", got, err)
		}
		return nil
	}))
	_, err := f.db().Batch(store.SQL(`SELECT 1`).If(`DELETE FROM notes`))
	wantError(t, err, "cannot change the store")
	_, err = f.db().Export(store.SQL(`SELECT 1`).As(store.AsCSV).If(`SELECT 1 WHERE false`))
	wantError(t, err, "cannot have a condition")
	f.wantCount(1)
	_, err = f.db().Batch(erase)
	f.check(err)
	f.wantCount(0)
}

func TestMigrations(t *testing.T) {
	f := start(t)
	f.add(f.db(), "kept")
	_, err := f.client(t.Context(), f.call("DELETE FROM notes", "nonsense")).Exec("SELECT 1")
	wantError(t, err, "migration 3")
	f.wantCount(1)
	_, err = f.client(t.Context(), f.call("ALTER TABLE notes ADD tag; ALTER TABLE notes RENAME tag TO label")).Exec("SELECT label FROM notes")
	f.check(err)
	_, err = f.db().Exec("SELECT 1")
	wantError(t, err, "has format 2")
}

func TestLimits(t *testing.T) {
	limittest.Cap(t, "Time: The call's own timeout", "The database: `store_mib`")
	f := start(t)
	const endless = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) `
	f.wantCount(0)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := f.client(ctx, f.call()).Exec(endless + `SELECT count(*) FROM n`)
	wantError(t, err, "deadline")

	_, err = store.RawRows[string](f.db(), endless+`SELECT hex(zeroblob(500000)) AS a FROM n LIMIT 33`)
	f.check(err)
	_, err = store.RawRows[string](f.db(), endless+`SELECT hex(zeroblob(500000)) AS a FROM n LIMIT 34`)
	wantError(t, err, "larger than 32 MiB")
	limittest.Near(t, "SQLite's memory for one connection: 256 MiB", "256 MiB of memory", 256<<20, func(n int) error {
		// A function's arguments are all held at once.
		const parts = 64
		hold := `SELECT printf(''` + strings.Repeat(`, CAST(zeroblob(?) AS TEXT)`, parts) + `)`
		_, err := start(t).db().Exec(hold, slices.Repeat([]any{n / parts}, parts)...)
		return err
	})

	limittest.Check(t, "One answer, or one value: 32 MiB", "32 MiB", 32<<20, func(n int) error {
		_, err := store.Value[int](f.db(), `SELECT length(zeroblob(?))`, n)
		return err
	})

	small := f.call("CREATE TABLE blobs(b)")
	small.Grant.StoreMiB = 1
	_, err = f.client(t.Context(), small).Exec(`INSERT INTO blobs VALUES (zeroblob(900000))`)
	f.check(err)
	_, err = f.client(t.Context(), small).Exec(`INSERT INTO blobs VALUES (zeroblob(200000))`)
	wantError(t, err, "limit of 1 MiB")
}

func TestManyWriteAndScrubFromTheStart(t *testing.T) {
	f := start(t)
	var writers sync.WaitGroup
	for range 12 {
		db := f.db()
		writers.Go(func() {
			if _, err := db.Batch(store.SQL(`SELECT count(*) FROM notes`), store.SQL(`INSERT INTO notes(body) VALUES ('a')`)); err != nil {
				t.Error(err)
			}
			if err := f.service.Scrub(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	f.wantCount(12)
}

func TestSearch(t *testing.T) {
	f := start(t)
	db := f.db()
	f.add(db, "Café in Łódź, STRASSE", "明天在北京开会OK", "東京タワーへ行きます", `say "NEAR" or-not 👍🏽`, "ｶﾞｽ Привет")
	for query, want := range map[string]string{
		"cafe": "[1]", "CAFE\u0301 lodz": "[1]", "straße": "[1]", "cafe 北京": "[]", "北京": "[2]", "京": "[2 3]", "京北": "[]", "开会ok": "[2]",
		"タワー": "[3]", "行きます": "[3]", `"near`: "[4]", "OR": "[4]", "or-not *": "[4]", "body:cafe": "[]", "👍": "[4]", "ガス": "[5]", "カス": "[]", "ПРИВЕТ": "[5]",
	} {
		got, err := store.Column[int](db, `SELECT rowid FROM search WHERE search MATCH match_words(?)`, query)
		if err != nil || fmt.Sprint(got) != want {
			t.Errorf("%s finds %v (%v), want %s", query, got, err, want)
		}
	}
}

func TestDeletedTextLeavesTheDisk(t *testing.T) {
	f := start(t)
	db := f.db()
	f.add(db, "first", "xylophonequartz", "last")
	f.check(f.service.Scrub(t.Context()))
	_, err := db.Exec(`DELETE FROM notes WHERE id = 2`)
	f.check(err)
	otherProcess := service.New(f.dirs)
	f.check(errors.Join(otherProcess.Scrub(t.Context()), otherProcess.Close()))
	files, err := filepath.Glob(filepath.Join(f.dirs.Skill("notes"), "*"))
	f.check(err)
	var all []byte
	for _, file := range files {
		data, err := os.ReadFile(file)
		f.check(err)
		all = append(all, data...)
		if info, _ := os.Stat(file); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("%s has mode %v", file, info.Mode())
		}
	}
	if bytes.Contains(all, []byte("ophonequartz")) || !bytes.Contains(all, []byte("first")) {
		t.Error("the files must hold the kept note and not the deleted one")
	}
}

func TestExport(t *testing.T) {
	limittest.Cap(t, "An export: None on the command line")
	f := start(t)
	call := f.call()
	db := f.client(t.Context(), call)
	f.add(db, "=1+1", "a,\"b\"\nc", " @x")
	export := func(query store.Statement) (string, error) {
		handle, err := db.Export(query)
		f.check(err)
		file, err := call.File(handle)
		f.check(err)
		reader, err := file.Open()
		f.check(err)
		defer func() { _ = reader.Close() }()
		data, err := io.ReadAll(reader)
		return string(data), err
	}
	query := store.SQL(`SELECT -id AS n, body FROM notes`)
	if got, _ := export(query.As(store.AsCSV)); got != "n,body\n-1,'=1+1\n-2,\"a,\"\"b\"\"\nc\"\n-3,' @x\n" {
		t.Errorf("CSV is %q", got)
	}
	if got, _ := export(query.As(store.AsJSONText)); !strings.HasPrefix(got, `[{"n":-1,"body":"=1+1"},`) {
		t.Errorf("JSON is %q", got)
	}
	large, err := export(store.SQL(`SELECT hex(zeroblob(6000000)) AS a FROM notes`).As(store.AsCSV))
	if err != nil || len(large) < 36_000_000 {
		t.Errorf("a large export gave %d bytes and %v", len(large), err)
	}
	_, err = export(store.SQL(`DELETE FROM notes RETURNING id`).As(store.AsCSV))
	wantError(t, err, "cannot change")
	f.wantCount(3)
}

func TestATableIsLaidOutAndItsPaddingIsBounded(t *testing.T) {
	f := start(t)
	answers, err := f.db().Batch(
		store.SQL(`SELECT 'a' || char(10) || 'row' AS "FIRST ONE", NULL AS B, 7 AS C UNION ALL SELECT '漢', 'b', NULL`).As(store.AsTable),
		store.SQL(`SELECT 1 WHERE false`).As(store.AsTable),
	)
	f.check(err)
	if got := fmt.Sprintf("%s", answers); got != `["FIRST ONE  B  C\na row         7\n漢         b\n" null]` {
		t.Errorf("the tables are %s", got)
	}
	// One long cell would pad every other row, to 100 GB in all.
	_, err = f.db().Batch(store.SQL(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)
		SELECT iif(i = 100000, hex(zeroblob(500000))), i FROM n`).As(store.AsTable))
	wantError(t, err, "larger than 32 MiB")
}

func TestScrubGivesRoomBack(t *testing.T) {
	f := start(t)
	db := f.client(t.Context(), f.call("CREATE TABLE blobs(b); INSERT INTO blobs VALUES (zeroblob(10000000))"))
	_, err := db.Exec(`DELETE FROM blobs`)
	f.check(errors.Join(err, f.service.Scrub(t.Context())))
	info, err := os.Stat(filepath.Join(f.dirs.Skill("notes"), service.FileName))
	f.check(err)
	if info.Size() > 1<<20 {
		t.Errorf("the emptied store takes %d bytes", info.Size())
	}
}

func TestSkillsHaveStoresApart(t *testing.T) {
	f := start(t)
	other := f.call()
	other.Skill = "other"
	f.add(f.client(t.Context(), other), "not for notes")
	f.wantCount(0)
}
