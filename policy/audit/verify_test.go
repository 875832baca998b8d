package audit

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillhost/skillhost/internal/limittest"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// openAtNoon opens a log whose clock stands still until the test moves it.
func openAtNoon(t testing.TB) (*Log, *time.Time) {
	l := must(Open(t.TempDir()))
	t.Cleanup(func() { check(l.Close()) })
	now := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	l.now = func() time.Time { return now }
	return l, &now
}

func appendMany(l *Log, n int) {
	for range n {
		check(l.Append(Record{Caller: "cli", Skill: "notes", Decision: Allowed}))
	}
}

// rewrite replaces the first segment, as an editor would.
func rewrite(l *Log, edit func(lines []string) []string) {
	path := l.path(1, recordsExt)
	lines := edit(slices.Collect(strings.Lines(string(must(os.ReadFile(path))))))
	check(os.WriteFile(path+".new", []byte(strings.Join(lines, "")), 0o600))
	check(os.Rename(path+".new", path))
}

func reboot(l *Log) { l.boot[0]++ }

func wantFinding(t *testing.T, findings []Finding, text string) {
	t.Helper()
	if !slices.ContainsFunc(findings, func(f Finding) bool { return strings.Contains(f.Message, text) }) {
		t.Errorf("no finding says %q in %+v", text, findings)
	}
}

func wantWhole(t *testing.T, l *Log, records int) Verification {
	t.Helper()
	v := must(l.Verify())
	if !v.OK() || v.Records != records {
		t.Fatalf("want %d good records, got %+v", records, v)
	}
	return v
}

func TestTamperingFailsBeforeAndAfterFurtherAppends(t *testing.T) {
	replace := func(i int, old, text string) func([]string) []string {
		return func(lines []string) []string {
			lines[i] = strings.Replace(lines[i], old, text, 1)
			return lines
		}
	}
	for name, c := range map[string]struct {
		edit          func([]string) []string
		before, after string
	}{
		"same length": {replace(3, Allowed, Refused), "record 4 is not as written", ""},
		"longer":      {replace(3, "notes", "other notes"), "record 4 is not as written", ""},
		"last":        {replace(9, Allowed, Refused), "record 10 is not as written", ""},
		"renumbered":  {replace(3, `"seq":4`, `"seq":400`), "record 4 is not as written", ""},
		"gap":         {func(l []string) []string { return slices.Delete(l, 3, 5) }, "records 4 to 5 are missing", ""},
		"start":       {func(l []string) []string { return l[2:] }, "records 1 to 2 are missing", ""},
		"repeat":      {func(l []string) []string { return append(l, l[1]) }, "record 2 is repeated", ""},
		"junk":        {func(l []string) []string { return slices.Insert(l, 2, "junk\n") }, "a line after record 2", ""},
		"cut":         {func(l []string) []string { return l[:7] }, "ends at record 7", "records 8 to 10 are missing"},
		"emptied":     {func([]string) []string { return nil }, "ends at record 0", "records 1 to 10 are missing"},
		"half a line": {func(l []string) []string { return append(l[:9], l[9][:20]) }, "ends at record 9", "record 10 is missing"},
	} {
		t.Run(name, func(t *testing.T) {
			l, _ := openAtNoon(t)
			appendMany(l, 10)
			wantWhole(t, l, 10)
			rewrite(l, c.edit)
			wantFinding(t, must(l.Verify()).Problems, c.before)
			appendMany(l, 2)
			if c.after == "" {
				c.after = c.before
			}
			wantFinding(t, must(l.Verify()).Problems, c.after)
		})
	}
}

func TestRemovingTheHeadOrKeyDoesNotHideACut(t *testing.T) {
	for _, name := range []string{"head", "key"} {
		l, _ := openAtNoon(t)
		appendMany(l, 10)
		rewrite(l, func(lines []string) []string { return lines[:7] })
		check(os.Remove(filepath.Join(l.dir, name)))
		l = must(Open(l.dir))
		wantFinding(t, must(l.Verify()).Problems, "records after record 7 may have been removed")
		appendMany(l, 2)
		wantFinding(t, must(l.Verify()).Problems, "records after record 7 may have been removed")
	}
}

func TestRemovingAllRecordsShows(t *testing.T) {
	l, _ := openAtNoon(t)
	appendMany(l, 3)
	check(os.RemoveAll(l.recordsDir()))
	appendMany(l, 1)
	wantFinding(t, must(l.Verify()).Problems, "records 1 to 3 are missing")
}

func TestPowerCutIsNoTampering(t *testing.T) {
	for name, edit := range map[string]func([]string) []string{
		"short": func(l []string) []string { return l[:7] },
		"torn":  func(l []string) []string { return append(l[:7], l[7][:30]) },
		"hole":  func(l []string) []string { l[7] = strings.Repeat("\x00", len(l[7])); return l },
	} {
		t.Run(name, func(t *testing.T) {
			l, _ := openAtNoon(t)
			appendMany(l, 4)
			check(l.AppendDurable(Record{Effect: "send"}))
			appendMany(l, 5)
			rewrite(l, edit)
			reboot(l)
			wantFinding(t, wantWhole(t, l, 7).Notes, "3 unsynced records after record 7")
			appendMany(l, 1)
			wantFinding(t, wantWhole(t, l, 9).Notes, "3 unsynced records after record 7")
		})
	}
}

func TestRestartExcusesOnlyRecentUnsyncedRecords(t *testing.T) {
	for name, settle := range map[string]func(*Log, *time.Time){
		"durable": func(l *Log, _ *time.Time) { check(l.AppendDurable(Record{})) },
		"old":     func(l *Log, now *time.Time) { *now = now.Add(2 * syncAfter); appendMany(l, 1) },
	} {
		t.Run(name, func(t *testing.T) {
			l, now := openAtNoon(t)
			appendMany(l, 5)
			settle(l, now)
			rewrite(l, func(lines []string) []string { return lines[:4] })
			reboot(l)
			wantFinding(t, must(l.Verify()).Problems, "ends at record 4")
		})
	}
}

func TestRestartDoesNotExcuseAnEdit(t *testing.T) {
	l, _ := openAtNoon(t)
	appendMany(l, 3)
	rewrite(l, func(lines []string) []string {
		lines[1] = strings.Replace(lines[1], Allowed, Refused, 1)
		return lines
	})
	reboot(l)
	appendMany(l, 1)
	wantFinding(t, must(l.Verify()).Problems, "record 2 is not as written")
}

func TestHeadBehindTheRecordsCatchesUp(t *testing.T) {
	for behind := range 8 {
		l, _ := openAtNoon(t)
		l.segmentSize = 400
		appendMany(l, behind)
		path := filepath.Join(l.dir, "head")
		old := must(os.ReadFile(path))
		appendMany(l, 12-behind)
		check(os.WriteFile(path, old, 0o600))
		appendMany(l, 1)
		wantWhole(t, l, 13)
	}
}

func TestPruneKeepsTheChainWhole(t *testing.T) {
	l, now := openAtNoon(t)
	start := *now
	for range 4 {
		appendMany(l, 5)
		*now = now.AddDate(0, 0, 1)
	}
	cutoff := start.Add(36 * time.Hour)
	if p := must(l.Prune(cutoff, true)); p.Records != 10 {
		t.Fatalf("dry run: %+v", p)
	}
	wantWhole(t, l, 20)
	must(l.Prune(cutoff, false))
	v := wantWhole(t, l, 11)
	wantFinding(t, v.Notes, "10 records up to record 10 were pruned")
	if first := must(l.segments())[0]; first != 11 || v.First != 11 {
		t.Errorf("the log starts at %d, the chain at %d", first, v.First)
	}

	check(os.Remove(l.path(11, recordsExt)))
	wantFinding(t, must(l.Verify()).Problems, "records 11 to 15 are missing")
	must(l.Prune(now.Add(time.Second), false))
	wantFinding(t, wantWhole(t, l, 1).Notes, "found 1 problems")
}

func TestRecordsHoldNoFullRecipientNoticeOrEndlessField(t *testing.T) {
	limittest.Cap(t, "A field of a record: 512 bytes")
	l, _ := openAtNoon(t)
	other, _ := openAtNoon(t)
	const id = "+12025550101"
	shown := l.Recipient(id)
	if !strings.HasSuffix(shown, "…0101") || shown == other.Recipient(id) || shown != must(Open(l.dir)).Recipient(id) {
		t.Errorf("recipient %q is not keyed by the log", shown)
	}
	fits := strings.Repeat("a", 512)
	check(l.Append(Record{Recipients: []string{shown}, Command: fits, Operation: fits + "b", Notice: NoticePruned}))
	r := must(l.Query(Filter{}, 0, 1)).Records[0]
	if r.Command != fits || r.Operation != fits+"…(1 more bytes)" || r.Notice != "" {
		t.Errorf("got %+v", r)
	}
	if bytes.Contains(must(l.readSegment(1)), []byte(id)) {
		t.Error("the id is in the log")
	}
}

func TestFilesAreOwnerOnly(t *testing.T) {
	l, _ := openAtNoon(t)
	l.segmentSize = 1
	appendMany(l, 2)
	for _, path := range slices.Concat(must(filepath.Glob(l.dir+"/*")), must(filepath.Glob(l.dir+"/*/*"))) {
		if mode := must(os.Stat(path)).Mode(); mode&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", path, mode)
		}
	}
}

func TestAClockThatIsSetBreaksNothing(t *testing.T) {
	l, now := openAtNoon(t)
	noon := *now
	for _, years := range []int{0, 1, 0, -1, 0} {
		*now = noon.AddDate(years, 0, 0)
		appendMany(l, 3)
	}
	wantWhole(t, l, 15)
	if today := must(l.Query(Filter{Since: noon, Until: noon.Add(time.Hour)}, 0, 100)); len(today.Records) != 9 {
		t.Errorf("found %d of today's 9 records", len(today.Records))
	}
}

func TestFindingsPastTheLimitAreCounted(t *testing.T) {
	limittest.Cap(t, "Findings of `host audit verify`: 1,000 problems")
	for _, past := range []int{0, 1} {
		l, _ := openAtNoon(t)
		appendMany(l, 2*(1000+past)+1)
		rewrite(l, func(lines []string) (kept []string) {
			for pair := range slices.Chunk(lines, 2) {
				kept = append(kept, pair[0])
			}
			return kept
		})
		if found := must(l.Verify()); len(found.Problems) != 1000 || found.Omitted != past {
			t.Errorf("%d past the limit: %d are listed and %d omitted", past, len(found.Problems), found.Omitted)
		}
	}
}
