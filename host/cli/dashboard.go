package cli

import (
	"os/exec"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/host/control"
	"github.com/skillhost/skillhost/host/web/signin"
	"github.com/skillhost/skillhost/hostfns/presence"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/sdk/abi"
)

func setupCommand(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{Use: "setup", Short: `"setup open" is another name for "dashboard"`}
	cmd.AddCommand(dashboardCommand(app, "open"))
	return cmd
}

func dashboardCommand(app *shell.App, name string) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: "Open the dashboard in your browser, signed in", Args: cobra.NoArgs,
		Long: "Open the dashboard in your browser, and print a link for any other browser on this machine.\nThe link signs in once, within ten minutes.",
	}
	printOnly := cmd.Flags().Bool("print", false, "only print the link")
	cmd.RunE = func(*cobra.Command, []string) error {
		dirs, err := app.Home()
		if err != nil {
			return err
		}
		origin, err := dashboardOrigin(dirs)
		if err != nil {
			return err
		}
		link, err := signin.NewLink(dirs, origin)
		if err != nil {
			return err
		}
		if !*printOnly {
			if err := openBrowser(dirs, origin); err != nil {
				app.Notef("No browser was opened (%v). This link signs in once, within ten minutes:", err)
			} else {
				app.Notef("Opening your browser. If the dashboard does not appear, this link signs in once, within ten minutes:")
			}
		}
		app.Printf("%s", link.URL)
		return nil
	}
	return cmd
}

func dashboardOrigin(dirs home.Dirs) (string, error) {
	// Until a starting daemon answers, the report may be the last one's, with a port that is now another program's.
	answers, report := control.Answers(dirs), presence.Read(dirs)
	switch door := report.Doors["dashboard"]; {
	case report.Running && !answers:
		return "", abi.Errorf(abi.Unreachable, "the daemon does not answer yet").WithHint("run this again in a moment")
	case !report.Running:
		return "", abi.Errorf(abi.Unreachable, "the daemon serves the dashboard, and it is not running").WithHint(`run "host start", then this again`)
	case door.Problem != "":
		return "", abi.Errorf(abi.Failed, "the dashboard is not served: %s", door.Problem)
	case door.URL == "":
		return "", abi.Errorf(abi.Usage, "the dashboard is turned off").WithHint("set enabled = true under [dashboard] in skills.toml")
	default:
		return door.URL, nil
	}
}

// openBrowser hands over a file that leads to a link of its own, because
// other users of the machine can read a program's arguments.
func openBrowser(dirs home.Dirs, origin string) error {
	link, err := signin.NewLink(dirs, origin)
	if err != nil {
		return err
	}
	switch runtime.GOOS {
	case "darwin":
		return exec.Command("open", link.File).Start()
	case "windows":
		return exec.Command("rundll32", "url.dll,FileProtocolHandler", link.File).Start()
	default:
		return exec.Command("xdg-open", link.File).Start()
	}
}
