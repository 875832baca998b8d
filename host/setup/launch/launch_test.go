package launch

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/internal/home"
)

func TestEachPackagingIsFound(t *testing.T) {
	for _, c := range []struct{ system, file, want string }{
		{"linux", "opt/Signal/signal-desktop", "/opt/Signal/signal-desktop"},
		{"linux", "snap/bin/signal-desktop", "/snap/bin/signal-desktop"},
		{"linux", "var/lib/flatpak/app/org.signal.Signal/current", "flatpak run org.signal.Signal"},
		{"linux", "me/.local/share/flatpak/app/org.signal.Signal/current", "flatpak run org.signal.Signal"},
		{"darwin", "Applications/Signal.app/Contents", "open -a /Applications/Signal.app --args"},
		{"windows", "local/Programs/signal-desktop/Signal.exe", "/local/Programs/signal-desktop/Signal.exe"},
		{"linux", "Applications/Signal.app/Contents", ""},
	} {
		root := t.TempDir()
		if err := home.WriteFile(filepath.Join(root, c.file), nil); err != nil {
			t.Fatal(err)
		}
		app, _ := first(places(c.system, root, filepath.Join(root, "me"), filepath.Join(root, "local"), ""))
		if got := strings.ReplaceAll(strings.Join(app.Command, " "), root, ""); got != c.want {
			t.Errorf("%s with %s: %q, want %q", c.system, c.file, got, c.want)
		}
	}
}

func TestThePortIsOnlyOnLoopback(t *testing.T) {
	for address, allowed := range map[string]bool{
		"http://127.0.0.1:9300": true, "http://localhost:9300": true, "http://0.0.0.0:9300": false, "http://desk.example:9300": false, "http://127.0.0.1": false,
	} {
		if _, err := debugFlags(address); (err == nil) != allowed {
			t.Errorf("%s: %v", address, err)
		}
	}
}
