package audit

import (
	"testing"

	"github.com/skillhost/skillhost/internal/limittest"
)

func TestNotesPastTheLimitAreCounted(t *testing.T) {
	limittest.Keeps(t, "Findings of `host audit verify`: 1,000 notes", 1000, func(n int) int {
		var c checker
		for range n {
			c.notice(Record{Notice: NoticePruned})
		}
		if len(c.result.Notes)+c.result.Omitted != n {
			t.Errorf("%d are counted", c.result.Omitted)
		}
		return len(c.result.Notes)
	})
}
