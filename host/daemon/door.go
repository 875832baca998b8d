package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/skillhost/skillhost/hostfns/presence"
	"github.com/skillhost/skillhost/policy"
)

// retryDoor is how often an address that is taken is tried again.
const retryDoor = 10 * time.Second

// Door is an HTTP listener that the daemon keeps open. One that cannot open
// shows in the status and holds up nothing else.
type Door struct {
	// Name is the door's block in skills.toml.
	Name string
	// Path ends the URL that the status shows.
	Path string
	// Address returns where to listen, or "" while the door is turned off.
	Address func(*policy.Config) string
	// Server makes the server for the address that was bound. ctx ends when the door closes.
	Server func(ctx context.Context, bound net.Addr) (*http.Server, error)
}

type doorway struct {
	Door
	*daemon
	address string
	close   func()
	fault   complaint
}

// keep follows the config until ctx ends.
func (w *doorway) keep(ctx context.Context) {
	for ctx.Err() == nil {
		reloaded := w.reloaded.Changed()
		var retry <-chan time.Time
		if w.adjust(ctx); w.close == nil && w.address != "" {
			retry = time.After(retryDoor)
		}
		select {
		case <-ctx.Done():
		case <-reloaded:
		case <-retry:
		}
	}
	if w.close != nil {
		w.close()
	}
}

func (w *doorway) adjust(ctx context.Context) {
	address := w.Address(w.host.Config())
	if address == w.address && (w.close != nil || address == "") {
		return
	}
	if w.close != nil {
		w.close()
	}
	w.address, w.close = address, nil
	var status presence.Door
	var err error
	if address != "" {
		status.URL, err = w.open(ctx)
	}
	if w.fault.note(ctx, w.daemon, w.Name+" cannot be served", err); err != nil {
		status.Problem = err.Error()
	}
	w.report.update(func(r *presence.Report) (changed bool) {
		changed, r.Doors[w.Name] = r.Doors[w.Name] != status, status
		return changed
	})
}

func (w *doorway) open(ctx context.Context) (url string, err error) {
	listener, err := net.Listen("tcp", w.address)
	if err != nil {
		return "", fmt.Errorf("%w; stop what uses the port, or change listen under [%s] in skills.toml", err, w.Name)
	}
	ctx, cancel := context.WithCancel(ctx)
	server, err := w.Server(ctx, listener.Addr())
	if err != nil {
		cancel()
		return "", errors.Join(err, listener.Close())
	}
	if server.ErrorLog == nil {
		server.ErrorLog = slog.NewLogLogger(w.host.Log.Handler(), slog.LevelWarn)
	}
	go func() { _ = server.Serve(listener) }() // it ends only when the door closes
	w.close = func() {
		cancel()
		patience, stop := context.WithTimeout(context.Background(), grace)
		defer stop()
		if server.Shutdown(patience) != nil {
			_ = server.Close()
		}
	}
	url = "http://" + listener.Addr().String() + w.Path
	w.host.Log.Info("listening", "door", w.Name, "url", url)
	return url, nil
}
