//go:build !wasip1

package sdk

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"

	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/internal/describe"
)

func export(*Skill) {}

// Main builds the skill's Wasm module, with its manifest, when the package is
// run natively: "go run . [-o FILE]".
func (s *Skill) Main() {
	out := flag.String("o", s.info.Name+".wasm", "the `file` to write")
	flag.Parse()
	if err := s.build(*out); err != nil {
		fmt.Fprintf(os.Stderr, "building %s: %v\n", s.info.Name, err)
		os.Exit(1)
	}
}

// Manifest derives the manifest from the skill's declarations.
func (s *Skill) Manifest() (abi.Manifest, error) {
	m := s.info
	m.ABI = abi.Version
	var errs []error
	for _, cmd := range s.commands {
		spec := cmd.spec
		var inErr, outErr error
		spec.Input, spec.Params, inErr = describe.Input(cmd.args)
		spec.Output, outErr = describe.Output(cmd.result)
		if err := errors.Join(inErr, outErr); err != nil {
			errs = append(errs, fmt.Errorf("command %s: %w", spec.Name, err))
		}
		m.Commands = append(m.Commands, spec)
	}
	for _, h := range s.handlers {
		m.Handlers = append(m.Handlers, h.spec)
	}
	if s.config != nil {
		var err error
		m.Config, _, err = describe.Input(s.config)
		errs = append(errs, err)
	}
	return m, errors.Join(errs...)
}

func (s *Skill) build(out string) error {
	manifest, err := s.Manifest()
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(manifest)
	if err != nil {
		return err
	}
	module, err := compile()
	if err != nil {
		return err
	}
	section := binary.AppendUvarint(nil, uint64(len(abi.ManifestSection)))
	section = append(append(section, abi.ManifestSection...), encoded...)
	module = binary.AppendUvarint(append(module, 0), uint64(len(section)))
	return os.WriteFile(out, append(module, section...), 0o644)
}

// compile builds the running main package again, for Wasm.
func compile() ([]byte, error) {
	info, ok := debug.ReadBuildInfo()
	if !ok || info.Path == "command-line-arguments" {
		return nil, errors.New(`run the package, not a file: "go run ."`)
	}
	dir, err := os.MkdirTemp("", "skill")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	file := filepath.Join(dir, "skill.wasm")
	build := exec.Command("go", "build", "-buildmode=c-shared", "-trimpath", "-ldflags=-s -w -buildid=", "-o", file, info.Path)
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	build.Stdout, build.Stderr = os.Stderr, os.Stderr
	if err := build.Run(); err != nil {
		return nil, fmt.Errorf("go build: %w", err)
	}
	return os.ReadFile(file)
}
