package signalcli

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func start(t *testing.T, options Options) *Daemon {
	t.Helper()
	d, err := Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(d.Close)
	return d
}

func open(t *testing.T, d *Daemon, verbAndPath string, headers map[string]string, body string) (*http.Response, error) {
	t.Helper()
	verb, path, _ := strings.Cut(verbAndPath, " ")
	req, err := http.NewRequestWithContext(t.Context(), verb, d.URL()+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	for key, value := range headers {
		req.Header.Set(key, value)
	}
	req.Host = headers["Host"]
	return http.DefaultClient.Do(req)
}

func call(t *testing.T, d *Daemon, method, params string) (response, error) {
	t.Helper()
	var answer response
	body := `{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":` + params + `}`
	res, err := open(t, d, "POST /api/v1/rpc", map[string]string{"Content-Type": "application/json"}, body)
	if err != nil {
		return answer, err
	}
	defer res.Body.Close()
	return answer, json.NewDecoder(res.Body).Decode(&answer)
}

// listen returns a function that reads the stream's next line.
func listen(t *testing.T, d *Daemon, lastID string) func() string {
	t.Helper()
	res, err := open(t, d, "GET /api/v1/events", map[string]string{"Last-Event-ID": lastID}, "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = res.Body.Close() })
	lines := bufio.NewScanner(res.Body)
	return func() string {
		lines.Scan()
		return lines.Text()
	}
}

// essence drops what the recording's stub account decided, and Java's own wording.
func essence(value any) any {
	switch v := value.(type) {
	case []any:
		for i := range v {
			v[i] = essence(v[i])
		}
		slices.SortFunc(v, func(a, b any) int { return strings.Compare(string(mustJSON(a)), string(mustJSON(b))) })
	case object:
		for key := range v {
			v[key] = essence(v[key])
			if key == "timestamp" || key == "uuid" || key == "groupId" && v["results"] != nil {
				v[key] = "varies"
			}
		}
		if v["groupId"] != nil && v["type"] != nil {
			v["recipientAddress"] = "a member"
		}
		if code, _ := v["code"].(float64); code == codeInternal {
			message, _ := v["message"].(string)
			v["message"] = message[strings.LastIndex(message, "("):]
		} else if code == codeParse || code == codeInvalidRequest {
			v["message"] = "the parser's words"
		}
	}
	return value
}

func TestAnswersAsRecordedFromSignalCLI(t *testing.T) {
	reference := os.Getenv("SKILLHOST_REFERENCE")
	if reference == "" {
		t.Skip("SKILLHOST_REFERENCE is not set")
	}
	recording, err := os.ReadFile(filepath.Join(reference, "signal-cli", "responses.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	for _, name := range []string{"a.png", "dash.png", "thumb.png"} {
		if err := os.WriteFile(name, []byte("png"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for line := range strings.Lines(string(recording)) {
		var c struct {
			Case, Mode, HTTP  string
			Headers           map[string]string
			Request, Response json.RawMessage
			Status            int
		}
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		t.Run(c.Case, func(t *testing.T) {
			body := string(c.Request)
			_ = json.Unmarshal(c.Request, &body) // a request that is not JSON was recorded as a string
			account := SampleAccount()
			account.Groups[0].Members = []Person{Me, Alice}
			if strings.Contains(body, `"list`) {
				account = Account{}
			}
			options := Options{Account: &account, SharedFiles: true}
			if c.Mode == "multi" {
				options.Accounts = []string{Me.Number, "+12025550199"}
			}
			d := start(t, options)
			listen(t, d, "")
			res, err := open(t, d, c.HTTP, c.Headers, body)
			if err != nil {
				t.Fatal(err)
			}
			defer res.Body.Close()
			raw, _ := io.ReadAll(res.Body)
			var got, want any
			_, _ = json.Unmarshal(raw, &got), json.Unmarshal(c.Response, &want)
			if res.StatusCode != c.Status || !reflect.DeepEqual(essence(got), essence(want)) {
				t.Errorf("got %d %s\nwant %d %s", res.StatusCode, raw, c.Status, c.Response)
			}
		})
	}
}

func TestEventsWithoutAStreamAreQueuedOrLost(t *testing.T) {
	for onStart, want := range map[bool]string{false: "data:1", true: "data:2"} {
		d := start(t, Options{ReceiveOnStart: onStart})
		d.Push([]byte("1"))
		next := listen(t, d, "")
		d.Push([]byte("2"))
		if event, data := next(), next(); event != "event:receive" || data != want {
			t.Errorf("on-start %v: got %q %q, want %q", onStart, event, data, want)
		}
	}
}

func TestReplayFollowsLastEventID(t *testing.T) {
	d := start(t, Options{EventIDs: true})
	next := listen(t, d, "")
	d.Push([]byte("1"), []byte("2"))
	first := strings.TrimPrefix(next(), "id:")
	for lastID, want := range map[string]string{first: "data:2", "unknown": "data:1"} {
		next = listen(t, d, lastID)
		if _, _, data := next(), next(), next(); data != want {
			t.Errorf("after %s: got %q, want %q", lastID, data, want)
		}
	}
}

func TestKeepAliveHasNoBlankLine(t *testing.T) {
	next := listen(t, start(t, Options{LateHeaders: true, KeepAlive: time.Millisecond}), "")
	if got := next() + next(); got != "::" {
		t.Errorf("got %q", got)
	}
}

func TestFaultsStillDeliver(t *testing.T) {
	d := start(t, Options{})
	for i, fault := range []Fault{Reset, HalfAnswer, Garbage, RateLimit, Internal429} {
		d.FailNext("send", fault)
		answer, err := call(t, d, "send", `{"recipient":"(202) 555-0101","message":"x"}`)
		if err == nil && answer.Error == nil || len(d.Deliveries()) != i+1 {
			t.Errorf("fault %d: answer %v, %d deliveries", fault, answer, len(d.Deliveries()))
		}
	}
}

func TestDataURIsAndIgnoredKeys(t *testing.T) {
	d := start(t, Options{})
	for uri, valid := range map[string]bool{
		"data:text/plain;filename=a+b%2B.txt;base64,aGk=": true,
		"data:text/plain;base64,":                         false,
		"data:text/plain;base64,-_-_":                     false,
	} {
		answer, err := call(t, d, "send", `{"noteToSelf":true,"group":"x","attachment":"`+uri+`"}`)
		if err != nil || (answer.Error == nil) != valid {
			t.Errorf("%s: %v, %v", uri, answer.Error, err)
		}
	}
	if file := d.Notes()[0].Files[0]; file.Name != "a b+.txt" || string(file.Data) != "hi" {
		t.Errorf("got %+v", file)
	}
	if ignored := d.Calls("send")[0].Ignored; !slices.Contains(ignored, "group") {
		t.Errorf("ignored keys: %v", ignored)
	}
}
