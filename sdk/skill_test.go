package sdk_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/skilltest"
)

type query struct {
	City string `json:"city" arg:"required,positional" help:"where"`
	Days int    `json:"days" default:"3" min:"1"`
}

type forecast struct {
	Days []string `json:"days"`
}

func (f forecast) Text() string { return strings.Join(f.Days, "\n") }

func newSkill() *sdk.Skill {
	return sdk.New(sdk.Info{Name: "weather"},
		sdk.Command(sdk.Spec{Name: "get", Effect: sdk.Read}, func(c *sdk.Call, q query) (sdk.Raw[forecast], error) {
			return c.RequestRaw("forecast", "get", fmt.Appendf(nil, "%s %d", q.City, q.Days))
		}),
		sdk.On(sdk.Timer[string]("later"), sdk.Handling{Effect: sdk.Draft}, func(c *sdk.Call, e sdk.Event[string]) error {
			return c.Tagged("note").Request("hook", "post", e.Data, nil)
		}),
	)
}

func TestOneDeclarationGivesTheManifest(t *testing.T) {
	manifest, err := newSkill().Manifest()
	if err != nil {
		t.Fatal(err)
	}
	cmd := manifest.Commands[0]
	const input = `{"type":"object","properties":{"city":{"type":"string","description":"where"},"days":{"type":"integer","default":3,"minimum":1}},"required":["city"],"additionalProperties":false}`
	const output = `{"type":"object","properties":{"days":{"type":["array","null"],"items":{"type":"string"}}}}`
	if string(cmd.Input) != input || string(cmd.Output) != output || !cmd.Params[0].Positional || manifest.Handlers[0].Event != "timer.later" {
		t.Errorf("%s\n%s\n%+v", cmd.Input, cmd.Output, manifest)
	}
	type typo struct {
		X string `arg:"requierd"`
	}
	broken := sdk.New(sdk.Info{}, sdk.Command(sdk.Spec{}, func(*sdk.Call, typo) (int, error) { return 0, nil }))
	if _, err := broken.Manifest(); err == nil || !strings.Contains(err.Error(), "requierd") {
		t.Errorf("a misspelt tag gives %v", err)
	}
}

func TestASchemaDescribesWhatJSONDecodes(t *testing.T) {
	type args struct {
		query    `json:"where"`
		forecast `json:"-"`
		Units    []string   `json:"units" enum:"c,f"`
		Hours    []int      `json:"hours" max:"23"`
		Station  netip.Addr `json:"station"`
	}
	manifest, err := sdk.New(sdk.Info{}, sdk.Command(sdk.Spec{}, func(*sdk.Call, args) (int, error) { return 0, nil })).Manifest()
	if err != nil {
		t.Fatal(err)
	}
	const want = `{"type":"object","properties":{"hours":{"type":"array","items":{"type":"integer","maximum":23}},` +
		`"station":{"type":"string"},"units":{"type":"array","items":{"type":"string","enum":["c","f"]}},` +
		`"where":{"type":"object","properties":{"city":{"type":"string","description":"where"},"days":{"type":"integer","default":3,"minimum":1}},` +
		`"required":["city"],"additionalProperties":false}},"additionalProperties":false}`
	if got := string(manifest.Commands[0].Input); got != want {
		t.Errorf("got %s", got)
	}
}

func TestLogicRunsNatively(t *testing.T) {
	host := skilltest.New(t, newSkill())
	host.HandleRaw("forecast", "get", func(body []byte) ([]byte, error) { return fmt.Appendf(nil, `{"days":[%q,"sun"]}`, body), nil })
	if got, err := skilltest.Run[forecast](host, "get", `{"city":"Oslo"}`); err != nil || !slices.Equal(got.Days, []string{"Oslo 3", "sun"}) {
		t.Errorf("%+v, %v", got, err)
	}
	if text, err := host.Text("get", `{"city":"Oslo","days":1}`); text != "Oslo 1\nsun" {
		t.Errorf("%q, %v", text, err)
	}
	skilltest.Handle(host, "hook", "post", func(string) (bool, error) { return false, abi.Errorf(abi.Unreachable, "down").WithHint("start it") })
	err := skilltest.Deliver(host, abi.HostService, sdk.Timer[string]("later"), "two\nlines")
	if last := host.Requests[2]; !abi.Is(err, abi.Unreachable) || abi.AsError(err).Hint != "start it" || last.Tag != "note" || string(last.Body) != `"two\nlines"` {
		t.Errorf("%v after %+v", err, last)
	}
}

func TestASkillCanBringItsOwnDecoder(t *testing.T) {
	shouting := func(data []byte, target any) error { return json.Unmarshal(bytes.ToUpper(data), target) }
	host := skilltest.New(t, sdk.New(sdk.Info{}, sdk.DecodeWith(shouting),
		sdk.Command(sdk.Spec{Name: "get"}, func(c *sdk.Call, q query) (reply string, err error) {
			err = c.Request("forecast", "get", nil, &reply)
			return q.City + " " + reply, err
		})))
	host.HandleRaw("forecast", "get", func([]byte) ([]byte, error) { return []byte(`"sun"`), nil })
	if got, err := skilltest.Run[string](host, "get", `{"city":"Oslo"}`); got != "OSLO SUN" {
		t.Errorf("%q, %v", got, err)
	}
}

func TestATableKeepsEachRowOnOneLine(t *testing.T) {
	table := sdk.Table{{"NAME", "TEXT"}, {"李明", "a\nBob  b"}, {"Al", ""}}
	if got, want := table.String(), "NAME  TEXT\n李明  a Bob b\nAl\n"; got != want {
		t.Errorf("got %q", got)
	}
}
