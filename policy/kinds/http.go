package kinds

import (
	"errors"
	"net/url"
)

// HTTP is a web API under one base URL.
type HTTP struct {
	URL string `toml:"url"`
	// Trusted makes GET and HEAD reads. Otherwise every request is a send,
	// since a URL can carry text out.
	Trusted bool `toml:"trusted"`
	// Local lets the URL's host name lead to this machine or a private network.
	// An IP address or "localhost" says so by itself.
	Local bool `toml:"local"`
	// Timeout covers one request with its redirects and reply. Zero is 30 seconds.
	Timeout Duration `toml:"timeout"`

	// The host adds these to every request, and removes their values from replies.
	BearerToken   Secret            `toml:"bearer_token"`
	SecretHeaders map[string]Secret `toml:"secret_headers"`
	SecretQuery   map[string]Secret `toml:"secret_query"`
}

// Validate checks the address.
func (s *HTTP) Validate() error {
	if u, err := url.Parse(s.URL); err == nil && (u.User != nil || u.RawQuery != "" || u.Fragment != "") {
		return errors.New(`url takes no password, "?" or "#"; a key goes in bearer_token, secret_headers or secret_query`)
	}
	return validateURL(s.URL)
}

// Address returns the base URL.
func (s *HTTP) Address() string { return s.URL }

// HasSecrets reports whether the host adds anything to requests.
func (s *HTTP) HasSecrets() bool {
	return s.BearerToken != "" || len(s.SecretHeaders)+len(s.SecretQuery) > 0
}
