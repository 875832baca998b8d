// Package measure times work and reads the memory and processor use of process trees.
package measure

import (
	"bytes"
	"fmt"
	"math"
	"os/exec"
	"slices"
	"time"
)

// Samples are the durations of repeated runs.
type Samples []time.Duration

// Median returns the middle sample.
func (s Samples) Median() time.Duration { return s.percentile(50) }

// P95 returns the sample that 95 in 100 do not exceed.
func (s Samples) P95() time.Duration { return s.percentile(95) }

func (s Samples) percentile(p float64) time.Duration {
	rank := int(math.Ceil(p / 100 * float64(len(s))))
	return slices.Sorted(slices.Values(s))[rank-1]
}

// Once times one run of work.
func Once(work func() error) (time.Duration, error) {
	start := time.Now()
	err := work()
	return time.Since(start), err
}

// Repeat times n runs of work, after one that it does not count.
func Repeat(n int, work func() error) (Samples, error) {
	if err := work(); err != nil {
		return nil, err
	}
	samples := make(Samples, n)
	for i := range samples {
		var err error
		if samples[i], err = Once(work); err != nil {
			return nil, err
		}
	}
	return samples, nil
}

// Output runs a command to its end and returns its standard output. The error
// of a command that fails includes all that it printed.
func Output(cmd *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s%s", cmd, err, stdout, &stderr)
	}
	return stdout, nil
}

// Process returns work that runs a whole process. It fails unless the output
// contains want, so that a quick wrong answer is never timed.
func Process(command func() *exec.Cmd, want string) func() error {
	return func() error {
		cmd := command()
		output, err := Output(cmd)
		if err == nil && !bytes.Contains(output, []byte(want)) {
			return fmt.Errorf("%s did not print %q:\n%s", cmd, want, output)
		}
		return err
	}
}
