package guard

import (
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	// slowClient is how long a client may take to send a request or to read a reply.
	slowClient     = 20 * time.Second
	idleTimeout    = 2 * time.Minute
	maxConnections = 512
	maxHeaderBytes = 32 << 10
)

// Bounded returns a server that bounds slow clients and connections.
func Bounded(handler http.Handler) *http.Server {
	var open atomic.Int64
	return &http.Server{
		Handler:                      handler,
		ReadTimeout:                  slowClient,
		IdleTimeout:                  idleTimeout,
		MaxHeaderBytes:               maxHeaderBytes,
		DisableGeneralOptionsHandler: true,
		ConnState: func(conn net.Conn, state http.ConnState) {
			if state == http.StateClosed {
				open.Add(-1)
			} else if state == http.StateNew && open.Add(1) > maxConnections {
				_ = conn.Close()
			}
		},
	}
}
