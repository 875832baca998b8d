// Command build makes the host with its skills inside. scripts/build runs it.
// It leaves alone whatever is up to date, so tests can call it freely.
package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"
)

const embedded = "host/builtin/wasm"

func main() {
	goos, goarch := flag.String("os", "", "the target's GOOS"), flag.String("arch", "", "the target's GOARCH")
	flag.Parse()
	if err := build(flag.Arg(0), cmp.Or(*goos, runtime.GOOS), cmp.Or(*goarch, runtime.GOARCH)); err != nil {
		fmt.Fprintln(os.Stderr, "build:", err)
		os.Exit(1)
	}
}

func build(out, goos, goarch string) error {
	if err := os.MkdirAll(".cache", 0o755); err != nil {
		return err
	}
	turn := flock.New(".cache/build.lock")
	if err := turn.Lock(); err != nil {
		return err
	}
	defer turn.Close()
	plugins, _ := filepath.Glob("plugins/*/main.go") // the pattern is valid
	for _, plugin := range plugins {
		if err := buildSkill(filepath.Base(filepath.Dir(plugin))); err != nil {
			return err
		}
	}
	if out == "" && goos == "windows" {
		out = "bin/host.exe"
	}
	args, env := []string{"build", "-o", cmp.Or(out, "bin/host")}, []string{"GOOS=" + goos, "GOARCH=" + goarch, "CGO_ENABLED=0"}
	flags := "-ldflags=-s -w"
	if version := os.Getenv("SKILLHOST_VERSION"); version != "" {
		flags += " -X github.com/skillhost/skillhost.Version=" + version
	}
	return goTool(env, append(args, flags, "./host")...)
}

func buildSkill(name string) error {
	builder, base := filepath.Join(".cache", "skills", name+".exe"), filepath.Join(embedded, name)
	if err := goTool(nil, "build", "-ldflags=-s -w", "-o", builder, "./plugins/"+name); err != nil {
		return err
	}
	// The native builder and the kit's Wasm-only files tell between them whether the module is current.
	stamp, err := digest(builder, "sdk/export_wasip1.go", "sdk/internal/guest/guest.go")
	if err != nil {
		return err
	}
	module, _ := digest(base + ".wasm") // a missing module is built
	recorded, _ := os.ReadFile(base + ".sha256")
	if last, _ := os.ReadFile(builder + ".stamp"); bytes.Equal(last, append(stamp, module...)) && bytes.Equal(recorded, module) {
		return nil
	}
	if err := run(nil, builder, "-o", base+".wasm"); err != nil {
		return err
	}
	if module, err = digest(base + ".wasm"); err != nil {
		return err
	}
	return cmp.Or(os.WriteFile(base+".sha256", module, 0o644), os.WriteFile(builder+".stamp", append(stamp, module...), 0o644))
}

func digest(paths ...string) ([]byte, error) {
	hash := sha256.New()
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		hash.Write(data)
	}
	return fmt.Appendf(nil, "%x\n", hash.Sum(nil)), nil
}

func goTool(env []string, args ...string) error { return run(env, "go", args...) }

func run(env []string, program string, args ...string) error {
	command := exec.Command(program, args...)
	command.Env, command.Stdout, command.Stderr = append(os.Environ(), env...), os.Stderr, os.Stderr
	if err := command.Run(); err != nil {
		return fmt.Errorf("%s: %w", command, err)
	}
	return nil
}
