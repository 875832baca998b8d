// Package notify tells the owner's desktop that a send waits for approval. A
// notification can show on a locked screen, so it holds a count and nothing else.
package notify

import (
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"time"

	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
)

const (
	// gather makes one notification of a burst.
	gather   = 2 * time.Second
	patience = 20 * time.Second
	title    = "skillhost"
)

// Run notifies of newly parked intents until ctx ends. It sleeps while the outbox is still.
func Run(ctx context.Context, host *skill.Host) {
	var told map[string]bool
	complained := false
	for {
		changed := host.Gateway.Changed()
		if pending, err := host.Gateway.Pending(ctx, abi.StateParked); err == nil {
			var fresh int
			if told, fresh = unannounced(pending, told); fresh > 0 && host.Config().Dashboard.Notify {
				if err := show(ctx, fresh); err != nil && !complained {
					complained = true
					host.Log.Warn("no desktop notification was shown; notify = false under [dashboard] turns them off", "error", err)
				}
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-changed:
			time.Sleep(gather)
		}
	}
}

// unannounced returns the parked intents that no service shows by itself, and how many of them are new.
func unannounced(pending []*gate.Intent, told map[string]bool) (parked map[string]bool, fresh int) {
	parked = map[string]bool{}
	for _, intent := range pending {
		if intent.State == abi.StateParked && !intent.Announced {
			if parked[intent.ID] = true; !told[intent.ID] {
				fresh++
			}
		}
	}
	return parked, fresh
}

func show(ctx context.Context, count int) error {
	text := "A send waits for your approval."
	if count > 1 {
		text = fmt.Sprintf("%d new sends wait for your approval.", count)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	argv := command(text + " To see it all, run: host dashboard")
	return exec.CommandContext(ctx, argv[0], argv[1:]...).Run()
}

// command puts text into a script, so it takes only this package's own words.
func command(text string) []string {
	switch runtime.GOOS {
	case "darwin":
		return []string{"osascript", "-e", fmt.Sprintf("display notification %q with title %q", text, title)}
	case "windows":
		return []string{"powershell", "-NoProfile", "-NonInteractive", "-WindowStyle", "Hidden", "-Command", fmt.Sprintf(
			"Add-Type -AssemblyName System.Windows.Forms, System.Drawing; $n = New-Object Windows.Forms.NotifyIcon; "+
				"$n.Icon = [Drawing.SystemIcons]::Information; $n.Visible = $true; "+
				"$n.ShowBalloonTip(8000, '%s', '%s', 'Info'); Start-Sleep 8; $n.Dispose()", title, text)}
	default:
		return []string{"notify-send", "--app-name=" + title, title, text}
	}
}
