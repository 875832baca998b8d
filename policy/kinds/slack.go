package kinds

// Slack is one workspace, reached through the owner's own Slack app.
type Slack struct {
	URL       string `toml:"url"`
	Owner     string `toml:"owner"`
	AppToken  Secret `toml:"app_token"`
	BotToken  Secret `toml:"bot_token"`
	UserToken Secret `toml:"user_token"`
}

// Validate checks the address.
func (s *Slack) Validate() error { return validateURL(s.URL) }

// Address returns the Web API's URL.
func (s *Slack) Address() string { return s.URL }
