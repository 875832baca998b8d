package cdp

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
)

// notListening says why nothing answers on the port.
func (s *Service) notListening(ctx context.Context) error {
	address := s.endpoint()
	flag := "--remote-debugging-port=" + cmp.Or(address.Port(), "PORT")
	switch {
	case !kinds.IsLoopback(address.Hostname()):
		return abi.Errorf(abi.Unreachable, "nothing answers at %s", s.settings.URL).
			WithHint("start Signal Desktop there with %s, or correct url under [services.%s] in skills.toml", flag, s.env.Name)
	case Running(ctx, s.settings):
		return abi.Errorf(abi.Unreachable, "Signal Desktop is running, but without its debugging port at %s", s.settings.URL).
			WithHint(`quit it fully, from its tray or menu bar icon too, then run "host launch signal-desktop" or start it with %s; starting at login leaves the flag out`, flag)
	default:
		return abi.Errorf(abi.Unreachable, "Signal Desktop is not running: nothing answers at %s", s.settings.URL).
			WithHint(`run "host launch signal-desktop", or start it with %s`, flag)
	}
}

// Running reports whether one of the app's processes runs on this machine.
func Running(ctx context.Context, settings *kinds.CDP) bool {
	return slices.ContainsFunc(processNames(ctx), func(name string) bool { return slices.Contains(settings.Processes, name) })
}

// processNames gives none if the system will not say.
func processNames(ctx context.Context) []string {
	var names []string
	if runtime.GOOS == "linux" {
		links, _ := filepath.Glob("/proc/[0-9]*/exe")
		for _, link := range links {
			if program, err := os.Readlink(link); err == nil {
				names = append(names, filepath.Base(strings.TrimSuffix(program, " (deleted)")))
			}
		}
		return names
	}
	command := exec.CommandContext(ctx, "ps", "-axco", "comm=")
	if runtime.GOOS == "windows" {
		command = exec.CommandContext(ctx, "tasklist", "/fo", "csv", "/nh")
	}
	listing, _ := command.Output()
	for line := range strings.Lines(string(listing)) {
		name, _, _ := strings.Cut(line, ",")
		names = append(names, strings.Trim(name, "\" \r\n"))
	}
	return names
}
