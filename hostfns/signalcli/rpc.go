package signalcli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"

	fastjson "github.com/segmentio/encoding/json"

	"github.com/skillhost/skillhost/sdk/abi"
)

// maxAnswer bounds every answer except an attachment, which goes straight to disk.
const maxAnswer = 64 << 20

// The daemon's error codes.
const (
	codeUser           = -1
	codeUntrusted      = -4
	codeCaptcha        = -6
	codeParse          = -32700
	codeInvalidRequest = -32600
	codeNoMethod       = -32601
	codeInvalidParams  = -32602
)

const startHint = "start it with: signal-cli -a YOUR_NUMBER daemon --http 127.0.0.1:7583 --receive-mode on-connection"

// params are a call's parameters, under the daemon's camelCase keys.
type params map[string]json.RawMessage

// with sets a key. Only the host's own strings, numbers, booleans and lists of them get here.
func (p params) with(key string, value any) params {
	p[key], _ = json.Marshal(value)
	return p
}

// rpcError is the daemon's refusal. Its text can hold numbers and paths, so it is never logged.
type rpcError struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data"`
}

func (e *rpcError) Error() string { return "signal-cli answered: " + e.Message }

func hasCode(err error, code int) bool {
	answer, ok := errors.AsType[*rpcError](err)
	return ok && answer.Code == code
}

// newHTTPClient uses no proxy and follows no redirect. It opens a connection
// for each request: on a reused one, a daemon that had gone away would turn a
// send that never left into one with an unknown outcome.
func newHTTPClient() *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			DialContext:         (&net.Dialer{Timeout: 5 * time.Second}).DialContext,
			TLSHandshakeTimeout: 10 * time.Second,
			DisableKeepAlives:   true,
			ReadBufferSize:      64 << 10,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// withLimit is context.WithTimeout with an error that names the limit.
func withLimit(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("it took over %v: %w", limit, context.DeadlineExceeded))
}

// call runs one method. A plain error means that it may have run.
func (s *Service) call(ctx context.Context, limit time.Duration, method string, p params, result any) error {
	var answer bytes.Buffer
	if err := s.ask(ctx, limit, method, p, &answer); err != nil {
		return err
	}
	return s.decode(answer.Bytes(), result)
}

func (s *Service) ask(ctx context.Context, limit time.Duration, method string, p params, answer *bytes.Buffer) error {
	ctx, cancel := withLimit(ctx, limit)
	defer cancel()
	body, err := s.post(ctx, method, p)
	if err != nil {
		return err
	}
	defer body.Close()
	if _, err := answer.ReadFrom(http.MaxBytesReader(nil, body, maxAnswer)); errors.As(err, new(*http.MaxBytesError)) {
		return unreadable(fmt.Errorf("it is over the limit of %d MiB", maxAnswer>>20))
	} else if err != nil {
		return unreadable(err)
	}
	return nil
}

func (s *Service) decode(whole []byte, result any) error {
	var answer struct {
		Result json.RawMessage `json:"result"`
		Error  *rpcError       `json:"error"`
	}
	// This parser bounds the nesting, which the faster one below does not.
	if err := json.Unmarshal(whole, &answer); err != nil {
		return unreadable(err)
	}
	if answer.Error != nil {
		return s.explain(answer.Error)
	}
	if err := fastjson.Unmarshal(answer.Result, result); err != nil {
		return unreadable(err)
	}
	return nil
}

func (s *Service) lookUp[T any](ctx context.Context, method string, p params) (T, error) {
	var result T
	err := s.call(ctx, s.waits.lookup, method, p, &result)
	return result, err
}

var errUnreadable = errors.New("signal-cli's answer could not be read")

func unreadable(cause error) error { return fmt.Errorf("%w: %w", errUnreadable, cause) }

// explain turns the daemon's complaint about the account into one about the config.
func (s *Service) explain(answer *rpcError) error {
	if answer.Code != codeInvalidParams {
		return answer
	}
	return s.accountError()
}

func (s *Service) accountError() error {
	problem := abi.Errorf(abi.Usage, "signal-cli has not loaded the account that skills.toml names")
	if s.configured == "" {
		problem = abi.Errorf(abi.Usage, "signal-cli does not say which account is yours")
	}
	return problem.WithHint(`set account to your number, like "+12025550100", under [services.%s] in skills.toml`, s.env.Name)
}

func (s *Service) post(ctx context.Context, method string, p params) (io.ReadCloser, error) {
	all := params{}
	maps.Copy(all, p)
	// A daemon with one account needs none, and receive refuses keys that it does not know.
	if s.configured != "" && method != "version" && method != "listAccounts" && (method != "receive" || s.hasSeveralAccounts(ctx)) {
		all.with("account", s.configured)
	}
	body, err := json.Marshal(struct {
		Version string `json:"jsonrpc"`
		ID      int    `json:"id"`
		Method  string `json:"method"`
		Params  params `json:"params"`
	}{"2.0", 1, method, all})
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url+"/api/v1/rpc", bytes.NewReader(body))
	if err != nil {
		return nil, abi.Errorf(abi.Usage, "the url of %s is not valid", s.env.Name)
	}
	request.Header.Set("Content-Type", "application/json")
	return s.open(request)
}

// open makes a request. Its error is abi.Unreachable only if the daemon cannot have acted on it.
func (s *Service) open(request *http.Request) (io.ReadCloser, error) {
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	response, err := s.client.Do(request.WithContext(httptrace.WithClientTrace(request.Context(), trace)))
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err // the URL may name the account
	}
	switch {
	case err != nil && !connected.Load():
		return nil, abi.Errorf(abi.Unreachable, "cannot reach the signal-cli daemon at %s: %v", request.URL.Host, err).WithHint(startHint)
	case err != nil:
		return nil, fmt.Errorf("signal-cli did not answer: %w", err)
	case response.StatusCode == http.StatusOK:
		return response.Body, nil
	}
	response.Body.Close()
	return nil, s.statusError(request.URL.Host, response.StatusCode)
}

func (s *Service) statusError(host string, status int) error {
	switch {
	case status == http.StatusMisdirectedRequest:
		return abi.Errorf(abi.Unreachable, "signal-cli refuses requests for %s, because that host or port is not the one it listens on", host).
			WithHint("use the daemon's own address and port in url, or start it with --http 0.0.0.0:PORT inside its container")
	case status >= http.StatusMultipleChoices && status < http.StatusInternalServerError:
		return s.notTheDaemon(fmt.Sprintf("HTTP status %d", status))
	default:
		return fmt.Errorf("signal-cli answered with HTTP status %d", status)
	}
}

func (s *Service) notTheDaemon(evidence string) error {
	return abi.Errorf(abi.Unreachable, "the server at the url of %s is not signal-cli's HTTP daemon (%s)", s.env.Name, evidence).
		WithHint("signal-cli-rest-api and the TCP socket do not work; %s", startHint)
}
