package safestorage

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
)

func thisSystem() system { return system{password: keychainPassword} }

func keychainPassword(ctx context.Context, _ string) ([]byte, error) {
	out, err := exec.CommandContext(ctx, "/usr/bin/security", "find-generic-password", "-w", "-s", "Signal Safe Storage").Output()
	if err != nil {
		return nil, fmt.Errorf(`the Keychain did not give "Signal Safe Storage" (%w); choose Allow when it asks`, err)
	}
	return bytes.TrimSuffix(out, []byte("\n")), nil
}
