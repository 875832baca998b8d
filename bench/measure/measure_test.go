package measure

import (
	"bytes"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"
)

const ballast = 64 * MiB

// With a depth in its environment, the test binary is a chain of processes that each hold ballast.
func TestMain(m *testing.M) {
	depth := os.Getenv("MEASURE_TEST_DEPTH")
	if depth == "" {
		os.Exit(m.Run())
	}
	held := bytes.Repeat([]byte{1}, int(ballast))
	if len(depth) == 1 {
		time.Sleep(time.Second)
	} else if err := chain(depth[1:]).Run(); err != nil {
		os.Exit(1)
	}
	runtime.KeepAlive(held)
}

func chain(depth string) *exec.Cmd {
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), "MEASURE_TEST_DEPTH="+depth)
	return cmd
}

func TestPercentiles(t *testing.T) {
	var samples Samples
	for i := 100; i > 0; i-- {
		samples = append(samples, time.Duration(i))
	}
	if samples.Median() != 50 || samples.P95() != 95 {
		t.Errorf("median %d and p95 %d, want 50 and 95", samples.Median(), samples.P95())
	}
}

func TestPeakMemorySumsDescendants(t *testing.T) {
	peak, err := PeakMemory(chain("..."))
	if runtime.GOOS != "linux" {
		if err == nil {
			t.Error("no error without /proc")
		}
		return
	}
	if err != nil || peak < 3*ballast {
		t.Errorf("PeakMemory = %d MiB, %v; want at least %d MiB", peak/MiB, err, 3*ballast/MiB)
	}
}

func TestProcessChecksTheAnswer(t *testing.T) {
	version := func() *exec.Cmd { return exec.Command("go", "version") }
	if err := Process(version, "go version")(); err != nil {
		t.Error(err)
	}
	if Process(version, "rustc")() == nil {
		t.Error("a wrong answer passed")
	}
}
