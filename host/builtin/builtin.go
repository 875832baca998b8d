// Package builtin holds the skills that scripts/build puts inside the host.
package builtin

import (
	"embed"
	"io"
	"io/fs"
	"strings"

	"github.com/skillhost/skillhost/sdk/abi"
)

//go:embed wasm
var modules embed.FS

// Module is one built-in skill.
type Module struct {
	// Digest is taken at build time, which saves hashing megabytes at every start.
	Digest string
	*io.SectionReader
	file fs.File
}

// Bytes returns a copy to compile. The original, megabytes that are not read again, leaves the process's memory.
func (m Module) Bytes() ([]byte, error) {
	defer release(m.file)
	return io.ReadAll(io.NewSectionReader(m, 0, m.Size()))
}

// Open finds a built-in skill by name.
func Open(name string) (Module, error) {
	digest, digestErr := modules.ReadFile("wasm/" + name + ".sha256")
	file, fileErr := modules.Open("wasm/" + name + ".wasm")
	if digestErr != nil || fileErr != nil {
		return Module{}, abi.Errorf(abi.Usage, "this host was built without the skill %q", name).
			WithHint(`build it with scripts/build; a plain "go build" or "go install" leaves the skills out`)
	}
	info, err := file.Stat()
	if err != nil {
		return Module{}, err
	}
	return Module{strings.TrimSpace(string(digest)), io.NewSectionReader(file.(io.ReaderAt), 0, info.Size()), file}, nil
}

// Names lists the skills inside this host.
func Names() []string {
	names, _ := fs.Glob(modules, "wasm/*.wasm") // the pattern is valid
	for i, name := range names {
		names[i] = strings.TrimSuffix(strings.TrimPrefix(name, "wasm/"), ".wasm")
	}
	return names
}
