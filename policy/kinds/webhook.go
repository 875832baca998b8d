package kinds

// Webhook is an address of the owner's that takes signed notices.
type Webhook struct {
	URL string `toml:"url"`
}

// Validate checks the address.
func (s *Webhook) Validate() error { return validateURL(s.URL) }

// Address returns where notices go.
func (s *Webhook) Address() string { return s.URL }
