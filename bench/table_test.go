package main

import (
	"strings"
	"testing"
	"time"

	"github.com/skillhost/skillhost/bench/measure"
)

func TestTableListsTheWorstFirst(t *testing.T) {
	got := table([]Row{
		{Name: "untargeted", Ours: Took(1500 * time.Millisecond)},
		{Name: "roomy", Ours: Memory(20 * measure.MiB), Limit: Memory(50 * measure.MiB)},
		{Name: "close", Ours: Rate(9000, time.Second), Limit: Rate(8000, time.Second)},
		{Name: "slow", Ours: Took(40 * time.Millisecond), Peer: Took(100 * time.Millisecond), PeerName: "other", Ratio: 5},
	})
	want := `| slow | 40 ms | other: 100 ms | 2.5x | 5x | **no** |
| close | 9000 a second |  |  | 8000 a second | yes |
| roomy | 20 MiB |  |  | 50 MiB | yes |
| untargeted | 1500 ms |  |  |  |  |
`
	if !strings.HasSuffix(got, want) {
		t.Errorf("got:\n%swant it to end:\n%s", got, want)
	}
}
