// Package control is the daemon's owner-only socket. The command line passes
// its calls and approvals through it, since workers and connections are warm there.
package control

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"

	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/oldenv"
	"github.com/skillhost/skillhost/policy/gate"
)

// maxBody bounds one message's body.
const maxBody = 128 << 20

// message is a line of JSON, followed by Size bytes of body. A connection carries one exchange.
type message struct {
	// The client sends Stop, Verdict, or Invoke with the arguments as its body.
	Stop    bool           `json:"stop,omitempty"`
	Invoke  *skill.Request `json:"invoke,omitempty"`
	Verdict *Verdict       `json:"verdict,omitempty"`
	Stream  bool           `json:"stream,omitempty"`
	Setup   string         `json:"setup,omitempty"`
	// Line says that the body is a command line instead, and Piped that the client's standard input is no terminal.
	Line  bool `json:"line,omitempty"`
	Piped bool `json:"piped,omitempty"`

	// The daemon answers Declined, or any number of Progress and Output, and then Outcome.
	Declined bool           `json:"declined,omitempty"`
	Progress string         `json:"progress,omitempty"`
	Output   bool           `json:"output,omitempty"`
	Outcome  *skill.Outcome `json:"outcome,omitempty"`
	// Intent comes with the Outcome of a Verdict.
	Intent *gate.Intent `json:"intent,omitempty"`

	Size int `json:"size,omitempty"`
}

type link struct {
	net.Conn
	reader *bufio.Reader
}

func newLink(conn net.Conn) link { return link{conn, bufio.NewReader(conn)} }

func (l link) send(m message, body []byte) error {
	m.Size = len(body)
	line, err := json.Marshal(m)
	if err == nil {
		_, err = (&net.Buffers{append(line, '\n'), body}).WriteTo(l.Conn)
	}
	return err
}

func (l link) receive() (m message, body []byte, err error) {
	line, err := l.reader.ReadBytes('\n')
	if err != nil {
		return m, nil, err
	}
	if err := json.Unmarshal(line, &m); err != nil {
		return m, nil, err
	}
	if m.Size < 0 || m.Size > maxBody {
		return m, nil, fmt.Errorf("a message of %d bytes is over the limit", m.Size)
	}
	body = make([]byte, m.Size)
	_, err = io.ReadFull(l.reader, body)
	return m, body, err
}

func socketPath(dirs home.Dirs) string { return filepath.Join(dirs.Run, "control.sock") }

// setup is equal in two processes that would give a call the same result: the
// same program, config file, settings from the environment and time zone.
func setup(configFile string) string {
	inherited, err := oldenv.Layer(os.Getenv)
	return fmt.Sprintf("%s %q %q %v %q", program(), configFile, inherited, err, os.Getenv("TZ"))
}

// program is taken once, so that a daemon does not mistake its own upgrade for itself.
var program = sync.OnceValue(func() string {
	path, _ := os.Executable()
	info, err := os.Stat(path)
	if err != nil {
		return fmt.Sprint(os.Getpid())
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
})
