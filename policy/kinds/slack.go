package kinds

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// Slack is one workspace, reached through the owner's own Slack app.
type Slack struct {
	URL string `toml:"url"`
	// Owner is the owner's member id. If empty, it is whoever logged in.
	Owner string `toml:"owner"`
	// Each token, where it is set, comes before the one from "host login slack".
	AppToken  Secret `toml:"app_token"`
	BotToken  Secret `toml:"bot_token"`
	UserToken Secret `toml:"user_token"`
}

// Validate checks the address and the owner's id.
func (s *Slack) Validate() error {
	if err := validateURL(s.URL); err != nil {
		return err
	}
	if u, _ := url.Parse(s.URL); u.Scheme == "http" && !IsLoopback(u.Hostname()) {
		return errors.New("url must start with https://, or the tokens would cross the network in the clear")
	}
	if owner := s.OwnerID(); owner != "" && !IsSlackUser(owner) {
		return fmt.Errorf(`owner must be a member id such as "U012ABCDEF", not %q; choose "Copy member ID" in your Slack profile`, s.Owner)
	}
	return nil
}

// Address returns the Web API's URL.
func (s *Slack) Address() string { return s.URL }

// OwnerID returns Owner as Slack spells it.
func (s *Slack) OwnerID() string { return strings.ToUpper(strings.Trim(s.Owner, "<@> \t")) }

// IsSlackUser reports whether id has the form of a member id.
func IsSlackUser(id string) bool { return isSlackID(id, "UW") }

// IsSlackChannel reports whether id has the form of a conversation's id.
func IsSlackChannel(id string) bool { return isSlackID(id, "CDG") }

func isSlackID(id, initials string) bool {
	return len(id) >= 2 && len(id) <= 32 && strings.Contains(initials, id[:1]) &&
		strings.Trim(id, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789") == ""
}
