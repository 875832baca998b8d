package mcpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillhost/skillhost/internal/program"
	"github.com/skillhost/skillhost/sdk/abi"
	wire "github.com/skillhost/skillhost/sdk/mcp"
)

const (
	defaultTimeout = 30 * time.Second
	maxMessage     = 4 << 20
	maxTools       = 1000
)

// session is one run of the server.
type session struct {
	service *Service
	process *program.Process
	client  *mcp.ClientSession
	// stop ends the server's process group.
	stop context.CancelFunc
}

// start runs the server, which lives until Close.
func (s *Service) start(ctx context.Context) (*session, error) {
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	p, err := program.New(life, s.settings.Program, s.env.ConfigDir, s.settings.Cwd)
	if err != nil {
		stop()
		return nil, err
	}
	run := &session{service: s, process: p, stop: stop}
	if err := run.within(ctx, run.connect); err != nil {
		return nil, abi.Errorf(abi.Unreachable, "%v", err).
			WithHint("check that command under [services.%s] starts an MCP server on stdio", s.env.Name)
	}
	return run, nil
}

func (r *session) connect(ctx context.Context) error {
	stdin, inErr := r.process.StdinPipe()
	stdout, outErr := r.process.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	if err := r.process.Start(); err != nil {
		return err
	}
	// No capabilities: the server can ask for no roots, sampling or user input.
	client := mcp.NewClient(&mcp.Implementation{Name: "skillhost", Version: "1"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	var err error
	r.client, err = client.Connect(ctx, &mcp.IOTransport{Reader: stdout, Writer: atEscaper{stdin}, MaxLineLength: maxMessage}, nil)
	return err
}

// within runs one exchange under the timeout. A failure ends the server, whose
// last words then explain it.
func (r *session) within(ctx context.Context, exchange func(context.Context) error) error {
	timeout := cmp.Or(r.service.settings.Timeout.Duration, defaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer in %v", timeout))
	defer cancel()
	defer context.AfterFunc(ctx, r.stop)() // a write to a server that never reads ignores ctx
	err := exchange(ctx)
	if err == nil {
		return nil
	}
	err = cmp.Or(context.Cause(ctx), err)
	_ = r.Close()
	return errors.New(r.process.Explain(err, nil))
}

// Close ends the server and whatever it started.
func (r *session) Close() error {
	err := r.process.Close()
	r.stop()
	if r.client != nil {
		_ = r.client.Close() // its pipes are closed already
		r.client = nil
	}
	return err
}

func (r *session) tools(ctx context.Context) ([]wire.Tool, error) {
	tools := []wire.Tool{}
	err := r.within(ctx, func(ctx context.Context) error {
		for tool, err := range r.client.Tools(ctx, nil) {
			if err != nil {
				return err
			}
			if len(tools) == maxTools {
				return fmt.Errorf("it lists more than %d tools", maxTools)
			}
			input, err := json.Marshal(tool.InputSchema)
			if err != nil {
				return err
			}
			tools = append(tools, wire.Tool{Name: tool.Name, Description: tool.Description, Effect: r.service.settings.Effect(tool.Name), Input: input})
		}
		return nil
	})
	return tools, err
}

// call returns plain errors, since a tool that failed may have done part of its work.
func (r *session) call(ctx context.Context, request wire.Request) (wire.Result, error) {
	var answer *mcp.CallToolResult
	err := r.within(ctx, func(ctx context.Context) (err error) {
		answer, err = r.client.CallTool(ctx, &mcp.CallToolParams{Name: request.Tool, Arguments: request.Arguments})
		return err
	})
	if err != nil {
		return wire.Result{}, err
	}
	result := wire.Result{Text: r.process.Mask(text(answer.Content))}
	if answer.IsError {
		return wire.Result{}, fmt.Errorf("%s failed: %s", request.Tool, result.Text)
	}
	if answer.StructuredContent != nil {
		structured, err := json.Marshal(answer.StructuredContent)
		if err != nil {
			return result, err
		}
		result.Structured = json.RawMessage(r.process.Mask(string(structured)))
	}
	return result, nil
}

func text(content []mcp.Content) string {
	parts := make([]string, len(content))
	for i, part := range content {
		parts[i] = "[a part that is not text]"
		switch part := part.(type) {
		case *mcp.TextContent:
			parts[i] = part.Text
		case *mcp.ResourceLink:
			parts[i] = part.URI
		case *mcp.EmbeddedResource:
			if part.Resource != nil {
				parts[i] = cmp.Or(part.Resource.Text, parts[i])
			}
		}
	}
	return strings.Join(parts, "\n\n")
}

type atEscaper struct{ io.WriteCloser }

func (w atEscaper) Write(message []byte) (int, error) {
	if _, err := w.WriteCloser.Write(program.EscapeAt(message)); err != nil {
		return 0, err
	}
	return len(message), nil
}
