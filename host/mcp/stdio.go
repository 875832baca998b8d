package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillhost/skillhost/host/mcp/token"
)

// drainLimit is how long calls under way may take once the client's input has ended.
const drainLimit = 30 * time.Second

// ServeStdio serves one client, under a name for the audit log, until its input or ctx ends.
func (s *Server) ServeStdio(ctx context.Context, name string, access token.Access, in io.ReadCloser, out io.Writer) error {
	ctx = context.WithValue(ctx, clientKey{}, &client{access: access, caller: access.Caller(name)})
	transport := &draining{transport: &sdk.IOTransport{Reader: in, Writer: keptOpen{out}}, ended: ctx.Done()}
	if err := s.sdk.Run(ctx, transport); err != nil && ctx.Err() == nil {
		return fmt.Errorf("the MCP connection broke: %w", err)
	}
	return nil
}

type keptOpen struct{ io.Writer }

func (keptOpen) Close() error { return nil }

// draining holds back the end of the input until each request has its answer.
// The SDK would cancel them, and a send cut short ends as unknown.
type draining struct {
	sdk.Connection
	transport sdk.Transport
	ended     <-chan struct{}
	open      sync.Map // a request's id to a channel that its answer closes
}

func (d *draining) Connect(ctx context.Context) (_ sdk.Connection, err error) {
	d.Connection, err = d.transport.Connect(ctx)
	return d, err
}

func (d *draining) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := d.Connection.Read(ctx)
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && request.Method != "subscriptions/listen" {
		d.open.Store(request.ID, make(chan struct{}))
	}
	if errors.Is(err, io.EOF) {
		limit := time.After(drainLimit)
		d.open.Range(func(_, answered any) bool {
			select {
			case <-answered.(chan struct{}):
				return true
			case <-limit:
			case <-d.ended:
			}
			return false
		})
	}
	return message, err
}

func (d *draining) Write(ctx context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		defer func() {
			if answered, known := d.open.LoadAndDelete(response.ID); known {
				close(answered.(chan struct{}))
			}
		}()
	}
	return d.Connection.Write(ctx, message)
}
