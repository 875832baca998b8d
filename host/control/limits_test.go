package control

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/limittest"
)

func TestTheSocketsPathIsBounded(t *testing.T) {
	top, err := os.MkdirTemp("", "sh") // t.TempDir's name can be too long already
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(top)
	limittest.Check(t, "The control socket's path: 103 bytes", "103 bytes", 103, func(n int) error {
		room := n - len(socketPath(home.Dirs{Run: top})) - 1
		dirs := home.Dirs{Run: filepath.Join(top, strings.Repeat("x", room))}
		if err := home.Make(dirs.Run); err != nil {
			return err
		}
		listener, err := Listen(dirs)
		if err != nil {
			return err
		}
		return listener.Close()
	})
}

func TestAMessageIsBounded(t *testing.T) {
	limittest.Check(t, "A message on the control socket: 128 MiB", "over the limit", 128<<20, func(n int) error {
		near, far := net.Pipe()
		defer near.Close()
		go func() { _ = newLink(far).send(message{Output: true}, make([]byte, n)) }()
		_, _, err := newLink(near).receive()
		return err
	})
}
