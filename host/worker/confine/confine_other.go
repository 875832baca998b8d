//go:build !linux

package confine

import (
	"fmt"
	"os"
	"runtime/metrics"
	"time"
)

// Available reports that this system has neither mechanism.
func Available() Walls { return Walls{} }

// ToCompile does nothing on this system.
func ToCompile(string) error { return nil }

// ToLoad does nothing on this system.
func ToLoad(string) error { return nil }

// ToRun does nothing on this system.
func ToRun() error { return nil }

// LimitMemory ends the process soon after its Go heap passes that many bytes.
func LimitMemory(bytes int64) error {
	go func() {
		heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		for range time.Tick(20 * time.Millisecond) {
			metrics.Read(heap)
			if heap[0].Value.Uint64() > uint64(bytes) {
				fmt.Fprintln(os.Stderr, OutOfMemory)
				os.Exit(2)
			}
		}
	}()
	return nil
}
