package kinds

// SignalCLI is a signal-cli daemon with its HTTP interface.
type SignalCLI struct {
	URL     string `toml:"url"`
	Account string `toml:"account"`
}

// Validate checks the address.
func (s *SignalCLI) Validate() error { return validateURL(s.URL) }

// Address returns the daemon's URL.
func (s *SignalCLI) Address() string { return s.URL }
