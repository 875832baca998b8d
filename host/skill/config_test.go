package skill

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTheDefaultsDoNotSlipInWhileAnEditorSaves(t *testing.T) {
	file := &configFile{path: filepath.Join(t.TempDir(), "skills.toml")}
	write := func(text string) error { return os.WriteFile(file.path, []byte(text), 0o600) }
	for i, step := range []func() error{
		func() error { return write("[skills.signal-cli]\nenabled = false\n") },
		func() error { return os.Rename(file.path, file.path+"~") },
		func() error { return write("") },
	} {
		if err := step(); err != nil {
			t.Fatal(err)
		}
		if config, problem := file.current(); config.Skills["signal-cli"] != nil || (problem != nil) != (i > 0) {
			t.Fatalf("after step %d the skill is %+v, and the problem is %v", i, config.Skills["signal-cli"], problem)
		}
	}
}
