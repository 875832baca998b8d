package testhost

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// raceFlags are those with which scripts/test built the tests. With the same
// ones, every library is compiled already.
var raceFlags = strings.Fields(os.Getenv("SKILLHOST_TEST_RACE"))

// buildRaceHost comes after buildHost, which builds the skills that go inside.
var buildRaceHost = sync.OnceValues(func() (string, error) {
	path := filepath.Join(Root(), ".cache", "test", "host-race")
	if err := goTool([]string{"CGO_ENABLED=1"}, slices.Concat([]string{"build", "-ldflags=-w", "-o", path}, raceFlags, []string{"./host"})...); err != nil {
		return "", err
	}
	return stableCopy(path)
})

// DetectRaces makes the home run a host that is built with the race detector,
// if SKILLHOST_TEST_RACE is set. A race in a command or the daemon fails the test.
func (h *Host) DetectRaces() {
	h.t.Helper()
	if len(raceFlags) == 0 {
		return
	}
	binary, err := buildRaceHost()
	h.check(err)
	reports := h.t.TempDir()
	h.binary, h.Env = binary, append(h.Env, "GORACE=atexit_sleep_ms=0 log_path="+filepath.Join(reports, "race"))
	h.t.Cleanup(func() {
		files, err := os.ReadDir(reports)
		h.check(err)
		for _, file := range files {
			report, err := os.ReadFile(filepath.Join(reports, file.Name()))
			h.check(err)
			h.t.Errorf("the host raced:\n%s", report)
		}
	})
}
