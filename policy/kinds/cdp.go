package kinds

// CDP is an app that is reached over the Chrome DevTools Protocol.
type CDP struct {
	URL string `toml:"url"`
}

// Validate checks the address.
func (s *CDP) Validate() error { return validateURL(s.URL) }

// Address returns the debugging endpoint.
func (s *CDP) Address() string { return s.URL }
