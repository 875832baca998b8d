package desktopdb

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/skillhost/skillhost/hostfns"
	standin "github.com/skillhost/skillhost/internal/standin/desktopdb"
	people "github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
	api "github.com/skillhost/skillhost/sdk/desktopdb"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := cmp.Or(errs...); err != nil {
		t.Fatal(err)
	}
}

func newProfile(t *testing.T, dir string) *standin.Profile {
	t.Helper()
	profile, err := standin.Create(dir)
	must(t, err)
	t.Cleanup(func() { _ = profile.Close() })
	return profile
}

func request(t *testing.T, dir, op string, query api.Query) ([]byte, error) {
	service, _ := New(hostfns.Env{Name: api.Service}, &kinds.DesktopDB{Path: dir})
	call := new(hostfns.Call)
	defer call.Release()
	body, _ := json.Marshal(query)
	action, err := service.Prepare(t.Context(), call, op, body)
	if err != nil {
		return nil, err
	}
	if action.Effect != abi.Read || action.ChatsChecked {
		t.Errorf("%s is classed as %+v", op, action)
	}
	return action.Run(t.Context())
}

func readMessages(t *testing.T, dir string, query api.Query) (page api.Page, messages []json.RawMessage) {
	t.Helper()
	reply, err := request(t, dir, api.OpMessages, query)
	header, rest, _ := bytes.Cut(reply, []byte("\n"))
	must(t, err, json.Unmarshal(header, &page), json.Unmarshal(rest, &messages))
	return page, messages
}

func wantMessages(t *testing.T, dir string, want ...string) {
	t.Helper()
	short := strings.NewReplacer(people.Me.UUID, "Me", people.Alice.UUID, "Alice", people.Bob.UUID, "Bob", people.Hiking.ID, "Hiking", `"`, "")
	_, messages := readMessages(t, dir, api.Query{})
	var got []string
	for _, message := range messages {
		got = append(got, short.Replace(string(message)))
	}
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestRowsBecomeMessages(t *testing.T) {
	profile, now := newProfile(t, t.TempDir()), time.Now().UnixMilli()
	alice, bob := people.Alice.UUID, people.Bob.UUID
	must(t, profile.Add(
		standin.Message{Chat: "Alice", From: people.Alice.Number, SentAt: 1, Body: "by number", Unread: true},
		standin.Message{Chat: "Hiking", SentAt: 2, Body: "\ufffc go", JSON: `{"bodyRanges":[{"start":0,"length":1,"mentionAci":"` + bob + `"},
			{"start":2,"length":2,"style":1}],"quote":{"id":"1","author":"+12025550101"},"reactions":[{"emoji":"👍","fromId":"c-Bob","timestamp":9}]}`},
		standin.Message{Chat: "Bob", From: strings.ToUpper(bob), SentAt: 3, Body: "third", JSON: `{"editHistory":[{"timestamp":9},{"timestamp":8},{"timestamp":3}],"sticker":7}`},
		standin.Message{Chat: "Alice", From: alice, SentAt: 4, Body: "gone", JSON: `{"deletedForEveryone":true}`},
		standin.Message{Chat: "Alice", From: alice, SentAt: 5, JSON: `{"attachments":[{"contentType":"image/png"}]}`},
		standin.Message{Chat: "Alice", From: alice, SentAt: 6, JSON: `{"attachments":[{"contentType":"text/x-signal-plain"},{"contentType":"a/b","fileName":"old","id":"4711","localKey":"secret"}]}`},
		standin.Message{Chat: "Alice", From: alice, SentAt: 7},
		standin.Message{Chat: "Alice", From: alice, SentAt: 8, Body: "expired"},
		standin.Message{Chat: "Alice", From: alice, SentAt: 9, Body: "running"},
		standin.Message{Chat: "Alice", From: alice, SentAt: 10, Body: "a call"},
		standin.Message{Chat: "Alice", From: alice, SentAt: 11},
		standin.Message{Chat: "Twin", SentAt: 12, JSON: `{"contact":[{"name":{"givenName":"Dana"},"number":[{"value":"+12025550104"}]}]}`},
	), profile.Exec(fmt.Sprintf(`
		UPDATE messages SET isViewOnce = 1 WHERE sent_at = 5;
		INSERT INTO message_attachments VALUES ('m-7', -1, 'attachment', 0, 3, 'c/d', 'new', NULL, NULL, NULL, 'p', 'secret'),
			('m-7', -1, 'quote', 0, 3, 'c/d', 'thumb', NULL, NULL, NULL, 'p', 'secret');
		UPDATE messages SET expireTimer = 3600, expirationStartTimestamp = iif(sent_at = 8, 8, %d) WHERE sent_at IN (8, 9);
		UPDATE messages SET type = 'call-history' WHERE sent_at = 10;
		INSERT INTO conversations (rowid, id, type, e164) VALUES (-1, 'c-Twin', 'private', '+12025550102')`, now)))

	wantMessages(t, profile.Dir,
		"{chat:Alice,author:Alice,timestamp:1,text:by number,unread:true}",
		"{chat:Hiking,author:Me,timestamp:2,text:\ufffc go,ranges:[{start:0,length:1,mention:Bob},{start:2,length:2,style:BOLD}],"+
			"quoteAuthor:Alice,quoteTimestamp:1,reactions:[{author:Bob,emoji:👍,timestamp:9}]}",
		"{chat:Bob,author:Bob,timestamp:3,text:third,edits:[8,9]}",
		"{chat:Alice,author:Alice,timestamp:4,deleted:true}",
		"{chat:Alice,author:Alice,timestamp:5,viewOnce:true}",
		"{chat:Alice,author:Alice,timestamp:6,attachments:[{contentType:a/b,filename:old}]}",
		"{chat:Alice,author:Alice,timestamp:7,attachments:[{contentType:c/d,filename:new,size:3}]}",
		fmt.Sprintf("{chat:Alice,author:Alice,timestamp:9,text:running,expiresIn:3600,timerStart:%d}", now),
		"{chat:Bob,author:Me,timestamp:12,contacts:[Dana, +12025550104]}",
	)
}

func TestAnOlderSchema(t *testing.T) {
	profile := newProfile(t, t.TempDir())
	must(t, profile.Add(standin.Message{Chat: "Hiking", From: people.Bob.UUID, SentAt: 1, Body: "old"}), profile.Exec(`
		ALTER TABLE messages RENAME sourceServiceId TO sourceUuid; ALTER TABLE messages DROP isViewOnce;
		ALTER TABLE conversations RENAME serviceId TO uuid; DROP TABLE message_attachments`))
	wantMessages(t, profile.Dir, "{chat:Hiking,author:Bob,timestamp:1,text:old}")
}

func TestPagesCoverEveryRowOnceAndSkipWhatIsKnown(t *testing.T) {
	const first, total = 1790000000000, pageRows + 700
	profile := newProfile(t, t.TempDir())
	must(t, profile.Generate(total, first), profile.Exec("UPDATE messages SET body = hex(zeroblob(30000)) WHERE rowid < 100"))
	count := func(query api.Query) (messages int) {
		for {
			page, rows := readMessages(t, profile.Dir, query)
			if size := len(fmt.Sprintf("%s", rows)); page.Count != int64(len(rows)) || size > pageBytes+100_000 {
				t.Fatalf("a page of %d messages and %d bytes says %+v", len(rows), size, page)
			}
			if page.Scanned == 0 {
				return messages
			}
			query.After, messages = page.Last, messages+len(rows)
		}
	}
	if got := count(api.Query{}); got != total {
		t.Errorf("got %d messages", got)
	}
	must(t, profile.Add(standin.Message{Chat: "Alice", From: people.Alice.UUID, SentAt: 1, Body: "arrived late"}))
	if got := count(api.Query{KnownRows: total, KnownBefore: first + (total-10)*1000}); got != 11 {
		t.Errorf("got %d messages, want the 10 recent ones and the late one", got)
	}
}

func TestOnlyTheTwoReadsExist(t *testing.T) {
	for _, op := range []string{"sql", "key", ""} {
		if _, err := request(t, t.TempDir(), op, api.Query{}); !abi.Is(err, abi.Refused) {
			t.Errorf("%q: %v", op, err)
		}
	}
}

func TestTheFolderIsFoundOrTheSettingNamed(t *testing.T) {
	if _, err := request(t, t.TempDir(), api.OpSummary, api.Query{}); !abi.Is(err, abi.Unreachable) || !strings.Contains(abi.AsError(err).Hint, "set path") {
		t.Errorf("got %v", err)
	}
	user := t.TempDir()
	profile := newProfile(t, filepath.Join(user, "staged"))
	for _, variable := range []string{"HOME", "USERPROFILE", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(variable, user)
	}
	if _, err := new(Service).Check(t.Context()); !errors.Is(err, hostfns.ErrNotSetUp) {
		t.Errorf("got %v", err)
	}
	folders := usualFolders()
	dir := folders[len(folders)-1]
	must(t, profile.Close(), os.MkdirAll(filepath.Dir(dir), 0o700), os.Rename(profile.Dir, dir))
	var summary api.Summary
	reply, err := request(t, "", api.OpSummary, api.Query{})
	must(t, err, json.Unmarshal(reply, &summary))
	if summary.Source != databasePath(dir) || summary.Platform != runtime.GOOS || summary.Owner.Number != people.Me.Number || len(summary.Chats) != 5 {
		t.Errorf("got %+v", summary)
	}
}
