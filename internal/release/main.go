// Command release makes the packages and the command reference. It runs at the
// top of the checkout, through scripts/package, scripts/install and scripts/reference.
package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/skillhost/skillhost"
	"github.com/skillhost/skillhost/internal/release/manual"
)

const allTargets = "linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64"

// target is a GOOS and a GOARCH.
type target struct{ os, arch string }

type release struct {
	version string
	pages   []manual.Page
}

func main() {
	out := flag.String("o", "dist", "the `folder` for the packages")
	reference := flag.Bool("reference", false, "only write "+manual.ReferenceFile)
	unpacked := flag.String("unpacked", "", "only write this system's archive, unpacked, to a new `folder`")
	flag.Parse()

	r, err := newRelease()
	switch {
	case err != nil:
	case *reference:
		err = os.WriteFile(manual.ReferenceFile, manual.Reference(r.pages), 0o644)
	case *unpacked != "":
		err = r.writeUnpacked(*unpacked)
	default:
		err = r.writePackages(*out, strings.Fields(cmp.Or(strings.Join(flag.Args(), " "), allTargets)))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func newRelease() (*release, error) {
	version := strings.TrimPrefix(cmp.Or(os.Getenv("SKILLHOST_VERSION"), skillhost.Version), "v")
	if version == "" || version[0] < '0' || version[0] > '9' || strings.ContainsAny(version, " /_") {
		return nil, fmt.Errorf("SKILLHOST_VERSION is %q; write it like 1.2.0 or 1.2.0-rc1", version)
	}
	r := &release{version: version}
	// The pages describe the skills as they are built now.
	if _, err := r.buildHost(target{runtime.GOOS, runtime.GOARCH}); err != nil {
		return nil, err
	}
	var err error
	r.pages, err = manual.Pages(context.Background(), ".")
	return r, err
}

// buildHost returns the program, with its skills inside.
func (r *release) buildHost(t target) ([]byte, error) {
	path := filepath.Join(".cache", "release", t.os+"-"+t.arch, "skillhost")
	build := exec.Command("go", "run", "./internal/build", "-os", t.os, "-arch", t.arch, path)
	build.Env, build.Stdout, build.Stderr = append(os.Environ(), "SKILLHOST_VERSION="+r.version), os.Stderr, os.Stderr
	if err := build.Run(); err != nil {
		return nil, fmt.Errorf("building for %s/%s: %w", t.os, t.arch, err)
	}
	return os.ReadFile(path)
}

func (r *release) writeUnpacked(dir string) error {
	native := target{runtime.GOOS, runtime.GOARCH}
	files, err := r.installed(native)
	if err != nil {
		return err
	}
	return os.CopyFS(dir, archiveTree(files, native))
}

func (r *release) writePackages(dir string, targets []string) error {
	var sums []byte
	write := func(name string, data []byte, err error) error {
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(data), name)
		fmt.Println(filepath.Join(dir, name))
		return errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, name), data, 0o644))
	}
	for _, name := range targets {
		var t target
		if t.os, t.arch, _ = strings.Cut(name, "/"); !strings.Contains(" "+allTargets+" ", " "+name+" ") {
			return fmt.Errorf("%q is not a target; choose from %s", name, allTargets)
		}
		files, err := r.installed(t)
		if err == nil {
			err = write(r.archive(files, t))
		}
		if err == nil && t.os == "linux" {
			err = write(r.deb(files, t))
		}
		if err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(dir, "SHA256SUMS"), sums, 0o644)
}
