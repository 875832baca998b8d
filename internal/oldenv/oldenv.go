// Package oldenv reads the environment variables of signal-mcp-remote, so that
// its environment file keeps working.
package oldenv

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
)

// SecretFile is where signal-mcp-remote keeps the secret that its clients hold, unless a variable says otherwise.
const SecretFile = "~/.config/signal-mcp-remote/secret"

// The variables that only check-update reads.
const (
	Program  = "SIGNAL_CLI_BIN"
	StateDir = "SIGNAL_MCP_STATE_DIR"
)

type layer struct {
	MCP struct {
		Listen      string   `toml:"listen,omitempty"`
		SecretFile  string   `toml:"secret_file,omitempty"`
		PublicHosts []string `toml:"public_hosts,omitempty"`
		CheckUnits  []string `toml:"check_units,omitempty"`
	} `toml:"mcp,omitempty"`
	Services map[string]map[string]string `toml:"services,omitempty"`
}

// Layer returns the other variables as a skills.toml, to lie between the
// defaults and the owner's file. It is empty if none is set.
func Layer(getenv func(string) string) (string, error) {
	get := func(name string) string { return strings.TrimSpace(getenv(name)) }
	list := func(name string) []string { return strings.Fields(strings.ReplaceAll(get(name), ",", " ")) }
	l := layer{Services: map[string]map[string]string{}}
	l.MCP.SecretFile = get("SIGNAL_MCP_SECRET_FILE")
	l.MCP.PublicHosts, l.MCP.CheckUnits = list("SIGNAL_MCP_PUBLIC_HOSTS"), list("SIGNAL_MCP_CHECK_UNITS")
	if bind, port := get("SIGNAL_MCP_BIND"), get("SIGNAL_MCP_PORT"); bind != "" || port != "" {
		port = cmp.Or(port, "8766")
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			return "", fmt.Errorf("SIGNAL_MCP_PORT must be a port number, not %q", port)
		}
		l.MCP.Listen = net.JoinHostPort(cmp.Or(strings.Trim(bind, "[]"), "127.0.0.1"), port)
	}
	if address := get("SIGNAL_CLI_DAEMON_URL"); address != "" {
		if parsed, err := url.Parse(address); err != nil || parsed.Host == "" {
			return "", fmt.Errorf("SIGNAL_CLI_DAEMON_URL must be written like http://127.0.0.1:7583, not %q", address)
		}
		l.Services["signal-cli"] = map[string]string{"url": address}
	}
	if path := get("SIGNAL_MCP_OUTBOX"); path != "" {
		l.Services["outbox"] = map[string]string{"path": path}
	}
	text, err := toml.Marshal(l)
	return string(text), err
}
