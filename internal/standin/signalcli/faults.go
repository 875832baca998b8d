package signalcli

import (
	"net"
	"net/http"
)

// Fault is a way for one call to go wrong. In all but [Refuse] the call takes
// effect first, so a message is delivered although its sender cannot know.
type Fault int

// The faults that [Daemon.FailNext] takes.
const (
	noFault Fault = iota
	// Hang never answers.
	Hang
	// Reset drops the connection.
	Reset
	// HalfAnswer sends half of the body.
	HalfAnswer
	// Garbage answers 200 with something that is not JSON.
	Garbage
	// RateLimit answers -5 with no token.
	RateLimit
	// Internal429 answers -32603, naming HTTP status 429.
	Internal429
	// Refuse answers -1 and does nothing.
	Refuse
)

// FailNext makes the next calls of a method go wrong, one fault each.
func (d *Daemon) FailNext(method string, faults ...Fault) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.faults[method] = append(d.faults[method], faults...)
}

// takeFault is called with d.mu held.
func (d *Daemon) takeFault(method string) Fault {
	queue := d.faults[method]
	if len(queue) == 0 {
		return noFault
	}
	d.faults[method] = queue[1:]
	return queue[0]
}

// rpcError is the error that replaces the call's answer, if the fault has one.
func (f Fault) rpcError() *rpcError {
	switch f {
	case RateLimit:
		return &rpcError{Code: codeRateLimit, Message: "Failed to send message due to rate limiting"}
	case Internal429:
		return &rpcError{Code: codeInternal, Message: "Failed to send message: [429] Bad response: 429 (NonSuccessfulResponseCodeException)"}
	case Refuse:
		return userError("The request was refused")
	default:
		return nil
	}
}

// write sends an answer, or what the fault leaves of it.
func (f Fault) write(w http.ResponseWriter, r *http.Request, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	control := http.NewResponseController(w)
	switch f {
	case Hang:
		<-r.Context().Done()
	case Garbage:
		_, _ = w.Write([]byte("<html>Bad gateway</html>"))
	case HalfAnswer:
		_, _ = w.Write(body[:len(body)/2])
		_ = control.Flush()
		panic(http.ErrAbortHandler)
	case Reset:
		if conn, _, err := control.Hijack(); err == nil {
			if tcp, ok := conn.(*net.TCPConn); ok {
				_ = tcp.SetLinger(0)
			}
			_ = conn.Close()
		}
	default:
		_, _ = w.Write(body)
	}
}
