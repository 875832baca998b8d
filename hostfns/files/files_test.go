//go:build unix

package files_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/hostfns/files"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
)

func folder(t *testing.T) (service *files.Service, user string) {
	user = t.TempDir()
	t.Setenv("HOME", user)
	t.Chdir(user)
	for _, name := range []string{"out/a b.pdf", "out/sub/c.txt", "out/twin.txt", "out-other/x.txt", "private.txt", "twin.txt"} {
		if err := home.WriteFile(name, []byte(name)); err != nil {
			t.Fatal(err)
		}
	}
	service, err := files.New(hostfns.Env{}, &kinds.Files{Path: "~/out"})
	if err := errors.Join(err, os.Symlink("../private.txt", "out/leaves"), os.Symlink(user, "out/up"), os.Symlink("sub/c.txt", "out/stays"),
		os.Link("private.txt", "out/hard"), syscall.Mkfifo("out/fifo", 0o600)); err != nil {
		t.Fatal(err)
	}
	return service, user
}

func TestPathsAsPeopleTypeThem(t *testing.T) {
	service, user := folder(t)
	for typed, want := range map[string]string{
		user + "/out/a b.pdf": "out/a b.pdf", "~/out/a b.pdf": "out/a b.pdf", "a b.pdf": "out/a b.pdf", "./out/a b.pdf": "out/a b.pdf",
		"sub/c.txt": "out/sub/c.txt", "stays": "out/sub/c.txt",
	} {
		file, err := service.File(typed, user)
		if err != nil {
			t.Fatalf("%s: %v", typed, err)
		}
		reader, err := file.Open()
		if err != nil {
			t.Fatal(err)
		}
		if data, _ := io.ReadAll(reader); string(data) != want || file.Source != typed || file.Size != int64(len(want)) {
			t.Errorf("%s gave %q, %+v", typed, data, file)
		}
		reader.Close()
	}
	if _, err := service.File("missing.txt", user); !abi.Is(err, abi.Usage) {
		t.Errorf("a missing file: %v", err)
	}
}

func TestAllElseIsRefused(t *testing.T) {
	service, user := folder(t)
	for typed, cause := range map[string]string{
		"../private.txt": `".."`, "sub/../a b.pdf": `".."`, "~/private.txt": "outside", user + "/out-other/x.txt": "outside",
		"twin.txt": "outside", "leaves": "inside the folder", "up/private.txt": "inside the folder", "leaves/": "folder",
		"hard": "hard link", "fifo": "not a regular file", "sub": "not a regular file", "/dev/null": "outside",
	} {
		if _, err := service.File(typed, user); !abi.Is(err, abi.Refused) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v, want %s", typed, err, cause)
		}
	}
	devices, _ := files.New(hostfns.Env{}, &kinds.Files{Path: "/dev"})
	if _, err := devices.File("null", ""); !abi.Is(err, abi.Refused) {
		t.Errorf("a device: %v", err)
	}
}

func TestAFileSwappedAfterTheCheckIsRefused(t *testing.T) {
	service, user := folder(t)
	file, err := service.File("sub/c.txt", user)
	if err := errors.Join(err, os.Remove("out/sub/c.txt"), os.Symlink(filepath.Join(user, "twin.txt"), "out/sub/c.txt")); err != nil {
		t.Fatal(err)
	}
	if _, err := file.Open(); !abi.Is(err, abi.Refused) {
		t.Errorf("got %v", err)
	}
}
