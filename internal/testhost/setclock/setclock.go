//go:build unix

// Package setclock is the clock of a host that a test can set. Only the build
// that testhost.Host.SettableClock makes imports it.
package setclock

import (
	"os"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

// offset is in a file beside the program. It is mapped at the start, since a worker can open nothing later.
var offset = func() *atomic.Int64 {
	program, err := os.Executable()
	check(err)
	file, err := os.Open(program + ".clock")
	check(err)
	defer file.Close()
	mapped, err := syscall.Mmap(int(file.Fd()), 0, 8, syscall.PROT_READ, syscall.MAP_SHARED)
	check(err)
	return (*atomic.Int64)(unsafe.Pointer(&mapped[0]))
}()

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// readings is the start of a time.Time, which has no method that moves one reading alone.
type readings struct {
	_         uint64
	monotonic int64
}

// Now is time.Now after the clock was set: the wall reading has moved, and the monotonic one has not.
func Now() time.Time {
	now := time.Now()
	set := now.Add(time.Duration(offset.Load()))
	(*readings)(unsafe.Pointer(&set)).monotonic = (*readings)(unsafe.Pointer(&now)).monotonic
	if set.Sub(now) != 0 {
		panic("setclock: time.Time has another layout")
	}
	return set
}

// Since is time.Since by this clock.
func Since(t time.Time) time.Duration { return Now().Sub(t) }

// Until is time.Until by this clock.
func Until(t time.Time) time.Duration { return t.Sub(Now()) }

// Walltime is this clock for a guest.
func Walltime() (sec int64, nsec int32) {
	now := Now()
	return now.Unix(), int32(now.Nanosecond())
}
