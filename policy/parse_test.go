package policy_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillhost/skillhost"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
)

const pin = `sha256 = "0000000000000000000000000000000000000000000000000000000000000000"`

func TestTheOwnersFileLiesOverTheDefaults(t *testing.T) {
	const clean = `[services.signal-desktop]
url = "http://127.0.0.1:1"
[services.slack]
enabled = false
[skills.signal-cli]
send = "Allow"
send_to = ["+1 (202) 555-0101", "AAAAAAAA-0000-4000-8000-000000000101", "+AEcd/="]
send_limit = "100/D, 5 / 10m per recipient"
grants = { outbox = "none" }
[skills.weather]
source = "./weather.wasm"
` + pin + `
config = { city = "Oslo", days = [1, 2] }
`
	for name, text := range map[string]string{"clean": clean, "windows": "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n")} {
		t.Run(name, func(t *testing.T) {
			c, err := policy.ParseConfig(text, skillhost.Defaults)
			if err != nil {
				t.Fatal(err)
			}
			desktop, signal, weather := c.Services["signal-desktop"], c.Skills["signal-cli"], c.Skills["weather"]
			if desktop.Settings.(*kinds.CDP).URL != "http://127.0.0.1:1" || !desktop.Configured || c.Services["outbox"].Configured || c.Services["slack"] != nil {
				t.Errorf("services: %+v", c.Services)
			}
			if want := []policy.ID{"+12025550101", "aaaaaaaa-0000-4000-8000-000000000101", "+AEcd/="}; !slices.Equal(signal.SendTo, want) {
				t.Errorf("send_to: %q", signal.SendTo)
			}
			if l := signal.SendLimit; len(l) != 2 || l[0].Window != 24*time.Hour || l[1].Count != 5 || l[1].Window != 10*time.Minute || !l[1].PerRecipient {
				t.Errorf("send_limit: %+v", l)
			}
			if signal.Send != policy.ModeAllow || signal.Granted(c.Services["signal-cli"]) != abi.Send || signal.Granted(c.Services["outbox"]).Covers(abi.Read) {
				t.Errorf("grant: %+v", signal)
			}
			if weather.Send != policy.ModeNever || len(weather.Grants) > 0 || string(weather.Config) != `{"city":"Oslo","days":[1,2]}` {
				t.Errorf("an added skill starts as %+v", weather)
			}
		})
	}
}

func TestConfigErrorsNameTheLineAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"\n[servces.x]\nurl = 1":                                `line 2: unknown key "servces"; the nearest is "services"`,
		"[skills.signal-cli]\n\nsendto = []":                    `line 3: unknown key "sendto" in [skills.signal-cli]; the nearest is "send_to"`,
		"[skills.signal-cli]\nconfig = {}\nchat = []":           `line 3: unknown key "chat"`,
		"[services.signal-cli]\nacount = \"x\"":                 `line 2: unknown key "acount" in [services.signal-cli]; the nearest is "account"`,
		"[services.x]\nkind = \"webhook\"\nulr = \"\"":          `line 3: unknown key "ulr"`,
		"[mcp]\nlisen = \"\"":                                   `line 2: unknown key "lisen" in [mcp]; the nearest is "listen"`,
		"[mcp]\nlisten = \"8766\"":                              `line 2: [mcp] listen must be`,
		"[services.signalcli]\nurl = \"\"":                      `the nearest is "signal-cli"`,
		"[services.x]\nkind = \"webhok\"":                       `line 2: "webhok" is not a kind of service; the nearest is "webhook"`,
		"[services.store]\nkind = \"files\"":                    `cannot be a name`,
		"[skills.\"../x\"]":                                     `cannot be a name`,
		"[services.signal-cli]\nurl = \"127.0.0.1:7583\"":       `must start with http://`,
		"[services.slack]\nbot_token = \"xoxb-1\"":              `line 2 (at "services.slack.bot_token"): a secret is written`,
		"[skills.signalcli]\nsend = \"ask\"":                    `needs a source, or the name of a built-in skill; the nearest is "signal-cli"`,
		"[skills.x]\nsource = \"x.wasm\"":                       `needs sha256`,
		"[skills.signal-cli]\nsend = \"always\"":                `line 2 (at "skills.signal-cli.send"): "always" is not a send mode`,
		"[skills.signal-cli]\nsend = \"allow\"":                 `line 2: [skills.signal-cli] has send = "allow", which needs send_to`,
		"[skills.signal-cli]\nsend_to = \"+12025550101\"":       `line 2`,
		"[skills.signal-cli]\nsend_to = [+12025550101]":         `in quotes`,
		"[skills.slack-draft]\nsend = \"allow\"\nsend_to=['*']": `only you post a draft`,
		"[skills.signal-cli]\nsend_limit = \"20\"":              `is not a limit`,
		"[skills.signal-cli]\ngrants = \"read\"":                `line 2: skills.signal-cli.grants must be a table`,
		"[skills.signal-cli]\ngrants = { outbx = \"none\" }":    `the nearest is "outbox"`,
		"[skills.signal-cli]\ngrants = { outbox = \"write\" }":  `is not a level`,
		"[skills.signal-cli]\ntimeout = 30":                     `not a length of time`,
		"version = 2":                                           `upgrade skillhost`,
		"#" + strings.Repeat("x", policy.MaxConfigBytes) + "\n": `over the limit`,
	} {
		if _, err := policy.ParseConfig(text, skillhost.Defaults); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q\n gives %v\n want  %s", text, err, want)
		}
	}
	if _, err := policy.ParseConfig("#"+strings.Repeat("x", policy.MaxConfigBytes-1), skillhost.Defaults); err != nil {
		t.Errorf("at the limit: %v", err)
	}
}
