package service

import (
	"encoding/xml"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/internal/home"
)

func TestLaunchd(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	t.Setenv("PATH", dir)
	t.Setenv(home.Variable, filepath.Join(dir, "R&D <home>"))
	if err := os.WriteFile(filepath.Join(dir, "launchctl"), []byte("#!/bin/sh\necho $1 >> \"$HOME/calls\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	app := &shell.App{Stdout: io.Discard, Stderr: io.Discard}
	defer app.Close()
	s, err := open(app, "darwin")
	if err == nil {
		err = s.install(t.Context(), false)
	}
	if err != nil {
		t.Fatal(err)
	}
	var plist struct {
		Arguments []string `xml:"dict>array>string"`
		Variables []string `xml:"dict>dict>string"`
	}
	text, _ := os.ReadFile(filepath.Join(dir, "Library/LaunchAgents/com.github.skillhost.plist"))
	if err := xml.Unmarshal(text, &plist); err != nil || !slices.Contains(plist.Arguments, "serve") || !slices.Contains(plist.Variables, s.dirs.Config) {
		t.Fatalf("%v, %+v in:\n%s", err, plist, text)
	}
	for _, err := range []error{s.end(t.Context()), s.begin(t.Context()), s.uninstall(t.Context())} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if calls, _ := os.ReadFile(filepath.Join(dir, "calls")); string(calls) != "bootstrap\nkill\nkickstart\nbootout\n" || s.exists() {
		t.Errorf("launchctl's calls: %q", calls)
	}
}

func TestSystemdTakesWordsLiterally(t *testing.T) {
	unit := systemd(job{command: []string{"/my bin/host", `$a "b" 5%`}, env: []string{"X=$5%"}}, "").text
	for _, want := range []string{`ExecStart="/my bin/host" "$$a \"b\" 5%%"`, `Environment="X=$5%%"`} {
		if !strings.Contains(unit, want+"\n") {
			t.Errorf("want %s in:\n%s", want, unit)
		}
	}
}
