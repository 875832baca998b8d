package kinds

import (
	"errors"
	"time"
)

// CDP is an app that is reached over the Chrome DevTools Protocol.
type CDP struct {
	URL string `toml:"url"`
	// Page is how the URL of the app's main window ends.
	Page string `toml:"page"`
	// Processes are the app's process names. They tell an app that is not
	// running from one that was started without its debugging port.
	Processes []string `toml:"processes"`
	// IdleAfter is how long after their last input the owner still counts as working in the app.
	IdleAfter Duration `toml:"idle_after"`
	// BusyWait is how long a change of view waits for the owner to stop working.
	BusyWait Duration   `toml:"busy_wait"`
	Profile  AppProfile `toml:"profile"`
	// Rename replaces text in every selector, the profile's and the skills'.
	Rename map[string]string `toml:"rename"`
}

// NewCDP returns the settings for Signal Desktop, without an address.
func NewCDP() *CDP {
	return &CDP{
		Page:      "/background.html",
		Processes: []string{"signal-desktop", "signal-desktop-beta", "Signal", "Signal Beta", "Signal.exe", "Signal Beta.exe"},
		IdleAfter: Duration{15 * time.Second},
		BusyWait:  Duration{3 * time.Second},
		Profile:   signalProfile(),
	}
}

// Validate checks the address and the page.
func (s *CDP) Validate() error {
	if s.Page == "" {
		return errors.New(`page must say how the URL of the app's window ends, such as "/background.html"`)
	}
	if _, ok := s.Rename[""]; ok {
		return errors.New("rename has an empty key; each key is the text to replace, such as a class name")
	}
	return validateURL(s.URL)
}

// Address returns the debugging endpoint.
func (s *CDP) Address() string { return s.URL }
