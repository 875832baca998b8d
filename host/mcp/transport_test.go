package mcp

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/internal/testhost"
)

const (
	initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18",` +
		`"capabilities":{"elicitation":{}},"clientInfo":{"name":"test","version":"1"}}}`
	callSleep = `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"f_sleep","arguments":{"n":2}}}`
)

func TestCallsAreAnsweredAfterTheInputEnds(t *testing.T) {
	testhost.New(t, fixture(t, "f")).Pipe(initialize+"\r\n"+callSleep+"\r\n", "mcp").Expect(0, `"text":"done"`)
}

type rawReply struct {
	status        int
	session, body string
}

func post(url, secret, accept, session, body string) rawReply {
	r := must(http.NewRequest(http.MethodPost, url, strings.NewReader(body)))
	r.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {accept}, "Mcp-Session-Id": {session}}
	response := must(bearer(secret).RoundTrip(r))
	defer response.Body.Close()
	return rawReply{response.StatusCode, response.Header.Get("Mcp-Session-Id"), string(must(io.ReadAll(response.Body)))}
}

func TestAPlainPostNeedsNoHandshake(t *testing.T) {
	h := testhost.New(t, fixture(t, "f"))
	got := post(h.Serve().URL("mcp"), newToken(h, "agent", "--skills", "f"), "application/json", "", callSleep)
	if !strings.HasPrefix(got.body, "{") || !strings.Contains(got.body, `"text":"done"`) {
		t.Errorf("got %+v", got)
	}
}

func TestSessionsBelongToOneTokenAndAreBounded(t *testing.T) {
	limittest.Cap(t, "Sessions (only clients that can approve, before 2026-07-28): 256")
	const accept, ping = "application/json, text/event-stream", `{"jsonrpc":"2.0","id":3,"method":"ping"}`
	h := testhost.New(t, "")
	url := h.Serve().URL("mcp")
	own, other := newToken(h, "a", "--ceiling", "send", "--can-approve"), newToken(h, "b", "--ceiling", "send", "--can-approve")
	first := post(url, own, accept, "", initialize).session
	if got := post(url, other, accept, first, ping); got.status != http.StatusNotFound {
		t.Errorf("another token entered the session: %+v", got)
	}
	for range 256 - 1 {
		post(url, own, accept, "", initialize)
	}
	if got := post(url, own, accept, first, ping); got.status != http.StatusOK {
		t.Errorf("at the limit: %+v", got)
	}
	post(url, own, accept, "", initialize)
	if got := post(url, own, accept, first, ping); got.status != http.StatusNotFound {
		t.Errorf("past the limit: %+v", got)
	}
}
