package skill

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/skillhost/skillhost/host/worker"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

// trialSuffix ends the name of a module that is only tried. No configured skill
// has a dot in its name, so a trial reaches no other's store or intents.
const trialSuffix = ".trial"

// IsTrial reports whether name is one that [Host.Try] gave.
func IsTrial(name string) bool { return strings.HasSuffix(name, trialSuffix) }

// IsPath reports whether a word that stands for a skill names a file.
func IsPath(word string) bool { return strings.ContainsAny(word, `./\`) }

// Candidate reads a module that is not installed, as it would be under grant.
func (h *Host) Candidate(ctx context.Context, grant *policy.Skill, data []byte) (*Skill, error) {
	m := &module{digest: Digest(data), load: func() ([]byte, error) { return data, nil }}
	section, err := policy.ManifestSection(bytes.NewReader(data), int64(len(data)))
	if errors.Is(err, policy.ErrNoManifest) {
		m.plugin, err = h.describePlugin(ctx, grant, m.digest, data)
	} else if err == nil {
		m.manifest, err = policy.ParseManifest(section)
	}
	if err != nil {
		return nil, err
	}
	return m.under(grant), nil
}

// Link compiles a module and checks its imports, and calls none of its commands.
func (h *Host) Link(ctx context.Context, s *Skill) error {
	_, err := h.pool.Call(ctx, s.workerModule(), worker.Call{Export: "(none)", Plain: true, MemoryBytes: s.Grant.MemoryMiB << 20})
	if errors.Is(err, worker.ErrNoExport) {
		return nil
	}
	return err
}

// Keep stores what an Extism plugin said of itself, so that listing it runs nothing.
func (h *Host) Keep(s *Skill) error {
	if s.plugin == nil {
		return nil
	}
	data, err := json.Marshal(s.plugin)
	if err != nil {
		return err
	}
	return home.WriteFile(h.PluginFile(s.Name, s.Digest), data)
}

// Try makes a module in a file known to this Host, with no grants. Its store
// lasts until the module changes.
func (h *Host) Try(ctx context.Context, path string) (*Skill, error) {
	data, digest, err := ReadModule(home.Resolve("", path))
	var s *Skill
	if err == nil {
		s, err = h.Candidate(ctx, policy.NewSkill(NameFor(path)+trialSuffix), data)
	}
	if err != nil {
		return nil, usage(fmt.Errorf("%s cannot be run: %w", path, err))
	}
	dir := h.Home.Skill(s.Name)
	marker := filepath.Join(dir, digest)
	if _, err := os.Stat(marker); err != nil {
		if err := errors.Join(os.RemoveAll(dir), home.WriteFile(marker, nil)); err != nil {
			return nil, err
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.loaded[s.Name] = s
	return s, nil
}

// NameFor makes a skill's name of the last part of a path, URL or OCI reference.
func NameFor(source string) string {
	source, _, _ = strings.Cut(strings.ToLower(source), "?")
	name := source[strings.LastIndexAny(source, `/\`)+1:]
	if end := strings.IndexAny(name, ":@"); end >= 0 {
		name = name[:end]
	}
	name = strings.Join(strings.FieldsFunc(strings.TrimSuffix(name, ".wasm"), func(r rune) bool { return !policy.ValidName(string(r)) }), "-")
	if !policy.ValidName(name) {
		return "plugin"
	}
	return name
}

// trialHint replaces advice about a block that a trial does not have.
func trialHint(outcome Outcome) Outcome {
	if outcome.Error != nil && outcome.Error.Code == abi.Refused && len(outcome.Sends) == 0 {
		outcome.Error = outcome.Error.WithHint(`a module that is only tried has no grants; "host add" installs it`)
	}
	return outcome
}
