package kinds

// Webhook is an address of the owner's that takes signed notices.
type Webhook struct {
	URL string `toml:"url"`
	// Secret signs the notices. Without one, the host makes one and keeps it in the service's folder.
	Secret Secret `toml:"secret"`
	// Fields are all that a notice may hold. Nil means those of a Signal Desktop watch.
	Fields []string `toml:"fields"`
}

// Validate checks the address.
func (s *Webhook) Validate() error { return validateURL(s.URL) }

// Address returns where notices go.
func (s *Webhook) Address() string { return s.URL }

// Listed returns the fields that a notice may hold.
func (s *Webhook) Listed() []string {
	if s.Fields == nil {
		return []string{"source", "watchId", "chat", "convId", "unread", "at", "hint"}
	}
	return s.Fields
}
