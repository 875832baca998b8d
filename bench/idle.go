package main

import (
	"time"

	"github.com/skillhost/skillhost/bench/measure"
)

const (
	// longestRest outlasts the time for which the daemon keeps an unused worker.
	longestRest = 3 * time.Minute
	idleTime    = 20 * time.Second
)

// ReportIdle reports the memory of a daemon and its workers now. It then lets
// the workers exit, and reports memory and processor use while nothing happens.
func (b *Bench) ReportIdle(name string, pid int, memoryLimit measure.Bytes) error {
	busy, err := measure.Tree(pid)
	rested := busy
	for start := time.Now(); err == nil && rested.Processes > 1 && time.Since(start) < longestRest; {
		rested, err = b.usageAfter(time.Second, pid)
	}
	if err != nil {
		return err
	}
	idle, err := b.usageAfter(idleTime, pid)
	if err != nil {
		return err
	}
	const ofOneCore = "% of a core"
	share := 100 * (idle.CPU - rested.CPU).Seconds() / idleTime.Seconds()
	b.Report(
		Row{Name: name + ", memory right after work", Ours: Memory(busy.Resident)},
		Row{Name: name + ", idle memory", Ours: Memory(idle.Resident), Limit: Memory(memoryLimit)},
		Row{Name: name + ", idle CPU", Ours: Figure{Amount: share, Unit: ofOneCore}, Limit: Figure{Amount: 1, Unit: ofOneCore}},
	)
	return nil
}

func (b *Bench) usageAfter(wait time.Duration, pid int) (measure.Usage, error) {
	select {
	case <-time.After(wait):
		return measure.Tree(pid)
	case <-b.Context.Done():
		return measure.Usage{}, b.Context.Err()
	}
}
