package policy

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/skillhost/skillhost/sdk/abi"
)

// Limits of a manifest.
const (
	MaxManifestBytes = 4 << 20
	MaxCommands      = 1000
	MaxHandlers      = 100
	MaxBatch         = 1000
	MaxParallel      = 8
	maxSections      = 1000
)

// ErrNoManifest reports a Wasm module without the manifest section.
var ErrNoManifest = errors.New("the module has no skillhost manifest")

// ManifestSection finds the manifest in a module without reading the rest.
func ManifestSection(module io.ReaderAt, size int64) ([]byte, error) {
	head := make([]byte, 8)
	if _, err := module.ReadAt(head, 0); err != nil || !bytes.Equal(head, []byte("\x00asm\x01\x00\x00\x00")) {
		return nil, errors.New("the file is not a WebAssembly module")
	}
	name := append([]byte{byte(len(abi.ManifestSection))}, abi.ManifestSection...)
	for offset, sections := int64(len(head)), 0; offset < size; sections++ {
		head = make([]byte, 1+binary.MaxVarintLen32+len(name))
		_, _ = module.ReadAt(head, offset) // a short read fails the bounds check below
		length, width := binary.Uvarint(head[1 : 1+binary.MaxVarintLen32])
		start := offset + 1 + int64(width)
		if offset = start + int64(length); width <= 0 || offset > size {
			return nil, errors.New("the module is cut short or damaged")
		}
		if sections == maxSections {
			return nil, fmt.Errorf("the module's manifest is not among its first %d sections", maxSections)
		}
		if head[0] != 0 || length < uint64(len(name)) || !bytes.HasPrefix(head[1+width:], name) {
			continue
		}
		if length -= uint64(len(name)); length > MaxManifestBytes {
			return nil, fmt.Errorf("its manifest has %d bytes, and the limit is %d", length, MaxManifestBytes)
		}
		section := make([]byte, length)
		_, err := io.ReadFull(io.NewSectionReader(module, offset-int64(length), int64(length)), section)
		return section, err
	}
	return nil, ErrNoManifest
}

// ParseManifest decodes and checks a manifest.
func ParseManifest(data []byte) (*abi.Manifest, error) {
	var m abi.Manifest
	err := json.Unmarshal(data, &m)
	if m.ABI > abi.Version {
		return nil, fmt.Errorf("it needs a newer host: it is built for ABI %d, and this host has %d; upgrade skillhost", m.ABI, abi.Version)
	}
	if err := cmp.Or(err, checkManifest(&m)); err != nil {
		return nil, fmt.Errorf("its manifest is invalid: %w; tell the skill's author", err)
	}
	return &m, nil
}

func checkManifest(m *abi.Manifest) error {
	switch {
	case m.ABI < 1:
		return errors.New(`"abi" is missing`)
	case !ValidName(m.Name):
		return fmt.Errorf(`the name %q may hold only lower-case letters, digits, "-" and "_"`, m.Name)
	case len(m.Commands) > MaxCommands || len(m.Handlers) > MaxHandlers:
		return fmt.Errorf("it may have at most %d commands and %d handlers", MaxCommands, MaxHandlers)
	}
	for _, want := range m.Services {
		if !ValidName(strings.TrimSuffix(want.Service, ":*")) || !want.Level.Grantable() || want.Reason == "" {
			return fmt.Errorf("the service %q needs a valid name, a level (read, draft or send) and a reason", want.Service)
		}
	}
	taken := map[string]bool{}
	for _, cmd := range m.Commands {
		for _, name := range append([]string{cmd.Name}, cmd.Aliases...) {
			if !identifier(name, " ") || taken[FoldName(name)] {
				return fmt.Errorf("the command name %q is malformed or used twice", name)
			}
			taken[FoldName(name)] = true
		}
		if !cmd.Effect.Grantable() {
			return fmt.Errorf("the command %q needs an effect: read, draft or send", cmd.Name)
		}
		for _, p := range cmd.Params {
			if p.Effect != "" && !p.Effect.Grantable() {
				return fmt.Errorf("the argument %q of %q has an unknown effect", p.Name, cmd.Name)
			}
		}
	}
	clear(taken)
	for _, h := range m.Handlers {
		switch {
		case !identifier(h.Event, ".") || taken[h.Event]:
			return fmt.Errorf("the event %q is malformed or handled twice", h.Event)
		case !h.Effect.Grantable():
			return fmt.Errorf("the handler of %q needs an effect: read, draft or send", h.Event)
		case h.Batch < 0 || h.Batch > MaxBatch || h.Parallel < 0 || h.Parallel > MaxParallel:
			return fmt.Errorf("the handler of %q may take batches up to %d, up to %d at once", h.Event, MaxBatch, MaxParallel)
		case h.Batch > 1 && h.Effect == abi.Send:
			return fmt.Errorf("the handler of %q takes batches, so it cannot send", h.Event)
		case strings.HasPrefix(h.Event, abi.CronPrefix) != (h.Schedule != ""):
			return fmt.Errorf("the handler of %q: cron events, and only they, need a schedule", h.Event)
		}
		if h.Schedule != "" {
			if _, err := NextRun(h.Schedule, time.Unix(0, 0)); err != nil {
				return fmt.Errorf("the handler of %q: %w", h.Event, err)
			}
		}
		taken[h.Event] = true
	}
	return nil
}

// identifier reports whether name is ASCII words joined by "-", "_" or the extra separator.
func identifier(name, extra string) bool {
	const word = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	return name != "" && len(name) <= 64 && strings.Contains(word, name[:1]) && strings.Trim(name, word+"-"+extra) == ""
}

// FoldName is equal for spellings of one command or flag: case is ignored, and "-" is "_".
func FoldName(name string) string { return strings.ToLower(strings.ReplaceAll(name, "-", "_")) }

// Wanted returns the highest level at which a manifest asks for a service.
func Wanted(m *abi.Manifest, service *Service) abi.Effect {
	var level abi.Effect
	for _, want := range m.Services {
		if (want.Service == service.Name || want.Service == service.Kind+":*") && !level.Covers(want.Level) {
			level = want.Level
		}
	}
	return level
}

// Handler returns a manifest's handler for a type of event.
func Handler(m *abi.Manifest, event string) (abi.Handler, bool) {
	i := slices.IndexFunc(m.Handlers, func(h abi.Handler) bool { return h.Event == event })
	if i < 0 {
		return abi.Handler{}, false
	}
	return m.Handlers[i], true
}

// CanRead reports whether both the manifest and the grant open a service to a skill.
func CanRead(m *abi.Manifest, skill *Skill, service *Service) bool {
	return Wanted(m, service).Covers(abi.Read) && skill.Granted(service).Covers(abi.Read)
}
