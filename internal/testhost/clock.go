package testhost

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

const setclockPackage = "github.com/skillhost/skillhost/internal/testhost/setclock"

// ownSources lists the host's own Go files. Compiled code is left out, since all homes share its cache.
const ownSources = `{{if and .Module .Module.Main (ne .Name "cache")}}{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{end}}`

var (
	toSetClock = strings.NewReplacer("time.Now", "setclock.Now", "time.Since", "setclock.Since", "time.Until", "setclock.Until",
		"WithSysWalltime()", "WithWalltime(setclock.Walltime, 1000)")
	packageClause = regexp.MustCompile(`(?m)^package \w+`)
)

// buildClockHost builds the host from sources that ask package setclock for the
// time. Changing package time itself would compile every library again.
var buildClockHost = sync.OnceValues(func() (string, error) {
	list := exec.Command("go", "list", "-deps", "-f", ownSources, "./host")
	list.Dir = Root()
	paths, err := list.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", list, err)
	}
	dir, err := os.MkdirTemp("", "overlay")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	replace := map[string]string{}
	for path := range strings.SplitSeq(strings.TrimSpace(string(paths)), "\n") {
		source, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		changed := toSetClock.Replace(string(source))
		if changed == string(source) {
			continue
		}
		changed = packageClause.ReplaceAllString(changed, `$0; import "`+setclockPackage+`"`) + "var _ = setclock.Now\n"
		if strings.Contains(changed, `"time"`) {
			changed += "var _ time.Time\n"
		}
		replace[path] = filepath.Join(dir, fmt.Sprint(len(replace), ".go"))
		if err := os.WriteFile(replace[path], []byte(changed), 0o600); err != nil {
			return "", err
		}
	}
	goMod := filepath.Join(Root(), "go.mod")
	replace[goMod] = filepath.Join(dir, "go.mod")
	if err := withSettableSQLite(goMod, replace[goMod]); err != nil {
		return "", err
	}
	overlay, _ := json.Marshal(struct{ Replace map[string]string }{replace})
	if err := os.WriteFile(filepath.Join(dir, "overlay.json"), overlay, 0o600); err != nil {
		return "", err
	}
	path := filepath.Join(Root(), ".cache", "test", "host-clock")
	if err := goTool([]string{"CGO_ENABLED=0"}, "build", "-ldflags=-s -w", "-overlay", filepath.Join(dir, "overlay.json"), "-o", path, "./host"); err != nil {
		return "", err
	}
	return stableCopy(path)
})

// withSettableSQLite writes a go.mod in which SQLite's "now" comes from setclock too.
// An overlay cannot change the module cache, so the library is copied, to a place that stays for the build cache's sake.
func withSettableSQLite(goMod, changedGoMod string) error {
	const library, clockFile = "github.com/ncruces/go-sqlite3", "internal/sqlite3_wrap/wrap_vfs.go"
	const linked = "//go:linkname setNow " + setclockPackage + ".Now\nfunc setNow() time.Time\n"
	listed, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", library).Output()
	if err != nil {
		return err
	}
	original := strings.TrimSpace(string(listed))
	copied := filepath.Join(Root(), ".cache", "test", filepath.Base(original))
	turn := flock.New(filepath.Join(Root(), ".cache", "build.lock"))
	if err := turn.Lock(); err != nil {
		return err
	}
	defer turn.Close()
	if _, err := os.Stat(copied); err != nil {
		fresh := copied + ".new"
		source, err := os.ReadFile(filepath.Join(original, clockFile))
		changed := strings.ReplaceAll(string(source), "time.Now", "setNow") + linked
		err = errors.Join(err, os.RemoveAll(fresh), os.CopyFS(fresh, os.DirFS(original)), os.WriteFile(filepath.Join(fresh, clockFile), []byte(changed), 0o600))
		if err != nil {
			return err
		}
		if err := os.Rename(fresh, copied); err != nil {
			return err
		}
	}
	required, err := os.ReadFile(goMod)
	return errors.Join(err, os.WriteFile(changedGoMod, fmt.Appendf(required, "replace %s => %q\n", library, copied), 0o600))
}

// SettableClock makes the home run a host with a wall clock of its own. Set puts
// that clock ahead of the machine's, or behind it, at once for the daemon, every
// command, every guest and SQLite. Files' times stay the machine's.
func (h *Host) SettableClock() (set func(ahead time.Duration)) {
	h.t.Helper()
	built, err := buildClockHost()
	h.check(err)
	dir, err := os.MkdirTemp(filepath.Dir(built), "")
	h.check(err)
	h.t.Cleanup(func() { _ = os.RemoveAll(dir) })
	h.binary = filepath.Join(dir, "host")
	h.check(os.Link(built, h.binary))
	offset, err := os.Create(h.binary + ".clock")
	h.check(err)
	h.t.Cleanup(func() { _ = offset.Close() })
	set = func(ahead time.Duration) {
		_, err := offset.WriteAt(binary.NativeEndian.AppendUint64(nil, uint64(ahead)), 0)
		h.check(err)
	}
	set(0)
	return set
}
