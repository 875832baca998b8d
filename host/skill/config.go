package skill

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/skillhost/skillhost"
	"github.com/skillhost/skillhost/internal/oldenv"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

// configFile follows skills.toml. Each look costs one stat.
type configFile struct {
	path string
	// required is set for a file that the owner named, which must then exist.
	required bool

	mu      sync.Mutex
	seen    fs.FileInfo
	config  *policy.Config
	problem error
	// written says that config came from a file with something in it.
	written bool
}

// current returns the newest valid config, and what is wrong with the file now.
func (f *configFile) current() (*policy.Config, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	info, _ := os.Stat(f.path) // reading reports the cause
	if f.config != nil && sameFile(f.seen, info) {
		return f.config, f.problem
	}
	f.seen = info
	var text string
	if text, f.problem = f.read(); f.problem != nil {
		return f.config, f.problem
	}
	// An editor may remove or empty the file for a moment while it saves. The
	// defaults can grant more than the owner does, so they must not slip in.
	if text == "" && f.written {
		f.problem = abi.Errorf(abi.Usage, "%s is gone or empty", f.path).WithHint("restore it, or restart to use the defaults")
		return f.config, f.problem
	}
	config, err := ParseConfig(f.path, text)
	if f.problem = err; err == nil {
		f.config, f.written = config, text != ""
	}
	return f.config, f.problem
}

// forget makes the next look read the file, even if it is now empty.
func (f *configFile) forget() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.seen, f.written = nil, false
}

func (f *configFile) read() (string, error) {
	var text []byte
	file, err := os.Open(f.path)
	if err == nil {
		defer file.Close()
		text, err = io.ReadAll(io.LimitReader(file, policy.MaxConfigBytes+1))
	}
	if err != nil && (f.required || !errors.Is(err, fs.ErrNotExist)) {
		return "", abi.Errorf(abi.Usage, "the config cannot be read: %v", err)
	}
	return string(text), nil
}

// ParseConfig reads the text of the owner's config file over the built-in
// defaults and the environment variables of signal-mcp-remote.
func ParseConfig(path, text string) (*policy.Config, error) {
	inherited, err := oldenv.Layer(os.Getenv)
	if err != nil {
		return nil, abi.Errorf(abi.Usage, "%v", err)
	}
	config, err := policy.ParseConfig(text, skillhost.Defaults, inherited)
	if err != nil {
		return nil, abi.Errorf(abi.Usage, "%s: %v", path, err).WithHint(`correct the file, then check it with "host config validate"`)
	}
	return config, nil
}

func sameFile(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}
