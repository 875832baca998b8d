package control

import (
	"context"
	"errors"
	"net"
	"os"
	"sync"
	"time"

	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/sdk/abi"
)

const (
	// maxSocketPath is what every system's socket address can hold.
	maxSocketPath = 103
	// patience bounds the wait for a client's request, and for it to take the answer when the daemon stops.
	patience = 5 * time.Second
)

// Listen opens the socket. The caller holds the home's daemon lock, so an existing socket is stale.
func Listen(dirs home.Dirs) (net.Listener, error) {
	path := socketPath(dirs)
	if len(path) > maxSocketPath {
		return nil, abi.Errorf(abi.Usage, "the socket's path, %s, is longer than the system's limit of %d bytes", path, maxSocketPath).
			WithHint("set %s to a shorter folder", home.Variable)
	}
	program()
	if err := os.Chmod(dirs.Run, 0o700); err != nil {
		return nil, err
	}
	_ = os.Remove(path) // listening reports one that is still in the way
	listener, err := net.Listen("unix", path)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// Serve answers clients until ctx ends, and then waits for their calls. It calls stop when one asks for that.
func Serve(ctx context.Context, listener net.Listener, host *skill.Host, stop func()) {
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	var clients sync.WaitGroup
	defer clients.Wait()
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(100 * time.Millisecond) // out of descriptors, most likely
			continue
		}
		clients.Go(func() { answer(ctx, newLink(conn), host, stop) })
	}
}

func answer(daemon context.Context, client link, host *skill.Host, stop func()) {
	defer client.Close()
	_ = client.SetReadDeadline(time.Now().Add(patience))
	m, body, err := client.receive()
	_ = client.SetReadDeadline(time.Time{})
	switch {
	case err != nil:
		return
	case m.Stop:
		stop()
		return
	case m.Invoke == nil && m.Verdict == nil || m.Setup != setup(host.ConfigFile()) || daemon.Err() != nil,
		m.Invoke != nil && !m.takeArguments(host, body):
		_ = client.send(message{Declined: true}, nil) // the client is gone, or hears it
		return
	}
	// A call under way gets a moment to finish, so that stopping seldom leaves a send unknown.
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(daemon))
	defer cancel(nil)
	defer context.AfterFunc(daemon, func() {
		_ = client.SetWriteDeadline(time.Now().Add(2 * patience))
		time.AfterFunc(patience, func() { cancel(errors.New("the daemon is stopping")) })
	})()
	go func() {
		_, _ = client.reader.ReadByte()
		cancel(errors.New("interrupted"))
	}()
	if m.Verdict != nil {
		m.Verdict.serve(ctx, client, host)
		return
	}
	request := *m.Invoke
	request.Progress = func(line string) { _ = client.send(message{Progress: line}, nil) }
	if m.Stream {
		request.Output = output{client}
	}
	outcome := host.Invoke(ctx, request)
	_ = client.send(message{Outcome: &outcome}, outcome.Output)
}

// takeArguments completes m.Invoke from the body, and reports whether the daemon can serve it.
func (m message) takeArguments(host *skill.Host, body []byte) bool {
	if m.Line {
		return parseLine(host, m.Invoke, body, m.Piped)
	}
	m.Invoke.Args = body
	return true
}

type output struct{ client link }

func (o output) Write(data []byte) (int, error) {
	return len(data), o.client.send(message{Output: true}, data)
}
