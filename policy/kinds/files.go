package kinds

import "errors"

// Files is one folder whose regular files skills may use.
type Files struct {
	Path string `toml:"path"`
}

// Validate requires the folder's name.
func (s *Files) Validate() error {
	if s.Path == "" {
		return errors.New(`path is missing; name the folder, as in path = "~/signal-outbox"`)
	}
	return nil
}
