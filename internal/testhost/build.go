package testhost

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

// Root returns the top of the checkout.
var Root = sync.OnceValue(func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "skills.toml")); err == nil {
			break
		}
	}
	return dir
})

var buildHost = sync.OnceValues(func() (string, error) {
	path := filepath.Join(Root(), ".cache", "test", "host")
	if err := goTool(nil, "run", "./internal/build", path); err != nil {
		return "", err
	}
	// "go build" touches an up-to-date binary, and a daemon takes a new time for
	// a new program. So each test binary runs a copy that nothing rebuilds.
	return stableCopy(path)
})

// stableCopy returns a copy of the binary that is named after its content.
func stableCopy(path string) (string, error) {
	turn := flock.New(filepath.Join(Root(), ".cache", "build.lock"))
	if err := turn.Lock(); err != nil {
		return "", err
	}
	defer turn.Close()
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	stable := filepath.Join(path+".d", digestOf(data)[:12], "host")
	if _, err := os.Stat(stable); err == nil {
		return stable, nil
	}
	older, _ := filepath.Glob(filepath.Join(path+".d", "*"))
	for _, dir := range older {
		if info, err := os.Stat(dir); err == nil && time.Since(info.ModTime()) > time.Hour {
			_ = os.RemoveAll(dir)
		}
	}
	if err := os.MkdirAll(filepath.Dir(stable), 0o755); err != nil {
		return "", err
	}
	if err := os.WriteFile(stable+".new", data, 0o755); err != nil {
		return "", err
	}
	return stable, os.Rename(stable+".new", stable)
}

// Binary builds the host with its skills, if it is out of date, and returns its path.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := buildHost()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Module is a built skill.
type Module struct{ Path, SHA256 string }

var modules sync.Map

// Build builds the skill in a folder, given relative to the test, once for all tests of the package.
func Build(t testing.TB, dir string) Module {
	t.Helper()
	dir, err := filepath.Abs(dir)
	if err != nil {
		t.Fatal(err)
	}
	build, _ := modules.LoadOrStore(dir, sync.OnceValues(func() (Module, error) {
		name := strings.ReplaceAll(filepath.ToSlash(strings.TrimPrefix(dir, Root())), "/", "_")
		base := filepath.Join(Root(), ".cache", "test", name)
		fresh := fmt.Sprintf("%s-%d.wasm", base, os.Getpid())
		if err := os.MkdirAll(filepath.Dir(base), 0o755); err != nil {
			return Module{}, err
		}
		if err := goTool(nil, "run", dir, "-o", fresh); err != nil {
			return Module{}, err
		}
		data, err := os.ReadFile(fresh)
		if err != nil {
			return Module{}, err
		}
		return Module{Path: base + ".wasm", SHA256: digestOf(data)}, os.Rename(fresh, base+".wasm")
	}))
	module, err := build.(func() (Module, error))()
	if err != nil {
		t.Fatal(err)
	}
	return module
}

// ExtismPlugin returns the path of one of the plugins that come with Extism's Go SDK.
func ExtismPlugin(t testing.TB, name string) string {
	t.Helper()
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/extism/go-sdk").Output()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(strings.TrimSpace(string(dir)), "wasm", name+".wasm")
}

// Block starts the module's block in skills.toml. Grants can follow it.
func (m Module) Block(name string) string {
	return fmt.Sprintf("[skills.%s]\nsource = %q\nsha256 = %q\n", name, m.Path, m.SHA256)
}

func digestOf(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func goTool(env []string, args ...string) error {
	command := exec.Command("go", args...)
	command.Dir, command.Env = Root(), append(os.Environ(), env...)
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command, err, output)
	}
	return nil
}
