package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/skillhost/skillhost/host/mcp/token"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
)

func (t Target) localSteps() []step {
	steps := []step{
		{"server listens on loopback", func(context.Context) error { return loopback("http://" + t.Listen) }},
		{"signal-cli is on loopback", func(context.Context) error {
			if t.DaemonURL == "" {
				return skipped("the service is not enabled")
			}
			return loopback(t.DaemonURL)
		}},
		{"secrets are private", func(context.Context) error { return privateSecrets(t.Secrets) }},
		{"data is private", func(context.Context) error { return private(t.Private) }},
	}
	for _, unit := range t.Units {
		steps = append(steps, step{"unit " + unit + " is active", func(ctx context.Context) error { return active(ctx, unit) }})
	}
	return steps
}

func loopback(address string) error {
	parsed, err := url.Parse(address)
	if err != nil {
		return err
	}
	if !kinds.IsLoopback(parsed.Hostname()) {
		return fmt.Errorf("%s can be reached from other machines; use 127.0.0.1, and a tunnel for remote clients", parsed.Host)
	}
	return nil
}

func privateSecrets(files []string) error {
	for _, file := range files {
		if err := token.CheckPrivate(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%w; %s", err, abi.AsError(err).Hint)
		}
	}
	return nil
}

func private(roots []string) error {
	if runtime.GOOS == "windows" {
		return skipped("Windows has no file modes")
	}
	for _, root := range roots {
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			var info fs.FileInfo
			if err == nil {
				info, err = entry.Info()
			}
			switch {
			case errors.Is(err, fs.ErrNotExist):
				return nil
			case err == nil && info.Mode().Perm()&0o077 != 0 && (info.IsDir() || info.Mode().IsRegular()):
				return fmt.Errorf("%s has mode %03o; run: chmod -R go-rwx %q", path, info.Mode().Perm(), root)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func active(ctx context.Context, unit string) error {
	output, err := exec.CommandContext(ctx, "systemctl", "--user", "is-active", "--", unit).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s; see: systemctl --user status %s", cmp.Or(strings.TrimSpace(string(output)), err.Error()), unit)
	}
	return nil
}
