package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/skillhost/skillhost/bench/measure"
)

// Peer installs an npm package, given as NAME@VERSION, under .cache/ unless it
// is there, and returns the path of one of its programs.
func (b *Bench) Peer(spec, program string) (string, error) {
	prefix, err := filepath.Abs(filepath.Join(".cache", "peers", strings.ReplaceAll(spec, "/", "-")))
	if err != nil {
		return "", err
	}
	path := filepath.Join(prefix, "node_modules", ".bin", program)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	_, err = measure.Output(exec.CommandContext(b.Context, "npm", "install", "--prefix", prefix, "--no-audit", "--no-fund", spec))
	return path, err
}
