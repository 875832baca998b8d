// Package worker runs WebAssembly skills in confined child processes. Make one
// Pool and use its Call. The children are this same binary, so its main, and
// the TestMain of any test that calls a skill, must begin with:
//
//	if len(os.Args) > 1 && os.Args[1] == worker.Arg {
//		worker.Main()
//	}
//
// docs/runtime.md says how it works, and docs/design.md why.
package worker

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/skillhost/skillhost/host/worker/confine"
	"github.com/skillhost/skillhost/host/worker/engine"
	"github.com/skillhost/skillhost/host/worker/wire"
)

// Arg is the first argument of a worker process.
const Arg = "__worker"

// MaxPayload is the size of the largest module, input, output, request or reply.
const MaxPayload = wire.MaxPayload

// The limits of a Call that sets none.
const (
	DefaultTimeout     = 30 * time.Second
	DefaultMemoryBytes = 256 << 20
)

// Module is a WebAssembly module.
type Module struct {
	// Name is the skill's name. Skills never share an instance, even of one module.
	Name string
	// Digest is the module's SHA-256, in hex.
	Digest string
	// Load returns bytes that the caller has checked against Digest. It is
	// called only when the module has to be compiled.
	Load func() ([]byte, error)
}

// Call is one run of an export. Its functions are all optional, and are called
// on the goroutine of Pool.Call.
type Call struct {
	Export string
	Input  []byte
	// Plain marks an ordinary Extism plugin, which uses Extism's input, output
	// and error in place of the "skillhost" imports.
	Plain bool
	// Config is what Extism's config_get finds.
	Config map[string]string

	// Timeout covers the guest and its requests, but neither compiling nor the
	// wait for a free worker. Zero is DefaultTimeout.
	Timeout time.Duration
	// MemoryBytes bounds linear memory. Zero is DefaultMemoryBytes.
	MemoryBytes int64

	// Request answers the guest's request import. It may block until ctx ends,
	// which it does with the call. Nil fails the call at its first request.
	Request func(ctx context.Context, request []byte) (reply []byte)
	// HTTP answers Extism's http_request. Extism cannot pass an error to a
	// plugin, so one ends the call and is returned, wrapped. Nil is ErrNoHTTP.
	HTTP func(ctx context.Context, request HTTPRequest) (HTTPResponse, error)
	// Compiling is called once, before the call waits for a compile.
	Compiling func()
	// Attempt is called when the guest tries a way out through WASI: "file",
	// "socket" or "environment". Each is reported once in a call.
	Attempt func(what string)
	// Prints gets what the guest writes to its stdout and stderr, unescaped.
	Prints io.Writer
}

type (
	// HTTPRequest is a plugin's request: Method, URL, Headers and Body.
	HTTPRequest = wire.HTTPRequest
	// HTTPResponse is the answer to it: Status, Headers and Body.
	HTTPResponse = wire.HTTPResponse
	// Walls describes a worker's confinement, with String and Complete.
	Walls = confine.Walls
)

// Confinement reports what second wall a worker gets on this machine.
func Confinement() Walls {
	return confine.Available()
}

// Main is the whole life of a worker process. It does not return.
func Main() {
	host := wire.NewConn(os.Stdin, os.Stdout)
	os.Stdout = os.Stderr // a library's stray print must not land among the frames
	followParent()
	if err := engine.Run(host); err != nil {
		fmt.Fprintln(os.Stderr, "worker:", err)
		os.Exit(1)
	}
	os.Exit(0)
}
