package audit

import (
	"errors"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

func pick(random *rand.Rand, values ...string) string { return values[random.IntN(len(values))] }

func randomRecord(random *rand.Rand) Record {
	return Record{
		Caller:   pick(random, "cli", "token:<phone>", "event"),
		Skill:    pick(random, "signal", "signal-cli", "slack"),
		Service:  pick(random, "", "signal", "slack"),
		Effect:   pick(random, "read", "read", "send"),
		Decision: pick(random, Allowed, Allowed, Allowed, Refused, Parked),
	}
}

func TestQueriesAgreeWithAPlainScan(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	l, now := openAtNoon(t)
	l.segmentSize = 6000
	var all []Record
	for i := range 400 {
		*now = now.Add(time.Duration(random.IntN(900)) * time.Second)
		r := randomRecord(random)
		check(l.Append(r))
		r.Seq, r.Time = uint64(i+1), *now
		all = append(all, r)
	}
	l = must(Open(l.dir))
	nepal := time.FixedZone("", (5*60+45)*60)
	for range 40 {
		f := Filter{
			Caller: pick(random, "", "token:<phone>"), Skill: pick(random, "", "signal"), Decision: pick(random, "", Refused),
			Since: all[random.IntN(200)].Time, Until: all[200+random.IntN(200)].Time,
		}
		var want []uint64
		wantGroups, wantHours := map[Group]int{}, map[string]int{}
		for _, r := range all {
			if (f.Caller == "" || f.Caller == r.Caller) && (f.Skill == "" || f.Skill == r.Skill) &&
				(f.Decision == "" || f.Decision == r.Decision) && !r.Time.Before(f.Since) && r.Time.Before(f.Until) {
				want = append(want, r.Seq)
				wantGroups[r.group()]++
				wantHours[r.Time.In(nepal).Format("Jan 2 15:00")]++
			}
		}

		var forward, paged []uint64
		for r, err := range l.Records(f, 0) {
			forward = append(forward, must(r, err).Seq)
		}
		for page := (Page{Next: 1000}); page.Next != 0; {
			page = must(l.Query(f, page.Next, 17))
			for _, r := range page.Records {
				paged = append(paged, r.Seq)
			}
		}
		slices.Reverse(paged)
		groups, hours := map[Group]int{}, map[string]int{}
		for _, c := range must(l.Counts(f)) {
			groups[c.Group] = c.Records
		}
		for _, b := range must(l.Activity(f, Hourly, nepal)) {
			hours[b.Start.Format("Jan 2 15:04")] = b.Records
		}
		if !slices.Equal(forward, want) || !slices.Equal(paged, want) || !maps.Equal(groups, wantGroups) || !maps.Equal(hours, wantHours) {
			t.Fatalf("%+v:\nwant %v %v %v\ngot %v %v %v %v", f, want, wantGroups, wantHours, forward, paged, groups, hours)
		}
	}
}

func TestForgedSummaryHidesNothing(t *testing.T) {
	l, _ := openAtNoon(t)
	l.segmentSize = 1
	appendMany(l, 2)
	path := l.path(1, summaryExt)
	check(os.WriteFile(path, []byte(strings.Replace(string(must(os.ReadFile(path))), "notes", "other", 1)), 0o600))
	if page := must(must(Open(l.dir)).Query(Filter{Skill: "notes"}, 0, 10)); len(page.Records) != 2 {
		t.Errorf("got %+v", page)
	}
}

func TestFollowSeesAnotherWriterAcrossSegments(t *testing.T) {
	writer, _ := openAtNoon(t)
	writer.segmentSize = 300
	appendMany(writer, 3)
	done := errors.New("done")
	var seen []uint64
	err := must(Open(writer.dir)).Follow(t.Context(), Filter{Skill: "notes"}, 2, func(r Record) error {
		if seen = append(seen, r.Seq); len(seen) == 4 {
			return done
		}
		check(writer.Append(Record{Skill: "other"}))
		appendMany(writer, 1)
		return nil
	})
	if !errors.Is(err, done) || !slices.Equal(seen, []uint64{3, 5, 7, 9}) {
		t.Errorf("saw %v, then %v", seen, err)
	}
}

func BenchmarkAppend(b *testing.B) {
	l, _ := openAtNoon(b)
	for b.Loop() {
		appendMany(l, 1)
	}
}

// BenchmarkPage makes the queries of a dashboard page over a million records in 90 days.
func BenchmarkPage(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	l, now := openAtNoon(b)
	for range 1_000_000 {
		*now = now.Add(7776 * time.Millisecond)
		r := randomRecord(random)
		r.Digest, r.Command, r.Outcome = strings.Repeat("a", 64), "get_conversation", "ok"
		check(l.Append(r))
	}
	page := func(l *Log) {
		must(l.Query(Filter{Skill: "slack", Decision: Refused}, 0, 50))
		must(l.Activity(Filter{Since: now.AddDate(0, 0, -30)}, Daily, time.Local))
		must(l.Counts(Filter{}))
	}
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			page(must(Open(l.dir)))
		}
	})
	b.Run("later", func(b *testing.B) {
		for b.Loop() {
			page(l)
		}
	})
	b.Run("verify", func(b *testing.B) {
		for b.Loop() {
			must(l.Verify())
		}
	})
}
