package limittest

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/skillhost/skillhost/internal/proctree"
)

const lookEvery = 100 * time.Millisecond

// budget is what a try may use: time, growth of the test's live heap and stacks,
// and growth of the resident memory of any one process.
type budget struct {
	time          time.Duration
	heap, process int64
}

// allowing gives a process more than the heap, since it also holds garbage,
// SQLite, a compiler, a browser or the race detector's shadow.
func allowing(span time.Duration, heap int64) budget { return budget{span, heap, 2<<30 + 2*heap} }

// enforce watches until release is called. Nothing can stop a goroutine, so
// past the budget it ends the test binary with every stack, as go test's own timeout does.
func (b budget) enforce(what string) (release func()) {
	start := usage{time.Now(), goBytes(), residentBytes()}
	released, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		for {
			select {
			case <-released:
				return
			case <-time.After(lookEvery):
			}
			if excess := b.excess(start); excess != "" {
				debug.SetTraceback("all")
				panic(fmt.Sprintf("%s passed its cap: %s", what, excess))
			}
		}
	}()
	return func() {
		close(released)
		<-ended
	}
}

type usage struct {
	at       time.Time
	goBytes  int64
	resident map[int]int64
}

func (b budget) excess(start usage) string {
	if time.Since(start.at) > b.time {
		return fmt.Sprintf("it took over %v", b.time)
	}
	for pid, size := range residentBytes() {
		if grown := size - start.resident[pid]; grown > b.process {
			return fmt.Sprintf("process %d grew by %d MiB", pid, grown>>20)
		}
	}
	if goBytes()-start.goBytes > b.heap {
		runtime.GC() // garbage does not count
		if grown := goBytes() - start.goBytes; grown > b.heap {
			return fmt.Sprintf("the heap and stacks grew by %d MiB", grown>>20)
		}
	}
	return ""
}

func goBytes() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() + samples[1].Value.Uint64())
}

// residentBytes returns the memory of this process and its descendants, by id. Only Linux tells.
func residentBytes() map[int]int64 {
	sizes := map[int]int64{}
	for _, pid := range proctree.Family(os.Getpid()) {
		sizes[pid] = proctree.MemoryOf(pid).Resident
	}
	return sizes
}
