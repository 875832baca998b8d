package desktopdb_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillhost/skillhost/hostfns/desktopdb"
	standin "github.com/skillhost/skillhost/internal/standin/desktopdb"
	people "github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/testhost"
)

// importer is the real binary beside a Desktop profile and a signal-cli stand-in.
type importer struct {
	*testhost.Host
	t       *testing.T
	profile *standin.Profile
	daemon  *people.Daemon
	config  string
}

type importResult struct {
	Imported, Skipped, Total int
	Newest                   int64 `json:"max_ts_ms"`
	Platform, Source         string
	Since                    *string
	Incremental              bool
}

type storedMessage struct {
	Body, Sender string
	QuoteID      string `json:"quote_id"`
	IsRead       bool   `json:"is_read"`
	Edited       bool
	Deleted      bool
	Reactions    map[string]string
	Attachments  []struct{ Filename string }
}

func newImporter(t *testing.T) *importer {
	t.Parallel()
	daemon := testhost.Signal(t, people.Options{})
	i := &importer{t: t, profile: desktopdb.NewProfile(t, t.TempDir()), daemon: daemon}
	i.config = testhost.SignalBlock(daemon) + fmt.Sprintf("[services.signal-desktop-db]\npath = %q\n", i.profile.Dir)
	i.Host = testhost.New(t, i.config)
	return i
}

func (i *importer) tool(name string, args ...string) testhost.Result {
	return i.Run(append([]string{"run", "signal-cli", name, "--json"}, args...)...)
}

func (i *importer) want(tool string, imported, total int) importResult {
	i.t.Helper()
	got := i.tool(tool).JSON[importResult]()
	if got.Imported != imported || got.Total != total || got.Skipped != total-imported {
		i.t.Fatalf("%s gave %+v, want %d of %d", tool, got, imported, total)
	}
	return got
}

func (i *importer) chat(who string) []storedMessage {
	return i.tool("get_conversation", who).JSON[struct{ Messages []storedMessage }]().Messages
}

func (i *importer) wantBodies(who string, want ...string) {
	i.t.Helper()
	var got []string
	for _, m := range i.chat(who) {
		got = append(got, m.Body)
	}
	if !slices.Equal(got, want) {
		i.t.Errorf("the chat with %s is %q, want %q", who, got, want)
	}
}

func filesUnder(t *testing.T, dir string) map[string][]byte {
	files := map[string][]byte{}
	desktopdb.Must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path], err = os.ReadFile(path)
		}
		return err
	}))
	return files
}

const day = 24 * 60 * 60 * 1000

var lastMonth = time.Now().UnixMilli() - 30*day

func TestImportKeepsContentAndTouchesNothingElse(t *testing.T) {
	i, at := newImporter(t), lastMonth
	desktopdb.Must(t, i.profile.Add(
		standin.Message{Chat: "Hiking", From: people.Alice.UUID, SentAt: at, Body: "😀 \ufffc bring the map", Unread: true,
			JSON: `{"bodyRanges":[{"start":3,"length":1,"mentionAci":"` + people.Bob.UUID + `"}],"reactions":[{"emoji":"👍","fromId":"c-Bob","timestamp":1}]}`},
		standin.Message{Chat: "Hiking", SentAt: at + 1, Body: "third try", JSON: fmt.Sprintf(`{"quote":{"id":%d,"authorAci":%q},
			"editHistory":[{"timestamp":%d,"body":"third try"},{"timestamp":%d,"body":"earlier-revision"}],
			"attachments":[{"contentType":"image/png","fileName":"map.png","localKey":"attachment-key"}]}`, at, people.Alice.UUID, at+9, at+8)},
		standin.Message{Chat: "Carol", From: people.Carol.UUID, SentAt: at + 2, Body: "expired-text"},
	), i.profile.Exec(`UPDATE messages SET expireTimer = 60, expirationStartTimestamp = sent_at WHERE body = 'expired-text';
		INSERT INTO items VALUES ('identityKeyMap', '{"value":"account-secret"}')`))
	before, scratch := filesUnder(t, i.profile.Dir), t.TempDir()
	i.Env = append(i.Env, "TMPDIR="+scratch, "SQLITE_TMPDIR="+scratch)

	i.Run("import", "desktop").Expect(0, "Imported 2 of 2 messages", "read 3 of 3 rows")
	if again := i.want("import_desktop", 0, 2); again.Newest != at+1 || again.Source != i.profile.Database || again.Platform == "" {
		t.Errorf("got %+v", again)
	}
	got := i.chat("Hiking")
	if len(got) != 2 || got[0].Body != "😀 @Bob bring the map" || got[0].Reactions[people.Bob.Number] != "👍" ||
		got[1].Sender != people.Me.Number || !got[1].Edited || got[1].QuoteID != fmt.Sprint(at) || got[1].Attachments[0].Filename != "map.png" {
		t.Errorf("got %+v", got)
	}
	i.tool("search_messages", "THIRD").Expect(0, "third try")

	if !maps.EqualFunc(before, filesUnder(t, i.profile.Dir), bytes.Equal) || len(filesUnder(t, scratch)) > 0 {
		t.Error("Signal's folder changed, or a temporary file was left")
	}
	for _, secret := range []string{fmt.Sprintf("%x", i.profile.Key), string(i.profile.Key), "account-secret", "attachment-key", "expired-text", "earlier-revision"} {
		if files := i.FilesHolding(secret); len(files) > 0 {
			t.Errorf("%q is in %v", secret, files)
		}
	}
}

func TestLiveAndImportedCopiesAreOneMessage(t *testing.T) {
	i := newImporter(t)
	first := i.daemon.Receive(people.Message{From: people.Alice, Text: "live first", Timestamp: lastMonth})
	i.tool("receive_messages").Expect(0, "live first")
	sent := i.tool("send_message", "Alice", "sent here", "--yes").JSON[struct{ Timestamp int64 }]().Timestamp
	desktopdb.Must(t, i.profile.Add(
		standin.Message{Chat: "Alice", From: people.Alice.UUID, SentAt: first, Body: "live first"},
		standin.Message{Chat: "Alice", From: people.Alice.UUID, SentAt: first + 1, Body: "imported first"},
		standin.Message{Chat: "Alice", SentAt: sent, Body: "sent here"},
	))
	i.want("import_desktop", 1, 3)
	i.daemon.Receive(people.Message{From: people.Alice, Text: "imported first", Timestamp: first + 1})
	i.tool("receive_messages").Expect(0)
	i.wantBodies("Alice", "live first", "imported first", "sent here")
}

func TestAChatIsOneUnderEitherIDAndOnlyNotesToSelfAreDeleted(t *testing.T) {
	i, at := newImporter(t), lastMonth
	desktopdb.Must(t, i.profile.Exec(`INSERT INTO conversations (id, type, e164) VALUES ('c-ByNumber', 'private', '+12025550101')`), i.profile.Add(
		standin.Message{Chat: "Alice", From: people.Alice.UUID, SentAt: at, Body: "in"},
		standin.Message{Chat: "ByNumber", SentAt: at + 1, Body: "out"},
		standin.Message{Chat: "Me", SentAt: at + 2, Body: "note"},
	))
	i.daemon.Close() // an import needs no signal-cli
	i.want("import_desktop", 3, 3)
	i.wantBodies(people.Me.Number, "note")
	i.tool("delete_local_messages", people.Me.Number, "--yes").Expect(0)
	i.wantBodies(people.Me.Number)
	for _, id := range []string{people.Alice.Number, people.Alice.UUID, "Alice"} {
		i.wantBodies(id, "in", "out")
	}
}

func TestSyncReadsWhatIsNewOrMayHaveChanged(t *testing.T) {
	i, now := newImporter(t), time.Now().UnixMilli()
	fromBob := func(at int64, body string) standin.Message {
		return standin.Message{Chat: "Bob", From: people.Bob.UUID, SentAt: at, Body: body}
	}
	desktopdb.Must(t, i.profile.Add(fromBob(lastMonth, "old"), fromBob(now-day, "regretted"), fromBob(now+999*day, "wrong clock")))
	if first := i.want("sync_desktop", 3, 3); first.Incremental || first.Since != nil {
		t.Errorf("got %+v", first)
	}
	desktopdb.Must(t, i.profile.Add(fromBob(lastMonth+1, "arrived late")),
		i.profile.Exec(`UPDATE messages SET body = NULL, isErased = 1, json = '{"deletedForEveryone":true}' WHERE body = 'regretted'`))
	if second := i.want("sync_desktop", 1, 3); !second.Incremental || second.Since == nil {
		t.Errorf("got %+v", second)
	}
	i.wantBodies("Bob", "old", "arrived late", "", "wrong clock")
	if files := i.FilesHolding("regretted"); len(files) > 0 {
		t.Errorf("the deleted text is still in %v", files)
	}
	i.want("sync_desktop", 0, 2)
}

func TestASyncDoesNotBringBackWhatWasDeletedHere(t *testing.T) {
	i, now := newImporter(t), time.Now().UnixMilli()
	desktopdb.Must(t, i.profile.Add(
		standin.Message{Chat: "Alice", SentAt: now - 2*day, Body: "pruned"},
		standin.Message{Chat: "Alice", SentAt: now - 2000, Body: "kept"},
		standin.Message{Chat: "Bob", SentAt: now - 1000, Body: "deleted", JSON: fmt.Sprintf(`{"editHistory":[{"timestamp":%d},{"timestamp":%d}]}`, now+day, now-1000)},
	))
	i.want("import_desktop", 3, 3)
	i.tool("delete_local_messages", "Bob", "--yes").Expect(0)
	i.tool("prune_store", "1", "--yes").Expect(0)
	desktopdb.Must(t, i.profile.Add(standin.Message{Chat: "Bob", SentAt: time.Now().UnixMilli() + 1, Body: "later"}))
	i.want("sync_desktop", 1, 4)
	i.wantBodies("Alice", "kept")
	i.wantBodies("Bob", "later")

	i.want("import_desktop", 2, 4)
	desktopdb.Must(t, i.profile.Add(standin.Message{Chat: "Bob", SentAt: now - 500, Body: "arrived late"}))
	i.want("sync_desktop", 1, 5)
}

func TestImportsThatAreRefused(t *testing.T) {
	i := newImporter(t)
	desktopdb.Must(t, i.profile.Add(standin.Message{Chat: "Alice", SentAt: lastMonth, Body: "private"}))
	i.Configure(i.config + "[skills.signal-cli]\ngrants = { signal-desktop-db = \"none\" }\n")
	i.Run("import", "desktop").Expect(3, "no grant")
	i.Configure(i.config + "[skills.signal-cli]\nchats = [\"+12025550102\"]\n")
	i.Run("import", "desktop").Expect(3)
	i.Configure(strings.Replace(i.config, people.Me.Number, people.Bob.Number, 1))
	i.Run("import", "desktop").Expect(2, "not the account of this store")

	i.Configure(i.config)
	desktopdb.Must(t, os.WriteFile(filepath.Join(i.profile.Dir, "config.json"), fmt.Appendf(nil, `{"key":"%064d"}`, 0), 0o600))
	i.Run("import", "desktop").Expect(1, "the key does not open the database")
	if files := i.FilesHolding("private"); len(files) > 0 {
		t.Errorf("imported into %v", files)
	}
}

func TestNoOtherBuiltInSkillHasTheGrant(t *testing.T) {
	defaults, err := os.ReadFile(filepath.Join(testhost.Root(), "skills.toml"))
	desktopdb.Must(t, err)
	var holders []string
	for _, block := range strings.Split(string(defaults), "\n[skills.")[1:] {
		if name, rest, _ := strings.Cut(block, "]"); strings.Contains(rest, "signal-desktop-db") {
			holders = append(holders, name)
		}
	}
	if !slices.Equal(holders, []string{"signal-cli"}) {
		t.Errorf("granted to %v", holders)
	}
}

func TestASyncStartsTheClockOfWhatWasReadInDesktop(t *testing.T) {
	i := newImporter(t)
	sent := i.daemon.Receive(people.Message{From: people.Alice, Text: "fleeting", Timestamp: lastMonth, ExpiresIn: 3600})
	i.tool("receive_messages").Expect(0, "fleeting")
	desktopdb.Must(t, i.profile.Add(standin.Message{Chat: "Alice", From: people.Alice.UUID, SentAt: sent, Body: "fleeting"}),
		i.profile.Exec(fmt.Sprintf(`UPDATE messages SET expireTimer = 7200, expirationStartTimestamp = %d`, time.Now().Add(-90*time.Minute).UnixMilli())))
	i.want("sync_desktop", 0, 1)
	i.wantBodies("Alice") // the stored copy has the shorter timer, so that the test need not wait
}
