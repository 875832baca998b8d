// Package webapi calls Slack's Web API. It alone holds the tokens: it adds
// them to requests, refreshes those that rotate, and scrubs them from replies.
package webapi

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skillhost/skillhost/internal/secret"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
)

const (
	requestTimeout = 30 * time.Second
	maxReplyBytes  = 32 << 20
	// Slack's limits count by the minute, so a longer wait is no passing limit.
	maxRateLimitWait = 65 * time.Second
	maxAttempts      = 20
	// clockSlack is how far this machine's clock may be from Slack's and still count as right.
	clockSlack = 20 * time.Second
)

// Client calls one workspace. It is safe for concurrent use.
type Client struct {
	settings  *kinds.Slack
	configDir string
	stored    secret.Stored
	http      *http.Client
	// clock is Slack's time at its last answer.
	clock atomic.Pointer[reading]

	mu       sync.Mutex
	revision int64
	login    Login
}

// New returns a client that uses the tokens in settings, or else the stored Login.
func New(settings *kinds.Slack, configDir string, stored secret.Stored) *Client {
	return &Client{settings: settings, configDir: configDir, stored: stored, http: &http.Client{
		Timeout:       requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 8,
			IdleConnTimeout: 30 * time.Second, TLSHandshakeTimeout: 10 * time.Second,
		},
	}}
}

// CloseIdle drops kept connections, which are dead after a sleep or a change of network.
func (c *Client) CloseIdle() { c.http.CloseIdleConnections() }

// reading is one moment by two clocks.
type reading struct{ slack, own time.Time }

// Now is the time to compare with Slack's timestamps: its own, if this machine's clock is wrong.
// After a sleep it is too early until Slack has answered again.
func (c *Client) Now() time.Time {
	now := time.Now()
	if last := c.clock.Load(); last != nil {
		if told := last.slack.Add(now.Sub(last.own)); told.Sub(now).Abs() > clockSlack {
			return told
		}
	}
	return now
}

// Call runs a method and decodes its reply into out, unless out is nil. It
// tries again only after answers that prove the call had no effect: a rate
// limit or an expired token. The error's abi code says what is known of the effect.
func (c *Client) Call(ctx context.Context, as Role, method string, args url.Values, out any) error {
	return c.withToken(ctx, as, func(token string) error {
		_, err := c.CallWith(ctx, token, method, args, out)
		return err
	})
}

func (c *Client) withToken(ctx context.Context, as Role, call func(token string) error) error {
	token, err := c.token(ctx, as, "")
	if err != nil {
		return err
	}
	if err = call(token); Code(err) != "token_expired" {
		return err
	}
	fresh, refreshErr := c.token(ctx, as, token)
	if refreshErr != nil {
		return refreshErr
	}
	if fresh != token {
		err = call(fresh)
	}
	return err
}

// CallWith is Call with a given token. It also returns that token's scopes.
func (c *Client) CallWith(ctx context.Context, token, method string, args url.Values, out any) ([]string, error) {
	giveUp := time.Now().Add(maxRateLimitWait)
	if deadline, ok := ctx.Deadline(); ok && deadline.Before(giveUp) {
		giveUp = deadline
	}
	for attempt := 1; ; attempt++ {
		resp, body, err := c.post(ctx, token, method, args)
		if err != nil {
			return nil, err
		}
		if resp.StatusCode != http.StatusTooManyRequests {
			scopes := strings.FieldsFunc(resp.Header.Get("X-OAuth-Scopes"), func(r rune) bool { return r == ',' || r == ' ' })
			return scopes, c.decode(method, resp.StatusCode, body, out, token, args.Get("client_secret"))
		}
		wait := time.Second
		if seconds, err := strconv.Atoi(resp.Header.Get("Retry-After")); err == nil {
			wait = time.Duration(seconds) * time.Second
		}
		if attempt == maxAttempts || time.Now().Add(wait).After(giveUp) {
			return nil, rateLimited(method, wait)
		}
		select {
		case <-ctx.Done():
			return nil, rateLimited(method, wait)
		case <-time.After(wait):
		}
	}
}

func (c *Client) post(ctx context.Context, token, method string, args url.Values) (*http.Response, []byte, error) {
	var left atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { left.Store(true) }})
	address := strings.TrimSuffix(c.settings.URL, "/") + "/" + method
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(args.Encode()))
	if err != nil {
		return nil, nil, abi.Errorf(abi.Usage, "Slack's url: %v", err)
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := c.http.Do(req)
	if err != nil && !left.Load() {
		return nil, nil, abi.Errorf(abi.Unreachable, "cannot reach Slack: %v", err).WithHint("check the network, and the service's url in skills.toml")
	}
	if err != nil {
		return nil, nil, unclear(method, "no answer came")
	}
	defer resp.Body.Close()
	if told, err := http.ParseTime(resp.Header.Get("Date")); err == nil {
		c.clock.Store(&reading{told, time.Now()})
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, resp.Body, maxReplyBytes))
	if err != nil {
		return nil, nil, unclear(method, "the answer broke off, or is over 32 MiB")
	}
	return resp, body, nil
}

func (c *Client) decode(method string, status int, body []byte, out any, secrets ...string) error {
	scrubbed := c.Scrub(body, secrets...)
	var head struct {
		OK     *bool  `json:"ok"`
		Error  string `json:"error"`
		Needed string `json:"needed"`
	}
	if json.Unmarshal(scrubbed, &head) != nil || head.OK == nil || status >= http.StatusInternalServerError {
		return unclear(method, "the answer was HTTP "+strconv.Itoa(status)+" with no result")
	}
	if !*head.OK {
		return refused(method, head.Error, head.Needed)
	}
	if method == oauthMethod {
		scrubbed = body // a reinstall returns the tokens that we already hold
	}
	if out != nil && json.Unmarshal(scrubbed, out) != nil {
		return unclear(method, "the answer has an unexpected form")
	}
	return nil
}
