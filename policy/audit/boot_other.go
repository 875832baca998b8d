//go:build !darwin && !windows

package audit

import "os"

// bootID changes each time the machine starts. Where it cannot be read it is
// constant, and a power cut is reported as a cut tail.
func bootID() []byte {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return id
}
