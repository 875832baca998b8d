package httpapi_test

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/skillhost/skillhost/hostfns/httpapi"
	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/policy/audit"
)

// server is a web API on loopback that notes each request.
type server struct {
	*httptest.Server
	mu   sync.Mutex
	seen []string
}

func newServer(t *testing.T) *server {
	s := new(server)
	s.Server = httptest.NewServer(s)
	t.Cleanup(func() { s.Close() })
	return s
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	s.seen = append(s.seen, strings.TrimSpace(fmt.Sprintf("%s %s %.40s", r.Method, r.RequestURI, body)))
	s.mu.Unlock()
	n, _ := strconv.Atoi(r.FormValue("n"))
	switch r.URL.Path {
	case "/v1/redirect":
		w.Header().Set("Location", r.FormValue("to"))
		w.WriteHeader(http.StatusTemporaryRedirect)
	case "/v1/hops":
		if n > 0 {
			http.Redirect(w, r, fmt.Sprintf("hops?n=%d", n-1), http.StatusFound)
		}
	case "/v1/bytes":
		_, _ = w.Write(bytes.Repeat([]byte("a"), n))
	case "/v1/echo":
		w.Header().Set("X-Echo", r.Header.Get("X-Key"))
		w.Header().Set("Set-Cookie", "session=abc")
		w.Header().Set("Content-Encoding", r.FormValue("encoding"))
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, "%s, %s, %s", r.Header.Get("Authorization"), r.Header.Get("X-Key"), r.URL.RawQuery)
	case "/v1/drop":
		panic(http.ErrAbortHandler)
	case "/v1/hang":
		<-r.Context().Done()
	default:
		fmt.Fprint(w, `{"sky":"clear"}`)
	}
}

// expect checks the requests since it was last called.
func (s *server) expect(t *testing.T, want ...string) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(s.seen, want) {
		t.Fatalf("the server got %q, want %q", s.seen, want)
	}
	s.seen = nil
}

func config(t *testing.T, base, service, skill string) string {
	return fmt.Sprintf("[services.api]\nkind = 'http'\nurl = '%s/v1'\n%s\n%sgrants = { 'http:*' = 'send' }\n%s\n",
		base, service, testhost.Build(t, "testdata/caller").Block("caller"), skill)
}

func setUp(t *testing.T, service, skill string) (*server, *testhost.Host) {
	s := newServer(t)
	return s, testhost.New(t, config(t, s.URL, service, skill))
}

func TestEveryRequestIsASendUnlessTrusted(t *testing.T) {
	s, h := setUp(t, "", "")
	h.Run("run", "caller", "read", "now").Expect(3, "trusted = true")
	h.Run("run", "caller", "send", "now", "--yes").Expect(3, "sending is off")
	s.expect(t)

	h.Configure(config(t, s.URL, "trusted = true", ""))
	h.Run("run", "caller", "read", "now?city=Bodø").Expect(0, "clear")
	h.Run("run", "caller", "read", "now", "--method=head").Expect(0)
	h.Run("run", "caller", "read", "now", "--method=post").Expect(3)
	h.Run("run", "caller", "read", "now?_method=DELETE").Expect(3)
	h.Run("run", "caller", "read", "../admin").Expect(3, "not under")
	s.expect(t, "GET /v1/now?city=Bod%C3%B8", "HEAD /v1/now")
	var got []string
	for _, r := range h.Audit(audit.Filter{Service: "api"}) {
		got = append(got, fmt.Sprint(r.Operation, " ", r.Effect, " ", r.Decision))
	}
	if want := []string{"GET send refused", "GET send refused", "GET read allowed", "HEAD read allowed", "POST send refused", "GET send refused", "request never refused"}; !slices.Equal(got, want) {
		t.Errorf("the audit log has %q", got)
	}
}

func TestYesCoversOnlyWhatWasTyped(t *testing.T) {
	s, h := setUp(t, "", "send = 'confirm'")
	post := []string{"run", "caller", "send", "notes", "--method=POST", "--body=hello"}
	h.Run(post...).Expect(3, "POST "+s.URL+"/v1/notes", "| hello", "--yes")
	for _, extra := range []string{"--smuggle", "--pad=1", `--headers={"X-Note":"private"}`} {
		h.Run(append(post, extra, "--yes")...).Expect(3, "not what you typed", `send = "ask"`)
	}
	s.expect(t)
	h.Run(append(post, "--yes")...).Expect(0, "clear")
	h.Run("run", "caller", "json", "now", "--yes").Expect(3, "this is a second")
	s.expect(t, "POST /v1/notes hello", "GET /v1/now")

	// With two ways out, --yes cannot mean either unless it is named.
	h.Configure(config(t, s.URL, "[services.other]\nkind = 'http'\nurl = '"+s.URL+"/v2'", "send = 'confirm'"))
	h.Run(append(post, "--yes")...).Expect(3, "recipient")
	s.expect(t)
}

func TestAParkedRequestIsShownWholeAndMadeOnce(t *testing.T) {
	s, h := setUp(t, "", "send = 'ask'")
	h.Run("run", "caller", "send", "notes?to=a", "--method=PUT", "--body=the text", `--headers={"x-note":"b"}`).
		Expect(4, "PUT "+s.URL+"/v1/notes?to=a", "X-Note: b", "| the text")
	s.expect(t)
	id := h.Pending()[0].ID
	h.Run("approve", id, "--yes").Expect(0)
	h.Run("approve", id, "--yes").Expect(1)
	s.expect(t, "PUT /v1/notes?to=a the text")

	h.Run("run", "caller", "send", "later").Expect(4)
	moved := newServer(t)
	h.Configure(config(t, moved.URL, "", "send = 'ask'"))
	h.Run("approve", h.Pending()[0].ID, "--yes").Expect(3, "not under")
	s.expect(t)
	moved.expect(t)
}

func TestAStandingRuleNamesTheService(t *testing.T) {
	s, h := setUp(t, "", "send = 'allow'\nsend_to = ['+12025550101']")
	h.Run("run", "caller", "send", "now").Expect(3, `add "api" to send_to`)
	h.Configure(config(t, s.URL, "", "send = 'allow'\nsend_to = ['api']"))
	h.Run("run", "caller", "json", "now").Expect(0, "clear")
	h.Run("run", "caller", "send", "now", "--method=DELETE").Expect(3, "needs your approval")
	h.Run("run", "caller", "send", "redirect?to=now", "--method=POST").Expect(0, "307")
	h.Run("run", "caller", "send", "drop").Expect(6, "may have had its effect")
	s.expect(t, "GET /v1/now", `POST /v1/now {"sky":"clear"}`, "POST /v1/redirect?to=now", "GET /v1/drop")
	h.Run("run", "caller", "send", "now", "--method=POST", fmt.Sprint("--pad=", httpapi.MaxRequestBytes)).Expect(0)
	s.Close()
	h.Run("run", "caller", "send", "now").Expect(5, "cannot be reached")
}

func TestSecretsGoOutAndDoNotComeBack(t *testing.T) {
	s, h := setUp(t, "trusted = true\nbearer_token = 'env:TOKEN'\nsecret_headers = { X-Key = 'file:~/key' }\nsecret_query = { appid = 'env:APP' }", "send = 'ask'")
	h.WriteFile("key", "\uFEFFhunter2-header\r\n")
	h.Run("run", "caller", "read", "echo").Expect(2, "env:TOKEN")
	h.Env = []string{"TOKEN=hunter2-bearer", "APP=hunter2/query"}
	echo := h.Run("run", "caller", "read", "echo?appid=mine&a=1", `--headers={"X-Key":"mine"}`, "--json").
		Expect(0, "Bearer [secret], [secret], a=1", `"x-echo": "[secret]"`, "401")
	s.expect(t, "GET /v1/echo?a=1&appid=hunter2%2Fquery")
	h.Run("run", "caller", "read", "echo?encoding=br").Expect(3, "compressed")
	parked := h.Run("run", "caller", "send", "echo", "--method=POST").Expect(4)
	s.Close()
	down := h.Run("run", "caller", "read", "echo").Expect(5)
	if all := fmt.Sprint(echo, parked, down); strings.Contains(all, "hunter2") || strings.Contains(all, "session=") || len(h.FilesHolding("hunter2")) > 0 {
		t.Errorf("a secret came back: %s", all)
	}
}

func TestRedirectsAndReplyLimits(t *testing.T) {
	limittest.Cap(t, "Redirects: 5")
	s, h := setUp(t, "trusted = true", "")
	elsewhere := newServer(t)
	for _, to := range []string{elsewhere.URL + "/v1/x", "/admin", "/v1/%252e%252e/admin", "/v1/x?_method=DELETE"} {
		h.Run("run", "caller", "read", "redirect?to="+to).Expect(3, "outside its base URL")
		s.expect(t, "GET /v1/redirect?to="+to)
	}
	elsewhere.expect(t)
	h.Run("run", "caller", "read", "hops?n=5").Expect(0, "200")
	h.Run("run", "caller", "read", "hops?n=6").Expect(3, "redirected more than")
	h.Run("run", "caller", "read", fmt.Sprint("bytes?n=", httpapi.MaxReplyBytes)).Expect(0, strconv.Itoa(httpapi.MaxReplyBytes))
	h.Run("run", "caller", "read", fmt.Sprint("bytes?n=", httpapi.MaxReplyBytes+1)).Expect(3, "over the limit")
	h.Configure(config(t, s.URL, "trusted = true\ntimeout = '1s'", ""))
	h.Run("run", "caller", "read", "hang").Expect(1, "no whole reply")
}

func TestAnotherServiceAndTheHostAreOutOfReach(t *testing.T) {
	s := newServer(t)
	hook := fmt.Sprintf("trusted = true\n[services.hook]\nkind = 'webhook'\nurl = '%s/hook'", s.URL)
	h := testhost.New(t, "")
	for _, base := range []string{s.URL, strings.Replace(s.URL, "127.0.0.1", "localhost", 1)} {
		h.Configure(config(t, base, hook, ""))
		h.Run("run", "caller", "read", "now").Expect(3, "another service")
	}
	s.expect(t)
	own := strings.TrimSuffix(h.Serve().URL("mcp"), "/mcp")
	h.Configure(config(t, own, "trusted = true", ""))
	h.Run("run", "caller", "read", "now").Expect(3, "the host itself")
}

func TestANetworkBlipFailsOnlyOneCall(t *testing.T) {
	s, h := setUp(t, "trusted = true", "")
	h.Serve()
	h.Run("run", "caller", "read", "now").Expect(0, "clear")
	s.Close()
	h.Run("run", "caller", "read", "now").Expect(5, "cannot be reached")
	listener, err := net.Listen("tcp", s.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	s.Server = &httptest.Server{Listener: listener, Config: &http.Server{Handler: s}}
	s.Start()
	h.Run("run", "caller", "read", "now").Expect(0, "clear")
}
