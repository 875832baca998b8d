package firstrun

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skillhost/skillhost/host/setup/launch"
	"github.com/skillhost/skillhost/host/setup/settings"
	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/hostfns/cdp"
	"github.com/skillhost/skillhost/hostfns/signalcli"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/secret"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
)

// probeTimeout bounds the wait for each program that may not be there.
const probeTimeout = 10 * time.Second

type step struct{ why, command string }

// findings is what is on this machine, and what follows from it.
type findings struct {
	table    sdk.Table
	settings settings.List
	steps    []step
}

func (f *findings) next(why, command string) { f.steps = append(f.steps, step{why, command}) }

// look calls only the addresses in config, and none of a service that is turned off.
func look(ctx context.Context, host *skill.Host, config *policy.Config) *findings {
	f := new(findings)
	env := func(name string) hostfns.Env {
		return hostfns.Env{
			Name: name, Home: host.Home, ConfigDir: host.ConfigDir(), Log: host.Log, Outbox: host.Gateway,
			Config: func() *policy.Config { return config },
		}
	}
	f.olderTools()
	if block, ok := config.SettingsOf[*kinds.CDP]("signal-desktop"); ok {
		f.desktop(ctx, env("signal-desktop"), block)
	}
	if block, ok := config.SettingsOf[*kinds.SignalCLI]("signal-cli"); ok {
		f.signalCLI(ctx, env("signal-cli"), block)
	}
	if block, ok := config.SettingsOf[*kinds.Slack]("slack"); ok {
		f.agents(config)
		f.slack(host.Home, block)
	}
	f.next("Start the daemon, which receives messages and serves MCP and the dashboard:", "host start")
	f.next("Check that everything works:", "host doctor")
	return f
}

func (f *findings) olderTools() {
	exists := func(path string) bool {
		_, err := os.Stat(home.Resolve("", path))
		return err == nil
	}
	if exists(cmp.Or(os.Getenv("SIGNALD_CONFIG"), "assistant.config.yaml")) {
		f.table.Add("SignalDesk", "its config is here")
		f.next("Bring over SignalDesk's settings, login and watches:", "host import signaldesk")
	} else if exists("~/.config/signald") {
		f.table.Add("SignalDesk", "its login is in ~/.config/signald")
		f.next("Bring over SignalDesk, from the folder that holds its assistant.config.yaml:", "host import signaldesk FOLDER")
	}
	if exists("~/.config/signal-mcp-remote") || exists("~/.local/share/signal-mcp/messages.db") {
		f.table.Add("signal-mcp", "its files are here")
		f.next("Bring over signal-mcp's settings, secret and messages:", "host import signal-mcp")
	}
}

func (f *findings) desktop(ctx context.Context, env hostfns.Env, block *kinds.CDP) {
	const label = "Signal Desktop"
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	switch app, installed := launch.Find(); {
	case launch.Listening(ctx, block):
		f.table.Add(label, checkDesktop(ctx, env, block))
	case cdp.Running(ctx, block):
		f.table.Add(label, "running, but without its debugging port")
		f.next("Quit Signal Desktop fully, then start it with its debugging port:", "host launch signal-desktop")
	case installed:
		f.table.Add(label, "installed ("+app.Packaging+"), not running")
		f.next("Start Signal Desktop with its debugging port:", "host launch signal-desktop")
	default:
		f.table.Add(label, "not found")
		return
	}
	f.next("List your chats:", "host run signal-desktop chats")
}

func checkDesktop(ctx context.Context, env hostfns.Env, block *kinds.CDP) string {
	service, err := cdp.New(env, block)
	if err != nil {
		return err.Error()
	}
	defer service.Close()
	finding, err := service.Check(ctx)
	if err != nil {
		return err.Error()
	}
	return finding
}

func (f *findings) signalCLI(ctx context.Context, env hostfns.Env, block *kinds.SignalCLI) {
	const label = "signal-cli"
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	version, account, err := signalcli.Discover(ctx, env, block)
	_, missing := exec.LookPath("signal-cli")
	switch {
	case err == nil:
		f.table.Add(label, "version "+version+" answers at "+block.URL)
	case !abi.Is(err, abi.Unreachable):
		f.table.Add(label, err.Error())
		f.next("Say which account is yours:", "host init --account +YOURNUMBER")
		return
	case missing != nil && block.Account == "":
		f.table.Add(label, "not found; nothing answers at "+block.URL)
		return
	default:
		f.table.Add(label, "its daemon does not answer at "+block.URL)
		f.next("Start signal-cli's daemon, and keep it running:",
			"signal-cli daemon --http "+strings.TrimPrefix(block.URL, "http://")+" --receive-mode on-connection")
	}
	if block.Account == "" {
		if account = cmp.Or(account, registeredNumber()); account == "" {
			f.next("Say which account is yours:", "host init --account +YOURNUMBER")
			return
		}
		f.settings.Add(account, "services", env.Name, "account")
	}
	f.next("Send yourself a first message:", `host run signal-cli send_note_to_self "Hello"`)
}

// registeredNumber is signal-cli's only account. A daemon that was started with -a does not tell it.
func registeredNumber() string {
	var file struct{ Accounts []struct{ Number string } }
	data, err := os.ReadFile(filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), home.Resolve("", "~/.local/share")), "signal-cli", "data", "accounts.json"))
	if err != nil || json.Unmarshal(data, &file) != nil || len(file.Accounts) != 1 {
		return ""
	}
	return file.Accounts[0].Number
}

// agents picks none by itself, since most send what they read to a provider.
func (f *findings) agents(config *policy.Config) {
	if chosen := agentOf(config); chosen != "" {
		f.table.Add("Agent", chosen)
		return
	}
	onPath := slices.DeleteFunc(kinds.Presets(), func(name string) bool {
		_, err := exec.LookPath(name)
		return err != nil
	})
	f.table.Add("Agents", cmp.Or(strings.Join(onPath, ", "), "none on the PATH"))
	switch {
	case slices.Contains(onPath, "ollama"):
		f.next("For Slack drafts, choose an agent. This one keeps your messages on this machine:", "host init --agent ollama --model MODEL")
	case len(onPath) > 0:
		f.next("For Slack drafts, choose an agent. This one sends the messages that it answers to its provider:", "host init --agent "+onPath[0])
	default:
		f.next("For Slack drafts, install an agent ("+strings.Join(kinds.Presets(), ", ")+") and name it:", "host init --agent NAME")
	}
}

func agentOf(config *policy.Config) string {
	if agent, ok := config.SettingsOf[*kinds.Command]("agent"); ok {
		return cmp.Or(agent.Preset, strings.Join(agent.Command, " "))
	}
	return ""
}

// agentProgram keeps a bare name, and makes a path absolute, since the daemon runs in another folder.
func agentProgram(typed string) (string, error) {
	path := home.Resolve("", typed)
	if !strings.ContainsAny(typed, `/\`) {
		path = typed
	} else if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if _, err := exec.LookPath(path); err != nil {
		return "", abi.Errorf(abi.Usage, "--agent: %q is neither a preset (%s) nor a program", typed, strings.Join(kinds.Presets(), ", ")).
			WithHint("for a program with arguments, set command under [services.agent] in skills.toml")
	}
	return path, nil
}

func (f *findings) slack(dirs home.Dirs, block *kinds.Slack) {
	if secret.Named(dirs, "slack").Revision() != 0 || block.BotToken != "" {
		f.table.Add("Slack", "has its tokens")
		return
	}
	f.table.Add("Slack", "not logged in")
	f.next("For Slack drafts, create your Slack app and log in:", "host login slack")
}
