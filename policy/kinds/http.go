package kinds

// HTTP is a web API under one base URL.
type HTTP struct {
	URL string `toml:"url"`
	// Trusted makes GET and HEAD reads. Otherwise every request is a send,
	// since a URL can carry text out.
	Trusted bool `toml:"trusted"`
}

// Validate checks the address.
func (s *HTTP) Validate() error { return validateURL(s.URL) }

// Address returns the base URL.
func (s *HTTP) Address() string { return s.URL }
