// Package kinds holds the settings of each kind of service, as the owner
// writes them under [services.NAME] in skills.toml.
package kinds

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/skillhost/skillhost/internal/when"
)

// Settings is the block of one service.
type Settings interface {
	// Validate says what is wrong with the block, naming the key.
	Validate() error
}

// Addressed is implemented by settings whose service has a network address.
type Addressed interface{ Address() string }

// All returns fresh settings, with their defaults, for every kind.
func All() map[string]Settings {
	return map[string]Settings{
		"cdp":               NewCDP(),
		"command":           &Command{},
		"docs":              &Docs{},
		"files":             &Files{},
		"http":              &HTTP{},
		"mcp":               &MCP{},
		"signal-cli":        &SignalCLI{},
		"signal-desktop-db": &DesktopDB{},
		"slack":             &Slack{},
		"webhook":           &Webhook{},
	}
}

// Secret points to a secret: "env:NAME" or "file:PATH".
type Secret string

// UnmarshalText refuses a secret that is written into the config itself.
func (s *Secret) UnmarshalText(text []byte) error {
	source, name, _ := strings.Cut(string(text), ":")
	if len(text) > 0 && (name == "" || source != "env" && source != "file") {
		return errors.New(`a secret is written "env:NAME" or "file:PATH", never as its value`)
	}
	*s = Secret(text)
	return nil
}

// Duration is a length of time written like "90s", "2h" or "7d".
type Duration struct{ time.Duration }

// UnmarshalText reads the duration.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	d.Duration, err = when.Span(string(text))
	return err
}

// IsLoopback reports whether a host name or address, without a port, is this machine's loopback.
func IsLoopback(host string) bool {
	ip, _ := netip.ParseAddr(host) // a name gives the zero address
	return strings.EqualFold(host, "localhost") || ip.IsLoopback()
}

func validateURL(address string) error {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return fmt.Errorf(`url must start with http:// or https:// and name a host, not %q`, address)
	}
	return nil
}
