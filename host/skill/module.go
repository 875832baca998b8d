package skill

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/skillhost/skillhost/host/builtin"
	"github.com/skillhost/skillhost/host/skill/plugin"
	"github.com/skillhost/skillhost/host/worker"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

// module is a skill's bytes, checked against the owner's pin.
type module struct {
	digest   string
	manifest *abi.Manifest
	// plugin is set, in place of manifest, for an ordinary Extism plugin.
	plugin *plugin.Plugin
	load   func() ([]byte, error)
	// path and info are set for a module in a file.
	path string
	info fs.FileInfo
	// schemas holds each command's parsed input schema, by name.
	schemas sync.Map
}

func (m *module) under(grant *policy.Skill) *Skill {
	s := &Skill{Name: grant.Name, Digest: m.digest, Manifest: m.manifest, Grant: grant, module: m}
	if m.plugin != nil {
		s.Manifest = m.plugin.ManifestFor(grant)
	}
	return s
}

func (m *module) unchanged() bool {
	if m.path == "" {
		return true
	}
	info, err := os.Stat(m.path)
	return err == nil && sameFile(m.info, info)
}

func (h *Host) loadModule(grant *policy.Skill) (*module, error) {
	name, isBuiltin := grant.Builtin()
	if !isBuiltin {
		return h.loadFile(grant)
	}
	inside, err := builtin.Open(name)
	if err != nil {
		return nil, err
	}
	if grant.SHA256 != "" && grant.SHA256 != inside.Digest {
		return nil, pinMismatch(grant, inside.Digest)
	}
	section, err := policy.ManifestSection(inside, inside.Size())
	if err != nil {
		return nil, err
	}
	manifest, err := policy.ParseManifest(section)
	return &module{digest: inside.Digest, manifest: manifest, load: inside.Bytes}, err
}

// loadFile keeps the manifest of a verified file in the cache, so that listing
// many skills reads none of their modules. The stamp only decides when to look
// again: whatever is compiled is checked against the pin first.
func (h *Host) loadFile(grant *policy.Skill) (*module, error) {
	m := &module{digest: grant.SHA256, path: home.Resolve(h.ConfigDir(), grant.Source)}
	m.load = func() ([]byte, error) {
		data, digest, err := ReadModule(m.path)
		if err == nil && digest != grant.SHA256 {
			return nil, pinMismatch(grant, digest)
		}
		return data, err
	}
	var err error
	if m.info, err = os.Stat(m.path); err != nil {
		return nil, abi.Errorf(abi.Usage, "%v", err).WithHint("correct source under [skills.%s]; a relative path starts at the config's folder", grant.Name)
	}
	cache := filepath.Join(h.Home.Cache, "manifests", grant.Name)
	stamp := fmt.Appendf(nil, "1 %s %d %d\n", grant.SHA256, m.info.Size(), m.info.ModTime().UnixNano())
	cached, _ := os.ReadFile(cache) // a missing or damaged entry is made again
	if section, ok := bytes.CutPrefix(cached, stamp); ok {
		if len(section) == 0 {
			m.plugin = h.keptPlugin(grant)
		} else {
			m.manifest, _ = policy.ParseManifest(section)
		}
		if m.plugin != nil || m.manifest != nil {
			return m, nil
		}
	}
	data, err := m.load()
	if err != nil {
		return nil, err
	}
	section, err := policy.ManifestSection(bytes.NewReader(data), int64(len(data)))
	if errors.Is(err, policy.ErrNoManifest) {
		err = h.loadPlugin(m, grant, data)
	} else if err == nil {
		m.manifest, err = policy.ParseManifest(section)
	}
	if err == nil {
		_ = home.WriteFile(cache, append(stamp, section...)) // without a cache it is only slower
	}
	return m, err
}

// loadPlugin runs the module only if its block was written by hand, and then only once.
func (h *Host) loadPlugin(m *module, grant *policy.Skill, data []byte) (err error) {
	if m.plugin = h.keptPlugin(grant); m.plugin != nil {
		return nil
	}
	if earlier, failed := h.undescribed.Load(grant); failed {
		return earlier.(error)
	}
	if m.plugin, err = h.describePlugin(context.Background(), grant, m.digest, data); err != nil {
		h.undescribed.Store(grant, err)
		return err
	}
	return h.Keep(m.under(grant))
}

// Digest returns a module's SHA-256 in hex.
func Digest(module []byte) string {
	sum := sha256.Sum256(module)
	return hex.EncodeToString(sum[:])
}

// ReadModule reads a Wasm file and returns its SHA-256 in hex.
func ReadModule(path string) (data []byte, digest string, err error) {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > worker.MaxPayload) {
		return nil, "", fmt.Errorf("%s must be a regular file of at most %d MiB", path, worker.MaxPayload>>20)
	}
	data, err = os.ReadFile(path)
	return data, Digest(data), err
}

func pinMismatch(grant *policy.Skill, digest string) error {
	return abi.Errorf(abi.Refused, "%s has the digest %s, not the one that skills.toml pins", grant.Source, digest).
		WithHint(`if you expected a change, review it with "host update %s"`, grant.Name)
}
