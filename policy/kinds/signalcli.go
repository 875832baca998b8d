package kinds

import (
	"fmt"
	"strings"
)

// SignalCLI is a signal-cli daemon with its HTTP interface.
type SignalCLI struct {
	URL string `toml:"url"`
	// Account is the owner's number. A daemon with several accounts needs it.
	Account string `toml:"account"`
	// PhoneApproval shows parked intents in Note to Self. Unset means on.
	PhoneApproval *bool `toml:"phone_approval"`
}

// Validate checks the address and the number.
func (s *SignalCLI) Validate() error {
	if s.Account != "" && (!strings.Contains(s.Account, "+") || !strings.ContainsAny(s.Account, "123456789")) {
		return fmt.Errorf(`account must be your number with its country code, like "+12025550100", not %q`, s.Account)
	}
	return validateURL(s.URL)
}

// Address returns the daemon's URL.
func (s *SignalCLI) Address() string { return s.URL }
