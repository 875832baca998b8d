// Package secret reads the secrets that skills.toml points to, and keeps
// those of "host login" in the OS keyring or an owner-only file.
package secret

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/policy/kinds"
)

// Read returns the value that ref points to. A relative file starts at base.
func Read(ref kinds.Secret, base string) (string, error) {
	source, name, _ := strings.Cut(string(ref), ":")
	value := os.Getenv(name)
	if source == "file" {
		data, err := os.ReadFile(home.Resolve(base, name))
		if err == nil {
			value, _, err = transform.String(unicode.BOMOverride(transform.Nop), string(data))
		}
		if err != nil {
			return "", fmt.Errorf("secret %s: %w", ref, err)
		}
	}
	if value = strings.TrimSpace(value); value == "" {
		return "", fmt.Errorf("secret %s is empty or not set", ref)
	}
	return value, nil
}
