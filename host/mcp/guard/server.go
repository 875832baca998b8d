package guard

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/net/netutil"
)

const (
	// slowClient is how long a client may take to send a request or to read a reply.
	slowClient     = 20 * time.Second
	idleTimeout    = 2 * time.Minute
	maxConnections = 512
	maxHeaderBytes = 32 << 10
	shutdownGrace  = 3 * time.Second
)

// Run serves until ctx ends, and then gives requests under way a moment to finish.
func (g *Guard) Run(ctx context.Context, listener net.Listener) error {
	return g.run(ctx, listener, slowClient)
}

func (g *Guard) run(ctx context.Context, listener net.Listener, patience time.Duration) error {
	server := &http.Server{
		Handler:                      g,
		ReadTimeout:                  patience,
		IdleTimeout:                  idleTimeout,
		MaxHeaderBytes:               maxHeaderBytes,
		DisableGeneralOptionsHandler: true,
		ErrorLog:                     slog.NewLogLogger(g.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(netutil.LimitListener(listener, maxConnections)) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if err := server.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}
