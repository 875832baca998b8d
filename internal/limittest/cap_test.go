package limittest

import (
	"bytes"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"
)

const runawayVariable = "LIMITTEST_RUNAWAY"

// runaways never return, so only the cap can end them. Each is bounded in memory, in case it does not.
var runaways = map[string]struct {
	budget budget
	run    func()
	want   string
}{
	"time": {allowing(100*time.Millisecond, baseBytes), func() { time.Sleep(patience) }, "it took over 100ms"},
	"heap": {allowing(patience, 32<<20), func() { hold(40 << 20) }, "the heap and stacks grew by"},
	"child": {budget{patience, baseBytes, 64 << 20}, func() {
		child := again("greedy")
		if _, err := child.StdinPipe(); err == nil {
			_ = child.Run()
		}
	}, "process"},
}

func hold(size int) {
	held := make([]byte, size)
	time.Sleep(patience)
	runtime.KeepAlive(held)
}

func again(runaway string) *exec.Cmd {
	command := exec.Command(os.Args[0])
	command.Env = append(os.Environ(), runawayVariable+"="+runaway)
	return command
}

func TestMain(m *testing.M) {
	switch name := os.Getenv(runawayVariable); name {
	case "":
		m.Run()
	case "greedy":
		held := bytes.Repeat([]byte{1}, 80<<20)
		_, _ = os.Stdin.Read(held) // until its parent ends
	default:
		runaways[name].budget.enforce(name)
		runaways[name].run()
	}
}

func TestARunawayIsStoppedWhileItRuns(t *testing.T) {
	for name, runaway := range runaways {
		if name == "child" && runtime.GOOS != "linux" {
			continue
		}
		output, err := again(name).CombinedOutput()
		if want := name + " passed its cap: " + runaway.want; err == nil || !strings.Contains(string(output), want) {
			t.Errorf("want %q, got %v and %.500s", want, err, output)
		}
	}
}

func TestGarbageDoesNotCount(t *testing.T) {
	start := usage{time.Now(), goBytes(), residentBytes()}
	runtime.KeepAlive(make([]byte, 40<<20))
	if excess := allowing(patience, 32<<20).excess(start); excess != "" {
		t.Error(excess)
	}
}
