package worker

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/skillhost/skillhost/host/worker/confine"
	"github.com/skillhost/skillhost/host/worker/engine"
	"github.com/skillhost/skillhost/host/worker/wire"
)

// process is a running child and the pipes to it.
type process struct {
	conn   *wire.Conn
	cmd    *exec.Cmd
	pipes  []*os.File
	stderr headBuffer
	exited chan struct{}
}

// spawn starts a child. It has an empty environment, and no descriptors but
// its three pipes. alone reports whether no other call needs the processor.
func spawn(alone func() bool) (*process, error) {
	path, err := executable()
	if err != nil {
		return nil, err
	}
	childIn, toChild, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer closeAll(childIn)
	fromChild, childOut, err := os.Pipe()
	if err != nil {
		closeAll(toChild)
		return nil, err
	}
	defer closeAll(childOut)

	p := &process{
		conn:   wire.NewConn(eager(fromChild, alone), toChild),
		pipes:  []*os.File{fromChild, toChild},
		exited: make(chan struct{}),
	}
	p.cmd = &exec.Cmd{
		Path:        path,
		Args:        []string{os.Args[0], Arg},
		Env:         []string{},
		Stdin:       childIn,
		Stdout:      childOut,
		Stderr:      &p.stderr,
		SysProcAttr: childAttributes(),
	}
	started := make(chan error)
	go p.run(started)
	if err := <-started; err != nil {
		closeAll(p.pipes...)
		if _, missing := os.Stat(path); errors.Is(missing, os.ErrNotExist) {
			err = fmt.Errorf("%w: %w", err, engine.ErrUpgraded)
		}
		return nil, fmt.Errorf("starting a worker process: %w", err)
	}
	return p, nil
}

func (p *process) run(started chan<- error) {
	// Linux kills the child when the thread that started it ends, so keep that thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer close(p.exited)
	err := start(p.cmd)
	started <- err
	if err == nil {
		_ = p.cmd.Wait() // lastWords reads the outcome from ProcessState
	}
}

// kill ends the process, and with it any read or write on its pipes. It may be
// called at any time, more than once.
func (p *process) kill() {
	_ = p.cmd.Process.Kill() // fails only if it has already ended
	closeAll(p.pipes...)
}

func (p *process) alive() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// lastWords ends a process whose pipe broke or made no sense, and says why.
func (p *process) lastWords(pipeErr error) (Cause, string) {
	p.kill()
	<-p.exited
	said := string(p.stderr)
	outOfMemory := strings.Contains(said, confine.OutOfMemory) || strings.Contains(said, "cannot allocate memory") ||
		strings.Contains(said, "address space collisions") // Go's words for it under the race detector
	switch {
	case outOfMemory && strings.Contains(said, "growStack"):
		return Recursed, ""
	case outOfMemory:
		return Allocated, ""
	case said != "":
		return Crashed, firstLine(said)
	case errors.Is(pipeErr, ErrTooLarge):
		return Crashed, "its worker sent a frame " + pipeErr.Error()
	default:
		return Crashed, fmt.Sprintf("its worker ended (%s)", p.cmd.ProcessState)
	}
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // pipes hold nothing that closing could lose
	}
}

// headBuffer keeps the start of what is written to it.
type headBuffer []byte

func (b *headBuffer) Write(text []byte) (int, error) {
	const kept = 16 << 10
	*b = append(*b, text[:min(len(text), kept-len(*b))]...)
	return len(text), nil
}
