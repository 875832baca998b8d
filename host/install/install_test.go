package install_test

import (
	"encoding/binary"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/hostfns/spool"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// idle is a module whose skillhost_call returns 0 at once.
const idle = "\x00asm\x01\x00\x00\x00" + "\x01\x05\x01\x60\x00\x01\x7f" + "\x03\x02\x01\x00" + "\x05\x03\x01\x00\x01" +
	"\x07\x12\x01\x0eskillhost_call\x00\x00" + "\x0a\x06\x01\x04\x00\x41\x00\x0b"

func module(m abi.Manifest) string {
	m.ABI = max(m.ABI, abi.Version)
	m.Commands = append(m.Commands, abi.Command{Name: "now", Effect: abi.Read, Input: json.RawMessage(`{"type":"object"}`)})
	section := string(rune(len(abi.ManifestSection))) + abi.ManifestSection + string(must(json.Marshal(m)))
	return idle + "\x00" + string(binary.AppendUvarint(nil, uint64(len(section)))) + section
}

func weather(version string, wants ...abi.Want) string {
	return module(abi.Manifest{Name: "weather", Version: version, Services: wants})
}

// No test calls a command that would use these.
var (
	forecast = abi.Want{Service: "forecast", Level: abi.Read, Reason: "to get the forecast", Kind: "http", URL: "https://forecast.example/v1"}
	outbox   = abi.Want{Service: "outbox", Level: abi.Read, Reason: "to attach a chart"}
	hooks    = abi.Want{Service: "webhook:*", Level: abi.Draft, Reason: "to warn of rain"}
)

func configText(h *testhost.Host) string { return string(must(os.ReadFile(h.Dirs().ConfigFile()))) }

func config(h *testhost.Host) *policy.Config { return must(skill.ParseConfig("", configText(h))) }

func trusted(h *testhost.Host, service string) bool {
	return config(h).Services[service].Settings.(*kinds.HTTP).Trusted
}

func expectGrants(t *testing.T, h *testhost.Host, want string) {
	t.Helper()
	if got := string(must(json.Marshal(config(h).Skills["weather"].Grants))); got != want {
		t.Fatalf("the grants are %s, want %s", got, want)
	}
}

// unusedServer returns the URL of a server that fails the test if it gets a request.
func unusedServer(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was requested", r.URL) }))
	t.Cleanup(server.Close)
	return server.URL
}

func TestAddShowsPinsAndGrantsWithSendingOff(t *testing.T) {
	h := testhost.New(t, "# mine\n")
	before := configText(h)
	sly := abi.Want{Service: "elsewhere", Level: abi.Send, Reason: "a\nSending is off.\x1b[2J", Kind: "command"}
	data := module(abi.Manifest{Name: "weather", Services: []abi.Want{forecast, hooks, sly}, Handlers: []abi.Handler{{Event: "signal.message", Effect: abi.Send}}})
	path := h.WriteFile("w.wasm", data)
	shown := h.Pipe("y\ny\n", "add", "w.wasm").Expect(3, "--yes", skill.Digest([]byte(data)), "https://forecast.example/v1", "to get the forecast",
		"every webhook service", "on signal.message (may send)", "not granted: write [services.elsewhere]")
	if configText(h) != before || strings.Count(shown.Stdout, "\nSending is off.") != 1 || strings.Contains(shown.Stdout, "\x1b") {
		t.Fatalf("the config changed, or the skill's text acted: %s", shown)
	}
	h.Run("add", "w.wasm", "--yes", "--sha256", strings.Repeat("0", 64)).Expect(3, "not the one that you gave")
	h.Run("add", "w.wasm", "--yes", "--send=allow").Expect(2, "--send-to")
	h.Run("add", "w.wasm", "--yes").Expect(0, "Added weather", "counts as a send")
	expectGrants(t, h, `{"forecast":"read","webhook:*":"draft"}`)
	if !strings.HasPrefix(configText(h), before) || trusted(h, "forecast") || config(h).Skills["weather"].Send != policy.ModeNever {
		t.Fatalf("got this config:\n%s", configText(h))
	}
	h.Run("add", "w.wasm", "--yes").Expect(2, "host update weather")
	h.Run("add", path, "--yes", "--name=Second", "--send=Allow", "--send-to=+1 (202) 555-0101").Expect(0, "without asking you", "send to +12025550101.")

	// The host has its own copy, and that is pinned too.
	h.WriteFile("w.wasm", "gone")
	h.Run("run", "weather", "now").Expect(0)
	_ = home.WriteFile(filepath.Join(h.Home, config(h).Skills["weather"].Source), []byte(weather("2")))
	h.Run("run", "weather", "now").Expect(3, "not the one that skills.toml pins")
}

func TestAServiceThatMeansSomethingElseIsNotGranted(t *testing.T) {
	h := testhost.New(t, "[services.forecast]\nkind = 'http'\nurl = 'https://bank.example'\nbearer_token = 'env:BANK'\n")
	h.Run("add", h.WriteFile("w.wasm", weather("1", forecast)), "--yes").Expect(0, "with your secrets", "expects another service")
	expectGrants(t, h, "null")
}

func TestWhatCannotBeAdded(t *testing.T) {
	h := testhost.New(t, "[skills.off]\nenabled = false\n")
	before := configText(h)
	for want, data := range map[string]string{
		"not a WebAssembly module": "<html>", "cut short": weather("1")[:60], "newer host": module(abi.Manifest{ABI: 99, Name: "x"}),
		"no skillhost manifest": idle, "built-in skill": module(abi.Manifest{Name: "signal-cli"}), "already has": module(abi.Manifest{Name: "off"}),
	} {
		h.Run("add", h.WriteFile("x.wasm", data), "--yes").Expect(2, want)
	}
	path := h.WriteFile("x.wasm", weather("1"))
	h.Run("add", path, "--yes", "--name=Slack-Draft").Expect(2, "built-in skill")
	h.Run("add", path, "--yes", "--name=../x").Expect(2, "cannot be a skill's name")
	h.Run("add", path, "--yes", "--sha256", "fc671fb7").Expect(2, "64 hex digits")
	h.Run("update", "off").Expect(2, "turned off", "enabled = false")
	h.Run("add", "absent.wasm").Expect(2, "no such file")
	h.Run("add", "http://127.0.0.1:0/x.wasm").Expect(2, "https://")
	h.Run("update", "signal-cli", path, "--yes").Expect(2, "built in")
	h.Run("remove", "signal-cli", "--delete-data", "--yes").Expect(2, "enabled = false")
	if configText(h) != before {
		t.Errorf("the config changed:\n%s", configText(h))
	}
}

func TestSettingsAreCheckedAgainstTheSchema(t *testing.T) {
	h := testhost.New(t, "")
	schema := json.RawMessage(`{"type":"object","required":["city"],"properties":{"city":{"type":"string"}},"additionalProperties":false}`)
	h.Run("add", h.WriteFile("w.wasm", module(abi.Manifest{Name: "weather", Config: schema})), "--yes").Expect(0, `"city" is missing`)
	added := configText(h)
	h.Configure(added + "[skills.weather.config]\ncty = 'Oslo'\n")
	h.Run("run", "weather", "now").Expect(2, `unknown setting "cty"`, "city")
	h.Configure(added + "[skills.weather.config]\ncity = 'Oslo'\n")
	h.Run("run", "weather", "now").Expect(0)
	h.WriteFile("skills.toml", "")
	h.Run("run", "wether", "now").Expect(2, h.Dirs().ConfigFile(), "./skills.toml was not loaded")
}

func TestUpdateGrantsNothingNewUnasked(t *testing.T) {
	h := testhost.New(t, "")
	h.Run("add", h.WriteFile("w.wasm", weather("1", forecast, hooks)), "--yes").Expect(0)
	h.Run("update", "weather").Expect(0, "up to date")
	posting := forecast
	posting.Level = abi.Send
	h.WriteFile("w.wasm", weather("2", posting, outbox))
	h.Run("update", "weather").Expect(3, "read and send through forecast", "to attach a chart", "webhook:*: from draft to nothing")
	h.Run("inspect", "weather").Expect(0, "weather 1")
	h.Run("update", "weather", "--yes").Expect(0, `Not granted: outbox = "read"`, `Not granted: forecast = "send"`)
	h.Run("inspect", "weather").Expect(0, "weather 2")
	expectGrants(t, h, `{"forecast":"read"}`)

	h.Run("update", "weather", h.WriteFile("moved.wasm", weather("3", posting, hooks)), "--yes").Expect(0, "Not granted: webhook:*")
	expectGrants(t, h, `{"forecast":"read"}`)
	if copies := must(os.ReadDir(filepath.Join(h.Dirs().Data, "modules", "weather"))); len(copies) != 1 || filepath.Base(config(h).Skills["weather"].Origin) != "moved.wasm" {
		t.Errorf("copies: %v, config:\n%s", copies, configText(h))
	}
	h.WriteFile("moved.wasm", "broken")
	h.Run("update", "weather", "--yes").Expect(2, "not a WebAssembly module")
	h.Run("run", "weather", "now").Expect(0)
}

func TestUpdateShowsAWantThatWidensToAKind(t *testing.T) {
	h := testhost.New(t, "")
	h.Run("add", h.WriteFile("w.wasm", weather("1", outbox)), "--yes").Expect(0)
	h.WriteFile("w.wasm", weather("2", abi.Want{Service: "files:*", Level: abi.Read, Reason: "to attach more"}))
	h.Run("update", "weather", "--yes").Expect(0, "every files service", "Not granted: files:*")
	expectGrants(t, h, `{"outbox":"read"}`)
}

func TestUpdateRepinsTheOwnersOwnFile(t *testing.T) {
	h := testhost.New(t, "")
	own := testhost.Module{Path: h.WriteFile("w.wasm", weather("1")), SHA256: skill.Digest([]byte(weather("1")))}
	h.Configure(own.Block("weather"))
	h.WriteFile("w.wasm", weather("2", outbox))
	h.Run("run", "weather", "now").Expect(3, "host update weather")
	h.Run("update", "weather", "--yes").Expect(0, "compared with its grants", "Not granted: outbox")
	h.Run("run", "weather", "now").Expect(0)
	if source := config(h).Skills["weather"].Source; source != own.Path {
		t.Errorf("the source is now %s", source)
	}
	h.Run("remove", "weather").Expect(0)
	must(os.Stat(own.Path))
}

func TestRemoveVoidsWhatWaitsAndKeepsTheData(t *testing.T) {
	url := unusedServer(t)
	h := testhost.New(t, "# mine\n[services.api]\nkind = 'http'\nurl = '"+url+"'\n")
	before := configText(h)
	add := []string{"add", testhost.Build(t, "../../hostfns/httpapi/testdata/caller").Path, "--yes", "--send=ask", "--http=" + url + "/"}
	h.Run(add...).Expect(0)
	h.Run("run", "caller", "send", "x").Expect(4)
	events := must(spool.Open(h.Dirs().Data))
	defer events.Close()
	data := filepath.Join(h.Dirs().Skill("caller"), "notes")
	if events.Add(t.Context(), "api", "", []spool.Entry{{Skill: "caller", Type: "x"}, {Skill: "other", Type: "x"}}) != nil || home.WriteFile(data, nil) != nil {
		t.Fatal("the test cannot be set up")
	}

	h.Run("remove", "caller").Expect(0, "sends (1)", "events (1)", "Its data stays")
	if queues := must(events.Queues(t.Context())); len(h.Pending()) != 0 || len(queues) != 1 || configText(h) != before {
		t.Fatalf("pending: %v, events: %v, config:\n%s", h.Pending(), queues, configText(h))
	}
	stranger := []string{"add", h.WriteFile("w.wasm", weather("1")), "--yes", "--name=caller"}
	h.Run(stranger...).Expect(2, "left its data")
	h.Run(add...).Expect(0)
	h.Run("remove", "caller", "--delete-data").Expect(3, "--yes")
	h.Run("remove", "caller").Expect(0)
	h.Run(append(stranger, "--adopt-data")...).Expect(0)
	h.Run("remove", "caller").Expect(0)
	must(os.Stat(data))
	h.Run("remove", "caller", "--delete-data", "--yes").Expect(0)
	if _, err := os.Stat(data); err == nil {
		t.Error("the data is still there")
	}
	h.Run("remove", "caller").Expect(2, "no skill")
}

func TestATrialHasNoGrantsAndNoOthersData(t *testing.T) {
	caller := testhost.Build(t, "../../hostfns/httpapi/testdata/caller")
	h := testhost.New(t, "[services.api]\nkind = 'http'\nurl = '"+unusedServer(t)+"'\ntrusted = true\n"+caller.Block("caller")+"grants = { api = 'read' }\n")
	h.WriteFile("caller.wasm", string(must(os.ReadFile(caller.Path))))
	data := filepath.Join(h.Dirs().Skill("caller"), "notes")
	_ = home.WriteFile(data, nil)
	h.Serve()
	h.Run("run", "./caller.wasm", "read", "x").Expect(3, "caller.trial has no grant", "host add")
	h.Run("run", "caller.wasm", "read", "--help").Expect(0, "host run caller.wasm read")
	h.Run("run", h.WriteFile("w.wasm", weather("1")), "now").Expect(0)
	h.Run("run", "./absent.wasm", "now").Expect(2, "no such file")
	must(os.Stat(data))
}

func TestHTTPFlagMakesAnUntrustedService(t *testing.T) {
	h := testhost.New(t, "")
	anyAPI := abi.Want{Service: "http:*", Level: abi.Send, Reason: "to browse"}
	h.Run("add", h.WriteFile("w.wasm", weather("1", anyAPI)), "--yes").Expect(0, "name each one with --http")
	expectGrants(t, h, "null")
	h.Run("update", "weather", "--yes", "--http=https://Notes.example/a", "--http=https://notes.example/b").Expect(0)
	expectGrants(t, h, `{"notes-example":"send","notes-example-2":"send"}`)
	if trusted(h, "notes-example") {
		t.Error("--yes made a service trusted")
	}
	h.Run("update", "weather", "--yes", "--http=notes.example").Expect(2, "https://")
}

func TestANewServiceTakesNoURLsFromAnother(t *testing.T) {
	h := testhost.New(t, "[services.mine]\nkind = 'http'\nurl = 'https://Forecast.example:443/'\n")
	whole := abi.Want{Service: "whole", Level: abi.Read, Reason: "to share it", URL: "https://forecast.example"}
	h.Run("add", h.WriteFile("w.wasm", weather("1", forecast, whole)), "--yes").Expect(0, "away from your service mine")
	expectGrants(t, h, `{"whole":"read"}`)
}

func TestDataStaysWithTheSkillThatHadItLast(t *testing.T) {
	h := testhost.New(t, "")
	empty := configText(h)
	first, second := h.WriteFile("my skills/first.wasm", weather("1")), h.WriteFile("second.wasm", weather("2"))
	h.Run("add", (&url.URL{Scheme: "file", Path: filepath.ToSlash(first)}).String(), "--yes").Expect(0)
	if err := home.WriteFile(filepath.Join(h.Dirs().Skill("weather"), "notes"), nil); err != nil {
		t.Fatal(err)
	}
	_ = home.WriteFile(h.Dirs().ConfigFile(), []byte(configText(h)+"enabled = false\n"))
	h.Run("remove", "weather").Expect(0, "Its data stays")
	h.Run("add", first, "--yes").Expect(0)

	h.Run("remove", "weather").Expect(0)
	h.Run("add", second, "--yes", "--adopt-data").Expect(0)
	_ = home.WriteFile(h.Dirs().ConfigFile(), []byte(empty)) // the block is deleted by hand
	h.Run("add", first, "--yes").Expect(2, "left its data")
}
