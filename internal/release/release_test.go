//go:build linux

package main

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/internal/standin/desktop"
	"github.com/skillhost/skillhost/internal/testhost"
)

// sh runs a script in dir, with the checkout as $ROOT, and returns what it printed.
func sh(t *testing.T, dir, script string) string {
	t.Helper()
	command := exec.Command("bash", "-euc", script)
	// With GOFLAGS set, scripts/package does not compile every library again for -trimpath.
	command.Dir, command.Env = dir, append(os.Environ(), "ROOT="+testhost.Root(), "GOFLAGS="+os.Getenv("GOFLAGS"))
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s\n%v\n%s", script, err, output)
	}
	return string(output)
}

func expect(t *testing.T, output string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Errorf("want %q in %.2000s", text, output)
		}
	}
}

// runInstalled runs a program other than the test's own build, in a scratch home.
func runInstalled(host *testhost.Host, program string, args ...string) testhost.Result {
	command := host.Command(args...)
	command.Path, command.Args[0] = program, program
	return host.Wait(command)
}

// expectWorking checks an installation: the main job, every skill, the manual and completion.
func expectWorking(t *testing.T, prefix string) {
	t.Helper()
	app, err := desktop.Start(desktop.Options{Scenario: desktop.Sample()})
	if err != nil {
		t.Fatal(err)
	}
	defer app.Close()
	host := testhost.New(t, fmt.Sprintf("[services.signal-desktop]\nurl = %q\n", app.URL()))
	program := filepath.Join(prefix, "bin", "skillhost")
	runInstalled(host, program, "run", "signal-desktop", "chats").Expect(0, "Book Club")
	runInstalled(host, program, "config", "validate").Expect(0, "3 skills")
	runInstalled(host, program, "completion", "bash").Expect(0, "__start_skillhost")
	expect(t, sh(t, prefix, `cat share/man/man1/skillhost.1 share/man/man1/skillhost-signal-desktop.1`), ".SS host approve", `.SS signal\-desktop chats`)
	expect(t, sh(t, prefix, `. share/bash-completion/completions/skillhost; complete -p skillhost`), "__start_skillhost")
}

// bindHost puts a stand-in for BIND's program in the folder $1.
const bindHost = `bind_host() { mkdir -p "$1"; echo "echo BIND" >"$1/host"; chmod +x "$1/host"; }; `

func TestPackages(t *testing.T) {
	dist := t.TempDir()
	sh(t, dist, `SKILLHOST_VERSION=v1.2.0-rc1 "$ROOT/scripts/package" -o "$PWD" linux/`+runtime.GOARCH+`; sha256sum -c SHA256SUMS`)

	t.Run("archive", func(t *testing.T) {
		// This PATH has no "host", whatever the machine has.
		const install = `PATH="$PWD/tools" skillhost-*/install `
		sh(t, dist, `tar xf *.tar.gz; mkdir tools; ln -s $(command -v dirname mkdir cp mv ln readlink) tools;`+install+`free;`+install+`free`)
		expectWorking(t, filepath.Join(dist, "free"))
		expect(t, sh(t, dist, `free/bin/host version`), "skillhost 1.2.0-rc1")
		expect(t, sh(t, dist, bindHost+`bind_host taken/bin;`+install+`taken; taken/bin/host`), "Another program", "BIND")
		sh(t, dist, bindHost+`bind_host tools;`+install+`beside; test ! -e beside/bin/host`)
	})
	t.Run("deb", func(t *testing.T) {
		const dpkg = `dpkg() { mkdir -p "$1/var/lib/dpkg"; PATH=$PATH:/usr/sbin:/sbin command dpkg --root="$PWD/$1" --log=dpkg.log \
			--force-not-root --force-script-chrootless --path-include='*' "${@:2}"; }; `
		expect(t, sh(t, dist, dpkg+`dpkg root -i *.deb; root/usr/bin/host version`), "1.2.0~rc1", "skillhost 1.2.0-rc1")
		expectWorking(t, filepath.Join(dist, "root", "usr"))
		sh(t, dist, dpkg+`dpkg root -r skillhost; test ! -L root/usr/bin/host`)
		expect(t, sh(t, dist, dpkg+bindHost+`bind_host bind/usr/bin; dpkg bind -i *.deb; dpkg bind -r skillhost; bind/usr/bin/host`), "Another program", "BIND")
	})
}

func TestAClone(t *testing.T) {
	dir := t.TempDir()
	// The repository is made of the files as they are now, committed or not.
	sh(t, dir, `unset "${!GIT_@}"; git init -q --bare origin.git
		snapshot() { git --git-dir="$PWD/origin.git" --work-tree="$ROOT" -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false "$@"; }
		snapshot add -A; snapshot commit -qm snapshot; git clone -q "file://$PWD/origin.git" clone`)

	sh(t, dir, `CGO_ENABLED=0 go -C clone build -ldflags=-w -o ../plain ./host`)
	host, plain := testhost.New(t, ""), filepath.Join(dir, "plain")
	runInstalled(host, plain, "version").Expect(0, "lacks its built-in skills", "scripts/build")
	runInstalled(host, plain, "run", "signal-desktop", "chats").Expect(2, "built without the skill")

	sh(t, dir, `clone/scripts/install "my prefix"; rm -rf clone`)
	expectWorking(t, filepath.Join(dir, "my prefix"))
}

func TestTheWindowsArchiveIsAZip(t *testing.T) {
	name, data, err := (&release{version: "1.0.0"}).archive(tree{"bin/host.exe": program([]byte("MZ"))}, target{"windows", "amd64"})
	if err != nil || name != "skillhost-1.0.0-windows-amd64.zip" {
		t.Fatal(name, err)
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	if content, err := fs.ReadFile(archive, "skillhost-1.0.0-windows-amd64/bin/host.exe"); string(content) != "MZ" {
		t.Errorf("%q, %v", content, err)
	}
}
