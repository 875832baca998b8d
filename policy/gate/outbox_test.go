package gate_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
)

func open(t *testing.T, dir string) *gate.Outbox {
	t.Helper()
	outbox, err := gate.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = outbox.Close() })
	return outbox
}

func intent(state abi.State, text string) *gate.Intent {
	return &gate.Intent{Skill: "s", State: state, Expires: time.Now().Add(time.Hour), Text: text}
}

func TestASkillCanParkOnlySoMany(t *testing.T) {
	limittest.Cap(t, "Parked intents of one skill: 100")
	outbox := open(t, t.TempDir())
	for i := range 100 {
		if _, added, err := outbox.Add(t.Context(), intent(abi.StateParked, fmt.Sprint(i)), nil); !added {
			t.Fatal(i, err)
		}
	}
	if _, _, err := outbox.Add(t.Context(), intent(abi.StateParked, "more"), nil); !abi.Is(err, abi.Refused) {
		t.Errorf("past the limit: %v", err)
	}
	if same, added, err := outbox.Add(t.Context(), intent(abi.StateParked, "7"), nil); added || err != nil || same.Text != "7" {
		t.Errorf("an identical one: %+v, %v, %v", same, added, err)
	}
	other := intent(abi.StateParked, "more")
	other.Skill = "other"
	if _, added, err := outbox.Add(t.Context(), other, nil); !added {
		t.Errorf("another skill: %v", err)
	}
}

func TestWhatIsPendingCanBeListedAndCountedByState(t *testing.T) {
	outbox := open(t, t.TempDir())
	for i, state := range []abi.State{abi.StateScheduled, abi.StateParked, abi.StateSent, abi.StateUnknown, abi.StateParked} {
		if _, _, err := outbox.Add(t.Context(), intent(state, fmt.Sprint(i)), nil); err != nil {
			t.Fatal(err)
		}
	}
	some, err := outbox.Pending(t.Context(), abi.StateUnknown, abi.StateScheduled, abi.StateSent)
	if err != nil || len(some) != 2 || some[0].Text != "0" || some[1].Text != "3" {
		t.Errorf("listed %+v, %v", some, err)
	}
	if counts, err := outbox.CountPending(t.Context()); err != nil || fmt.Sprint(counts) != "map[parked:2 scheduled:1 unknown:1]" {
		t.Errorf("counted %v, %v", counts, err)
	}
}

func TestASendThatNeverLeftCostsNoAllowance(t *testing.T) {
	outbox, limits := open(t, t.TempDir()), policy.Limits{{Count: 1, Window: time.Hour}}
	first, _, err := outbox.Add(t.Context(), intent(abi.StateSending, "a"), limits)
	if err != nil {
		t.Fatal(err)
	}
	if _, _, err := outbox.Add(t.Context(), intent(abi.StateSending, "b"), limits); !errors.As(err, new(*gate.OverLimit)) {
		t.Fatalf("past the limit: %v", err)
	}
	if _, err := outbox.Change(t.Context(), first.ID, nil, func(i *gate.Intent) error { i.State = abi.StateCancelled; return nil }); err != nil {
		t.Fatal(err)
	}
	if _, _, err := outbox.Add(t.Context(), intent(abi.StateSending, "b"), limits); err != nil {
		t.Errorf("after the first was cancelled: %v", err)
	}
}

func TestFilesAreBoundedAndStayInTheOutbox(t *testing.T) {
	limittest.Cap(t, "One intent: 32 files")
	dir := t.TempDir()
	outbox := open(t, dir)
	add := func(count int, size int64) (*gate.Intent, error) {
		i := intent(abi.StateParked, fmt.Sprint(count, size))
		for range count {
			i.Files = append(i.Files, gate.File{Name: "../../../x", Size: size, Open: func() (io.ReadCloser, error) {
				return io.NopCloser(strings.NewReader("data")), nil
			}})
		}
		stored, _, err := outbox.Add(t.Context(), i, nil)
		return stored, err
	}
	for count, size := range map[int]int64{33: 4, 1: gate.MaxFilesBytes + 1} {
		if _, err := add(count, size); !abi.Is(err, abi.Refused) {
			t.Errorf("%d files of %d bytes: %v", count, size, err)
		}
	}
	if left, _ := os.ReadDir(filepath.Join(dir, "files")); len(left) > 0 {
		t.Errorf("refused files were kept: %v", left)
	}
	stored, err := add(32, 4)
	if err != nil || !strings.HasPrefix(stored.Files[0].Path, filepath.Join(dir, "files", stored.ID)) {
		t.Errorf("%+v, %v", stored, err)
	}
}

func TestANewerFormatIsLeftAlone(t *testing.T) {
	dir := t.TempDir()
	if _, err := open(t, dir).DB().Exec("PRAGMA user_version=99"); err != nil {
		t.Fatal(err)
	}
	if _, err := gate.Open(dir); err == nil || !strings.Contains(err.Error(), "upgrade skillhost") {
		t.Errorf("got %v", err)
	}
}

func TestAPauseEndsWhenTheClockIsSetBack(t *testing.T) {
	outbox := open(t, t.TempDir())
	for text, notBefore := range map[string]time.Duration{"due": -time.Hour, "ahead": time.Hour} {
		paused := intent(abi.StateScheduled, text)
		paused.NotBefore, paused.Retry = time.Now().Add(notBefore).In(time.FixedZone("", -5*60*60)), time.Now().Add(10*time.Hour)
		if _, _, err := outbox.Add(t.Context(), paused, nil); err != nil {
			t.Fatal(err)
		}
	}
	rewindErr := outbox.Rewind(t.Context())
	if due, err := outbox.Due(t.Context(), abi.StateScheduled); len(due) != 1 || due[0].Text != "due" || !due[0].Retry.IsZero() {
		t.Errorf("due: %+v, %v", due, errors.Join(rewindErr, err))
	}
}

func TestASendIsRememberedWhileItsEventCanComeAgain(t *testing.T) {
	outbox, longAgo := open(t, t.TempDir()), time.Now().AddDate(-1, 0, 0)
	answer := func() bool {
		reply := intent(abi.StateSent, "an answer")
		reply.Once = "event"
		_, added, err := outbox.Add(t.Context(), reply, nil)
		_, ageErr := outbox.DB().Exec(`UPDATE intents SET wake = ?`, longAgo.UnixMilli())
		if err := errors.Join(err, ageErr); err != nil {
			t.Fatal(err)
		}
		return added
	}
	answer()
	if err := outbox.Tidy(t.Context(), longAgo.Add(-time.Second)); err != nil || answer() {
		t.Errorf("an event that was set aside for a year is answered again (%v)", err)
	}
	if err := outbox.Tidy(t.Context(), time.Now()); err != nil || !answer() {
		t.Errorf("the record is kept although no event is that old (%v)", err)
	}
}

func TestASkillCanScheduleOnlySoMany(t *testing.T) {
	outbox := open(t, t.TempDir())
	if _, err := outbox.DB().Exec(`INSERT INTO intents WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 9999)
		SELECT i, 's', 'scheduled', 0, 0, '', '', '', '{}' FROM n`); err != nil {
		t.Fatal(err)
	}
	limittest.Check(t, "Scheduled intents of one skill: 10,000", "10000 sends scheduled", 10_000, func(int) error {
		_, _, err := outbox.Add(t.Context(), intent(abi.StateScheduled, "later"), nil)
		return err
	})
}
