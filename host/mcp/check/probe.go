package check

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillhost/skillhost/host/mcp/guard"
)

const (
	requestTimeout = time.Minute
	maxReply       = 16 << 20
	revision       = "2025-06-18"
	ping           = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	// readTool reads only the local store, and so proves the sandbox without needing Signal.
	readTool = "store_stats"
)

// probe speaks plain HTTP, to send what no well-behaved client would.
type probe struct {
	Target
	client *http.Client
	tools  []sdk.Tool
}

func newProbe(t Target) *probe {
	return &probe{Target: t, client: &http.Client{
		Timeout:       requestTimeout,
		Transport:     &http.Transport{ExpectContinueTimeout: requestTimeout},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

func (p *probe) steps() []step {
	return []step{
		{"handshake", p.handshake},
		{"tools have schemas and hints", p.listsTools},
		{"a read tool works", p.reads},
		{"hidden tools are not listed", p.hidesTools},
		{"a hidden tool is refused", p.refusesHiddenTool},
		{"no secret gets 401", p.expect(http.StatusUnauthorized, header("Authorization", ""))},
		{"a wrong secret gets 401", p.expect(http.StatusUnauthorized, header("Authorization", "Bearer wrong"))},
		{"no OAuth metadata", p.offersNoOAuth},
		{"an unknown Host gets 421", p.refusesUnknownHost},
		{"public hosts are served", p.servesPublicHosts},
		{"a foreign Origin gets 403", p.expect(http.StatusForbidden, header("Origin", "https://check.invalid"))},
		{"GET gets 405", p.expect(http.StatusMethodNotAllowed, func(r *http.Request) { r.Method = http.MethodGet })},
		{"another path gets 404", p.expect(http.StatusNotFound, func(r *http.Request) { r.URL.Path = "/check" })},
		{"a body over 1 MiB gets 413", p.expect(http.StatusRequestEntityTooLarge, oversize)},
	}
}

type change func(*http.Request)

func header(name, value string) change { return func(r *http.Request) { r.Header.Set(name, value) } }

func host(name string) change { return func(r *http.Request) { r.Host = name } }

func oversize(r *http.Request) {
	body := ping + strings.Repeat(" ", guard.MaxBody)
	r.Body, r.ContentLength, r.GetBody = io.NopCloser(strings.NewReader(body)), int64(len(body)), nil
	r.Header.Set("Expect", "100-continue")
}

type answer struct {
	status int
	header http.Header
	body   []byte
}

func (p *probe) post(ctx context.Context, body string, changes ...change) (answer, error) {
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, p.URL, strings.NewReader(body))
	if err != nil {
		return answer{}, err
	}
	r.Header.Set("Authorization", "Bearer "+p.Secret)
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Accept", "application/json, text/event-stream")
	r.Header.Set("MCP-Protocol-Version", revision)
	for _, apply := range changes {
		apply(r)
	}
	response, err := p.client.Do(r)
	if err != nil {
		return answer{}, err
	}
	defer func() { _ = response.Body.Close() }()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	return answer{response.StatusCode, response.Header, data}, err
}

func (p *probe) expect(status int, changes ...change) func(context.Context) error {
	return func(ctx context.Context) error {
		a, err := p.post(ctx, ping, changes...)
		if err == nil && a.status != status {
			err = fmt.Errorf("got HTTP %d, not %d", a.status, status)
		}
		return err
	}
}

// rpcError is the server's own refusal, as opposed to a failure to reach it.
type rpcError struct {
	Message string `json:"message"`
}

func (e *rpcError) Error() string { return e.Message }

func (p *probe) call[T any](ctx context.Context, method, params string) (result T, err error) {
	a, err := p.post(ctx, fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params))
	if err != nil {
		return result, err
	}
	var reply struct {
		Result *T        `json:"result"`
		Error  *rpcError `json:"error"`
	}
	switch err := json.Unmarshal(a.body, &reply); {
	case reply.Error != nil:
		return result, reply.Error
	case err != nil || reply.Result == nil:
		return result, fmt.Errorf("%s got HTTP %d and no result", method, a.status)
	}
	return *reply.Result, nil
}

func (p *probe) answers(ctx context.Context) error {
	a, err := p.post(ctx, ping)
	switch {
	case err != nil:
		return fmt.Errorf("%w; start it with: host start", err)
	case a.status == http.StatusUnauthorized:
		return errors.New("the server refuses the secret; is another server on this port, or does it use another secret_file?")
	}
	return nil
}

func (p *probe) handshake(ctx context.Context) error {
	params := `{"protocolVersion":"` + revision + `","capabilities":{},"clientInfo":{"name":"host check","version":"1"}}`
	result, err := p.call[sdk.InitializeResult](ctx, "initialize", params)
	if err == nil && (result.ProtocolVersion != revision || result.Capabilities == nil || result.Capabilities.Tools == nil) {
		err = fmt.Errorf("the server does not offer tools under revision %s", revision)
	}
	return err
}

func (p *probe) listsTools(ctx context.Context) error {
	result, err := p.call[struct{ Tools []sdk.Tool }](ctx, "tools/list", "{}")
	if err != nil {
		return err
	}
	p.tools = result.Tools
	if !slices.ContainsFunc(p.tools, func(t sdk.Tool) bool { return !strings.HasPrefix(t.Name, "skillhost_") }) {
		return errors.New("no skill's tools are listed; see skills under [mcp] in skills.toml")
	}
	for _, t := range p.tools {
		if t.InputSchema == nil || t.Annotations == nil || t.Description == "" {
			return fmt.Errorf("%s lacks a schema, hints or a description", t.Name)
		}
	}
	return nil
}

func (p *probe) lists(name string) bool {
	return slices.ContainsFunc(p.tools, func(t sdk.Tool) bool { return t.Name == name })
}

func (p *probe) callTool(ctx context.Context, name string) (sdk.CallToolResult, error) {
	return p.call[sdk.CallToolResult](ctx, "tools/call", fmt.Sprintf(`{"name":%q,"arguments":{}}`, name))
}

func (p *probe) reads(ctx context.Context) error {
	if !p.lists(readTool) {
		return skipped("the secret does not reach " + readTool)
	}
	result, err := p.callTool(ctx, readTool)
	if err == nil && result.IsError {
		err = fmt.Errorf("%s failed; for the cause, run: host run signal-cli %[1]s", readTool)
	}
	return err
}

func (p *probe) hidesTools(context.Context) error {
	if i := slices.IndexFunc(p.Hidden, p.lists); i >= 0 {
		return fmt.Errorf("%s is listed", p.Hidden[i])
	}
	return nil
}

func (p *probe) refusesHiddenTool(ctx context.Context) error {
	result, err := p.callTool(ctx, p.Hidden[0])
	switch {
	case errors.As(err, new(*rpcError)):
		return nil
	case err == nil && !result.IsError:
		return fmt.Errorf("%s ran", p.Hidden[0])
	}
	return err
}

func (p *probe) offersNoOAuth(ctx context.Context) error {
	a, err := p.post(ctx, "", header("Authorization", ""), func(r *http.Request) {
		r.Method, r.URL.Path = http.MethodGet, "/.well-known/oauth-protected-resource"
	})
	if a.status == http.StatusOK || strings.Contains(a.header.Get("WWW-Authenticate"), "resource_metadata") {
		return errors.New("the server offers OAuth, so clients will try that in place of the secret")
	}
	return err
}

func (p *probe) refusesUnknownHost(ctx context.Context) error {
	if p.Tunnelled {
		return skipped("the tunnel answers for other hosts")
	}
	return p.expect(http.StatusMisdirectedRequest, host("check.invalid"))(ctx)
}

func (p *probe) servesPublicHosts(ctx context.Context) error {
	if len(p.PublicHosts) == 0 || p.Tunnelled {
		return skipped("none to try from this machine")
	}
	for _, name := range p.PublicHosts {
		if err := p.expect(http.StatusOK, host(string(name)))(ctx); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}
