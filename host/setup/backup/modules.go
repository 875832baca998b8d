package backup

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/tomledit"
)

// noteModulesElsewhere names the skills whose files the owner keeps outside the home.
func (w *writer) noteModulesElsewhere() {
	for _, name := range slices.Sorted(maps.Keys(w.host.Config().Skills)) {
		source := w.host.Config().Skills[name].Source
		file := home.Resolve(w.host.ConfigDir(), source)
		_, inConfig := home.Inside(w.host.Home.Config, file)
		_, inData := home.Inside(w.host.Home.Data, file)
		if !strings.HasPrefix(source, "builtin:") && !inConfig && !inData {
			w.omitted = append(w.omitted, fmt.Sprintf("%s, the module of %s, which is outside the host's folders", file, name))
		}
	}
}

// repointModules makes the unpacked config name the added skills where they
// will be, since the home that made the backup may have been somewhere else.
func (r *restorer) repointModules() error {
	file := filepath.Join(r.scratch, configEntry)
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	document, err := tomledit.Parse(string(text))
	if err != nil {
		return err
	}
	var config struct {
		Skills map[string]struct{ Source string }
	}
	if _, err := toml.Decode(string(text), &config); err != nil {
		return err
	}
	for name, grant := range config.Skills {
		module := path.Base(strings.ReplaceAll(grant.Source, `\`, "/"))
		target := filepath.Join(r.dirs.Modules(name), module)
		info, err := os.Stat(filepath.Join(home.Under(r.scratch).Modules(name), module))
		if err != nil || info.IsDir() || home.Resolve(filepath.Dir(r.configFile), grant.Source) == target {
			continue
		}
		source, _ := home.Inside(filepath.Dir(r.configFile), target)
		if err := document.Set(source, "skills", name, "source"); err != nil {
			return err
		}
	}
	return home.WriteFile(file, []byte(document.String()))
}
