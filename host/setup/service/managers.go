package service

import (
	"encoding/xml"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
)

// mark is in every file that the host writes, so that it replaces and removes no other.
const mark = `Written by "host service install", which replaces it.`

// job is how the daemon is to be run.
type job struct {
	command []string
	// env holds NAME=VALUE.
	env []string
	log string
}

// manager is a system's keeper of user services: its file, and the commands for each step.
type manager struct {
	path, text string
	// unload may fail, since the service need not be loaded.
	load, unload, start, stop, removed [][]string
	// journal shows the log. Without one, the daemon writes to job.log.
	journal []string
}

func systemd(j job, configDir string) manager {
	const unit = "skillhost.service"
	control := func(args ...string) []string { return append([]string{"systemctl", "--user"}, args...) }
	// Both lines expand %, and only ExecStart expands $, in all but its first word.
	quote := func(word string) string { return strings.ReplaceAll(strconv.Quote(word), "%", "%%") }
	words := []string{quote(j.command[0])}
	for _, word := range j.command[1:] {
		words = append(words, strings.ReplaceAll(quote(word), "$", "$$"))
	}
	var env strings.Builder
	for _, variable := range j.env {
		env.WriteString("Environment=" + quote(variable) + "\n")
	}
	return manager{
		path: filepath.Join(configDir, "systemd", "user", unit),
		text: fmt.Sprintf(`# %s
# Put your own settings in a drop-in: systemctl --user edit skillhost
[Unit]
Description=skillhost
After=signal-cli-daemon.service

[Service]
ExecStart=%s
%sRestart=on-failure
RestartSec=5
# The daemon finishes a delivery under way, and ends its own workers.
KillMode=mixed
TimeoutStopSec=150
UMask=0077

[Install]
WantedBy=default.target
`, mark, strings.Join(words, " "), &env),
		load:    [][]string{control("daemon-reload"), control("enable", "--now", unit)},
		unload:  [][]string{control("disable", "--now", unit)},
		removed: [][]string{control("daemon-reload")},
		start:   [][]string{control("start", unit)},
		stop:    [][]string{control("stop", unit)},
		journal: []string{"journalctl", "--user", "--unit", unit, "--no-pager"},
	}
}

func launchd(j job, user string, uid int) manager {
	const label = "com.github.skillhost"
	domain := "gui/" + strconv.Itoa(uid)
	path := filepath.Join(user, "Library", "LaunchAgents", label+".plist")
	element := func(name, text string) string {
		var escaped strings.Builder
		_ = xml.EscapeText(&escaped, []byte(text)) // a Builder takes every write
		return fmt.Sprintf("<%s>%s</%[1]s>", name, &escaped)
	}
	var words, env strings.Builder
	for _, word := range j.command {
		words.WriteString("\n    " + element("string", word))
	}
	for _, variable := range j.env {
		name, value, _ := strings.Cut(variable, "=")
		env.WriteString("\n    " + element("key", name) + element("string", value))
	}
	return manager{
		path: path,
		text: fmt.Sprintf(`<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- %s -->
<plist version="1.0">
<dict>
  <key>Label</key><string>%s</string>
  <key>ProgramArguments</key>
  <array>%s
  </array>
  <key>EnvironmentVariables</key>
  <dict>%s
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ExitTimeOut</key><integer>150</integer>
  <key>Umask</key><integer>63</integer>
  <key>StandardOutPath</key>%s
  <key>StandardErrorPath</key>%[5]s
</dict>
</plist>
`, mark, label, &words, &env, element("string", j.log)),
		load:   [][]string{{"launchctl", "bootstrap", domain, path}},
		unload: [][]string{{"launchctl", "bootout", domain + "/" + label}},
		start:  [][]string{{"launchctl", "kickstart", domain + "/" + label}},
		// A clean stop exits with 0, so launchd leaves the daemon stopped.
		stop: [][]string{{"launchctl", "kill", "SIGTERM", domain + "/" + label}},
	}
}
