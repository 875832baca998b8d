package mcp

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillhost/skillhost/host/mcp/guard"
	"github.com/skillhost/skillhost/host/mcp/token"
	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/sdk/abi"
)

// warmHosts opens a host for each side of a limit. A worker that started under the fake clock would hold it still.
func warmHosts(t *testing.T, grant string) (next func(*testing.T) *skill.Host) {
	hosts := make(chan *skill.Host, 2)
	for range cap(hosts) {
		host := must(skill.Open(skill.Options{Home: testhost.New(t, fixture(t, "f")+grant).Dirs()}))
		if err := host.Invoke(t.Context(), skill.Request{Skill: "f", Command: "rows", Caller: reader.Caller("warm")}).Err(); err != nil {
			t.Fatal(err)
		}
		hosts <- host
	}
	return func(t *testing.T) *skill.Host {
		host := <-hosts
		t.Cleanup(func() { _ = host.Close() })
		return host
	}
}

var reader = token.Access{Skills: []string{"f"}, Ceiling: abi.Read}

func callOf(ctx context.Context, tool string) call {
	return call{ctx, &client{access: reader, caller: reader.Caller("test")}, &sdk.CallToolRequest{Params: &sdk.CallToolParamsRaw{Name: tool}}}
}

func hostless(t *testing.T) *Server {
	return New(t.Context(), &skill.Host{Log: slog.New(slog.DiscardHandler)})
}

func TestTheTimeOfACall(t *testing.T) {
	taking := func(command string) func(*testing.T, time.Duration) error {
		next := warmHosts(t, "")
		return func(t *testing.T, span time.Duration) error {
			return next(t).Invoke(t.Context(), skill.Request{
				Skill: "f", Command: command, Args: []byte(`{"n":1}`), Caller: reader.Caller("test"), Progress: func(string) { time.Sleep(span) },
			}).Err()
		}
	}
	limittest.Waits(t, "Time of a call, without compiling or waiting for a place: 60 s", "1m0s", time.Minute, taking("sleep"))
	limittest.Waits(t, "Time of a call, without compiling or waiting for a place: 10 minutes", "10m0s", 10*time.Minute, taking("import"))

	next := warmHosts(t, `timeout = "5m"`)
	limittest.Waits(t, "Call: 85 s", "stopped after 1m25s", 85*time.Second, func(t *testing.T, span time.Duration) error {
		result := must(New(t.Context(), next(t)).callTool(callOf(limittest.Stall(t.Context(), span), "f_rows")))
		if a := (answer{result.(*sdk.CallToolResult), t}); a.IsError {
			return errors.New(a.text())
		}
		return nil
	})
}

func TestHowLongTheServerWaits(t *testing.T) {
	limittest.Lasts(t, "Long command: after 50 s", 50*time.Second, func(t *testing.T, span time.Duration) bool {
		j := &job{done: make(chan struct{}), outcome: skill.Outcome{Error: abi.Errorf(abi.Failed, "ended")}}
		j.progress.Store(new(string))
		time.AfterFunc(span, func() { close(j.done) })
		return hostless(t).await(callOf(t.Context(), ""), new(tool), j).outcome != "running"
	})
	limittest.Lasts(t, "Kept for `skillhost_continue`: 15 minutes from last use", 15*time.Minute, func(t *testing.T, span time.Duration) bool {
		var kept keptResults
		id := kept.add("a", 1).addStep(func(call) reply { return reply{} })
		time.Sleep(10 * time.Minute)
		kept.step("a", id)
		time.Sleep(span)
		return kept.step("a", id) != nil
	})
	limittest.Lasts(t, "Answer to an approval question: 10 minutes", 10*time.Minute, func(t *testing.T, span time.Duration) bool {
		asked := &hostless(t).questions
		state := asked.put(&question{caller: "a"})
		time.Sleep(span)
		return asked.take(state, "a") != nil
	})
	limittest.Lasts(t, "Calls under way when standard input ends: 30 s", 30*time.Second, func(t *testing.T, span time.Duration) bool {
		server := hostless(t)
		server.sdk.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
			return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
				select {
				case <-ctx.Done():
					return nil, ctx.Err()
				case <-time.After(span):
					return next(ctx, method, request)
				}
			}
		})
		var out bytes.Buffer
		_ = server.ServeStdio(t.Context(), "mcp", reader, io.NopCloser(strings.NewReader(initialize+"\n")), &out)
		return strings.Contains(out.String(), `"result"`)
	})
}

func TestAnIdleSessionEnds(t *testing.T) {
	limittest.Lasts(t, "Sessions (only clients that can approve, before 2026-07-28): an idle hour", time.Hour, func(t *testing.T, span time.Duration) bool {
		transport := &httpTransport{server: hostless(t)}
		send := func(session, body string) *httptest.ResponseRecorder {
			w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, guard.Path, nil)
			r.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Mcp-Session-Id": {session}}
			transport.serve(w, guard.Request{HTTP: r, Body: []byte(body), Token: token.Token{Access: token.Access{CanApprove: true}}})
			return w
		}
		session := send("", initialize).Header().Get("Mcp-Session-Id")
		defer time.Sleep(2 * time.Hour) // lets the session end
		time.Sleep(span)
		return send(session, `{"jsonrpc":"2.0","id":3,"method":"ping"}`).Code == http.StatusOK
	})
}
