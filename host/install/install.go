// Package install holds "host add", "host update" and "host remove". Each shows
// the owner what will change, and then edits skills.toml in one step.
package install

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost"
	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/host/install/fetch"
	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/tomledit"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

// job is one run of a command.
type job struct {
	app  *shell.App
	host *skill.Host
	// written is the owner's file as the job found it, with the blocks that are turned off.
	written *tomledit.Document

	yes    bool
	sha256 string
	apis   []string
}

func (j *job) open() (err error) {
	if j.host, err = j.app.Host(); err != nil {
		return err
	}
	text, err := os.ReadFile(j.host.ConfigFile())
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		j.written, err = tomledit.Parse(string(text))
	}
	return err
}

func (j *job) moduleFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&j.sha256, "sha256", "", "refuse a module that does not have this `digest`")
	cmd.Flags().StringArrayVar(&j.apis, "http", nil, "let it use the web API under this base `URL`; repeat it for several")
}

func (j *job) fetch(ctx context.Context, origin string) ([]byte, error) {
	expected := policy.NormalDigest(j.sha256)
	if digest, err := hex.DecodeString(expected); expected != "" && (err != nil || len(digest) != sha256.Size) {
		return nil, abi.Errorf(abi.Usage, "--sha256 takes the 64 hex digits of a digest, not %q", j.sha256)
	}
	data, err := fetch.Module(ctx, origin)
	if err != nil || expected == "" {
		return data, err
	}
	if digest := skill.Digest(data); expected != digest {
		return nil, abi.Errorf(abi.Refused, "%s has the digest %s, not the one that you gave", origin, digest)
	}
	return data, nil
}

// approve gets the owner's word, or ends the job with nothing changed.
func (j *job) approve(ctx context.Context, question string) error {
	if j.yes {
		return nil
	}
	agreed, err := j.app.Confirm(ctx, question)
	switch {
	case errors.Is(err, shell.ErrNoTerminal):
		return abi.Errorf(abi.Refused, "nothing was changed: this needs your approval").WithHint("if this is what you want, run the command again with --yes")
	case err == nil && !agreed:
		return abi.Errorf(abi.Refused, "nothing was changed")
	default:
		return err
	}
}

// ask puts a question that --yes never answers.
func (j *job) ask(ctx context.Context, question string) (bool, error) {
	if j.yes {
		return false, nil
	}
	return j.app.Confirm(ctx, question)
}

// copyPath is where the host keeps a module. Each version has its own name, so
// the config never points at bytes that it does not pin.
func (j *job) copyPath(name, digest string) string {
	return filepath.Join(j.host.ModuleDir(name), digest[:24]+".wasm")
}

// keep stores the host's copy, and returns its path as skills.toml spells it.
func (j *job) keep(s *skill.Skill, data []byte) (string, error) {
	path := j.copyPath(s.Name, s.Digest)
	if err := home.WriteFile(path, data); err != nil {
		return "", err
	}
	path, _ = home.Inside(j.host.ConfigDir(), path)
	return path, nil
}

// dropCopy deletes what the host kept of one version. A file of the owner's stays.
func (j *job) dropCopy(name, digest string) {
	// What cannot be deleted only takes room.
	_ = os.Remove(j.copyPath(name, digest))
	_ = os.Remove(j.host.PluginFile(name, digest))
	_ = os.Remove(j.host.ModuleDir(name))
}

// reportLoad says what the skill still needs in order to run, such as a setting.
func (j *job) reportLoad(name string) {
	if _, err := j.host.Skill(name); err != nil {
		j.app.Notef("It cannot run yet: %v", err)
	}
}

// inDefaults reports whether a block of this name would lie over a built-in one, and take its grants.
func inDefaults(section, name string) bool {
	defaults, err := tomledit.Parse(skillhost.Defaults)
	return err != nil || defaults.Has(section, name)
}

func checkName(name string) error {
	if !policy.ValidName(name) {
		return abi.Errorf(abi.Usage, `%q cannot be a skill's name; use lower-case letters, digits, "-" and "_"`, name)
	}
	return nil
}

func unusable(origin string, err error) error {
	failure := abi.AsError(fmt.Errorf("%s cannot be used: %w", origin, err))
	failure.Code = abi.Usage
	return failure
}
