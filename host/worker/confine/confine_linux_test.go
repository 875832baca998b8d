package confine

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

const (
	childArg = "confined-child"
	idleArg  = "do-nothing"
)

func TestMain(m *testing.M) {
	switch {
	case len(os.Args) > 1 && os.Args[1] == childArg:
		child(os.Args[2], os.Args[3], os.Args[4])
	case len(os.Args) > 1 && os.Args[1] == idleArg:
	default:
		m.Run()
	}
}

// child raises walls, and prints what native code can then still do. It tries
// from a thread that was there before the walls.
func child(walls, dir, address string) {
	own := filepath.Join(dir, "own")
	raised, report := make(chan struct{}), make(chan []string)
	go func() {
		runtime.LockOSThread()
		report <- nil
		<-raised
		report <- whatWorks(dir, own, address)
	}()
	<-report
	var err error
	switch walls {
	case "compile":
		err = ToCompile(own)
	case "landlock":
		err = ToLoad(own)
	case "seccomp":
		err = ToRun()
	case "run":
		err = errors.Join(ToLoad(own), ToRun())
	}
	if err != nil {
		panic(err)
	}
	close(raised)
	fmt.Print(strings.Join(<-report, " "))
}

func whatWorks(dir, own, address string) (works []string) {
	try := func(name string, err error) {
		switch {
		case err == nil:
			works = append(works, name)
		case !errors.Is(err, fs.ErrPermission):
			works = append(works, fmt.Sprintf("(%s: %v)", name, err))
		}
	}
	const inheritedFD = 3
	if size, _ := syscall.Read(inheritedFD, make([]byte, 1)); size == 1 {
		try("inherited", nil)
	}
	for _, place := range []struct{ name, dir string }{{"own", own}, {"other", dir}} {
		_, err := os.ReadFile(filepath.Join(place.dir, "file"))
		try("read-"+place.name, err)
		try("write-"+place.name, os.WriteFile(filepath.Join(place.dir, "new"), nil, 0o600))
	}
	_, err := net.Dial("tcp", address)
	try("dial", err)
	_, err = syscall.ForkExec(os.Args[0], []string{os.Args[0], idleArg}, nil)
	try("exec", err)
	_, err = syscall.Mmap(-1, 0, 1, syscall.PROT_READ|syscall.PROT_EXEC, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	try("new-code", err)
	return works
}

func TestWallsBlockFilesSocketsAndExec(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	has := Available()
	const landlockNetwork = 4
	for _, test := range []struct {
		walls     string
		available bool
		works     string
	}{
		{"none", true, "inherited read-own write-own read-other write-other dial exec new-code"},
		{"landlock", has.Landlock >= landlockNetwork, "read-own new-code"},
		{"seccomp", has.Seccomp, "inherited"},
		{"compile", has.Complete(), "read-own write-own new-code"},
		{"run", has.Complete(), ""},
	} {
		t.Run(test.walls, func(t *testing.T) {
			if !test.available {
				t.Skipf("this machine has %s", has)
			}
			dir := t.TempDir()
			err := errors.Join(
				os.Mkdir(filepath.Join(dir, "own"), 0o700),
				os.WriteFile(filepath.Join(dir, "own", "file"), nil, 0o600),
				os.WriteFile(filepath.Join(dir, "file"), []byte("x"), 0o600),
			)
			inherited, openErr := os.Open(filepath.Join(dir, "file"))
			if err := errors.Join(err, openErr); err != nil {
				t.Fatal(err)
			}
			defer inherited.Close()
			child := exec.Command(os.Args[0], childArg, test.walls, dir, listener.Addr().String())
			child.ExtraFiles, child.Stderr = []*os.File{inherited}, os.Stderr
			if works, err := child.Output(); err != nil || string(works) != test.works {
				t.Errorf("these work: %q (%v); want %q", works, err, test.works)
			}
		})
	}
}
