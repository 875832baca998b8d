package launch

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

const flatpakID = "org.signal.Signal"

// App is an installed Signal Desktop.
type App struct {
	Packaging string
	// Command starts it. Signal's own flags go after it.
	Command []string
	// marker exists if it is installed this way.
	marker string
}

// Find returns the first installation of Signal Desktop on this machine.
func Find() (App, bool) {
	user, _ := os.UserHomeDir() // without one, the system-wide places remain
	onPath, _ := exec.LookPath("signal-desktop")
	return first(places(runtime.GOOS, "/", user, os.Getenv("LOCALAPPDATA"), onPath))
}

func first(apps []App) (App, bool) {
	for _, app := range apps {
		if _, err := os.Stat(app.marker); err == nil {
			return app, true
		}
	}
	return App{}, false
}

// places lists where each packaging puts Signal.
func places(system, root, user, localAppData, onPath string) []App {
	program := func(packaging string, path ...string) App {
		return App{packaging, []string{filepath.Join(path...)}, filepath.Join(path...)}
	}
	bundle := func(parent string) App {
		path := filepath.Join(parent, "Applications", "Signal.app")
		return App{"macOS app", []string{"open", "-a", path, "--args"}, path}
	}
	flatpak := func(parent ...string) App {
		return App{"Flatpak", []string{"flatpak", "run", flatpakID}, filepath.Join(append(parent, "flatpak", "app", flatpakID)...)}
	}
	switch system {
	case "darwin":
		return []App{bundle(root), bundle(user)}
	case "windows":
		return []App{program("Windows app", localAppData, "Programs", "signal-desktop", "Signal.exe")}
	default:
		return []App{
			program("on the PATH", onPath), program("deb", root, "opt", "Signal", "signal-desktop"),
			flatpak(user, ".local", "share"), flatpak(root, "var", "lib"), program("Snap", root, "snap", "bin", "signal-desktop"),
		}
	}
}
