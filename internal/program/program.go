// Package program starts the owner's programs for skills: with no shell, few
// environment variables, and no process left behind.
package program

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/secret"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
)

// pipeGrace is how long a child that outlives the program may hold its pipes open.
const pipeGrace = 2 * time.Second

// Process is one run. Set its Stdin and Stdout, start it, and close it in any case.
type Process struct {
	*exec.Cmd
	name    string
	scratch string
	secrets []string
	stderr  tail
	closed  bool
}

// New prepares a run that ends with ctx. Relative paths start at base. With no
// dir, the program runs in a new, empty folder.
func New(ctx context.Context, spec kinds.Program, base, dir string) (*Process, error) {
	path, err := locate(spec.Command[0], base)
	if err != nil {
		return nil, err
	}
	p := &Process{Cmd: exec.CommandContext(ctx, path, spec.Command[1:]...), name: spec.Command[0]}
	if err := p.setEnvironment(spec, base); err != nil {
		return nil, err
	}
	if dir == "" {
		if p.scratch, err = os.MkdirTemp("", "skillhost-run-"); err != nil {
			return nil, err
		}
		dir = p.scratch
	}
	p.Dir = home.Resolve(base, dir)
	if info, err := os.Stat(p.Dir); err != nil || !info.IsDir() {
		return nil, abi.Errorf(abi.Unreachable, "%s cannot run in %s, which is not a folder", p.name, p.Dir).
			WithHint("correct cwd in skills.toml")
	}
	p.Stderr, p.WaitDelay, p.SysProcAttr = &p.stderr, pipeGrace, ownGroup()
	p.Cancel = func() error { return killGroup(p.Process.Pid) }
	return p, nil
}

func locate(name, base string) (string, error) {
	if strings.ContainsAny(name, `/\`) {
		name = home.Resolve(base, name)
	}
	path, err := exec.LookPath(name)
	if err == nil {
		return path, nil
	}
	hint := "install it, or give its full path as the first word of command in skills.toml"
	switch {
	case errors.Is(err, fs.ErrPermission):
		hint = "make the file executable"
	case strings.Contains(name, " "):
		hint = `no shell reads command, so give each word apart, as in ["my-agent", "--json"]`
	}
	return "", abi.Errorf(abi.Unreachable, "cannot run %s: %v", name, errors.Unwrap(err)).WithHint("%s", hint)
}

// BasicVariables names the variables that every program gets.
func BasicVariables() []string {
	return append([]string{"HOME", "PATH", "LANG", "LC_ALL", "TZ", "TMPDIR"}, platformVariables...)
}

// Environ returns the basic variables and those named in extra, where they are set.
func Environ(extra []string) []string {
	environ := []string{} // nil would make os/exec pass on everything
	for _, name := range slices.Concat(BasicVariables(), extra) {
		if value, ok := os.LookupEnv(name); ok {
			environ = append(environ, name+"="+value)
		}
	}
	return environ
}

func (p *Process) setEnvironment(spec kinds.Program, base string) error {
	p.Env = Environ(spec.EnvAllowlist)
	for _, name := range spec.EnvAllowlist {
		if namesSecret(name) {
			p.secrets = append(p.secrets, os.Getenv(name))
		}
	}
	for name, ref := range spec.Env {
		value, err := secret.Read(ref, base)
		if err != nil {
			return abi.Errorf(abi.Usage, "env.%s: %v", name, err)
		}
		p.SetSecret(name, value)
	}
	return nil
}

// SetSecret gives the program a variable whose value Mask hides.
func (p *Process) SetSecret(name, value string) {
	p.Env, p.secrets = append(p.Env, name+"="+value), append(p.secrets, value)
}

func namesSecret(variable string) bool {
	return slices.ContainsFunc([]string{"KEY", "TOKEN", "SECRET", "PASSWORD"}, func(word string) bool {
		return strings.Contains(strings.ToUpper(variable), word)
	})
}

// Close ends every process of the run and removes its folder.
func (p *Process) Close() error {
	// Windows finds children only through a living parent, and soon reuses a dead one's id.
	if p.Process != nil && !p.closed && (p.ProcessState == nil || runtime.GOOS != "windows") {
		_ = killGroup(p.Process.Pid) // fails if none is left
		_ = p.Wait()                 // fails if the caller has waited
	}
	p.closed = true
	return os.RemoveAll(p.scratch)
}

// Mask hides the secrets that the program was given, should it print them.
func (p *Process) Mask(output string) string {
	const shortest = 8 // a shorter value would match ordinary words
	for _, value := range p.secrets {
		if len(value) >= shortest {
			output = strings.ReplaceAll(output, value, "[secret]")
		}
	}
	return output
}

// Explain says why the run failed, with the end of its standard error, or
// else of stdout. Call it once the process has ended.
func (p *Process) Explain(cause error, stdout []byte) string {
	const shown = 400
	said := bytes.TrimSpace(p.stderr)
	if len(said) == 0 {
		said = stdout
	}
	words := []rune(strings.Join(strings.Fields(p.Mask(string(said))), " "))
	if len(words) > shown {
		words = append([]rune("…"), words[len(words)-shown:]...)
	}
	return strings.TrimSuffix(p.Mask(fmt.Sprintf("%s: %v: %s", p.name, cause, string(words))), ": ")
}

// tail keeps the end of a stream.
type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	const kept = 16 << 10
	*t = append(*t, data...)
	*t = (*t)[max(0, len(*t)-kept):]
	return len(data), nil
}

// EscapeAt spells each @ in JSON as an escape. Parsers see no change, but agent
// programs that scan their input for @path no longer attach that file.
func EscapeAt(json []byte) []byte { return bytes.ReplaceAll(json, []byte("@"), []byte(`\u0040`)) }
