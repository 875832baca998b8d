package worker

import (
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// eagerFor covers a guest's usual time between two frames.
const eagerFor = 200 * time.Microsecond

// eager reads a pipe, and polls it for a moment before it sleeps: waking a
// sleeping core takes about as long as the guest. It polls only while alone says so.
func eager(pipe *os.File, alone func() bool) io.Reader { return eagerPipe{pipe, alone} }

type eagerPipe struct {
	*os.File
	alone func() bool
}

func (p eagerPipe) Read(buffer []byte) (int, error) {
	if raw, err := p.SyscallConn(); err == nil && p.alone() {
		_ = raw.Control(func(fd uintptr) { // the read reports a closed pipe
			watched := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
			for start := time.Now(); time.Since(start) < eagerFor; {
				if ready, _ := unix.Poll(watched, 0); ready != 0 {
					return
				}
				_, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) // the worker may be waiting for this core
			}
		})
	}
	return p.File.Read(buffer)
}
