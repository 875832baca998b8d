package demo_test

import (
	"bufio"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/internal/testhost"
)

func TestDemoToursAndStaysUp(t *testing.T) {
	owners := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("the demo called the owner's own signal-cli daemon")
	}))
	defer owners.Close()
	host := testhost.New(t, "this is not TOML, so the demo fails if it reads the owner's config")
	host.Env = []string{"SIGNAL_CLI_DAEMON_URL=" + owners.URL, "SKILLHOST_BROWSER=" + os.Getenv("SKILLHOST_BROWSER")}

	demo := host.Command("demo")
	demo.Stderr = t.Output()
	stdout, err := demo.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := demo.Start(); err != nil {
		t.Fatal(err)
	}
	var tour, scratch string
	for lines := bufio.NewScanner(stdout); !strings.Contains(tour, "Ctrl+C") && lines.Scan(); {
		tour += lines.Text() + "\n"
		if _, path, found := strings.Cut(lines.Text(), "SKILLHOST_HOME"); found {
			scratch = strings.Trim(path, " ='")
		}
	}
	for _, want := range []string{
		"Zoë Zimmer",
		"Thursday at 7 then",
		"Messages sent: 1. Read receipts sent: 0.",
		"Shall we walk the trail on Sunday?",
		"Alice's phone shows: Sunday suits me",
		"Replies in the thread so far: 0.",
		"Alex sees your reply: Yes, I will review it this afternoon.",
		"/signin?code=",
	} {
		if !strings.Contains(tour, want) {
			t.Errorf("the tour lacks %q", want)
		}
	}
	if scratch == "" {
		t.Fatalf("the demo did not say how to try it:\n%s", tour)
	}

	host.Env = []string{"SKILLHOST_HOME=" + scratch}
	if result := host.Run("run", "signal-desktop", "read", "Alice"); !strings.Contains(result.Stdout, "Did you find the hut?") {
		t.Errorf("want the tour's message from %s", result)
	}

	testhost.Eventually(t, "a reply waits for the dashboard", func() bool { return len(host.Pending()) == 1 })

	if runtime.GOOS == "windows" {
		return // one process cannot send another Ctrl+C
	}
	if err := demo.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := demo.Wait(); err != nil {
		t.Errorf("after Ctrl+C: %v", err)
	}
	if _, err := os.Stat(scratch); !os.IsNotExist(err) {
		t.Errorf("the scratch home is still there: %v", err)
	}
}

func TestTheScriptBuildsAndRunsTheDemo(t *testing.T) {
	script := exec.Command(filepath.Join(testhost.Root(), "scripts", "demo"), "--exit")
	testhost.New(t, "").Wait(script).Expect(0, "the chain is intact")
}

func TestDemoSaysWhenThereIsNoBrowser(t *testing.T) {
	host := testhost.New(t, "")
	host.Env = []string{"SKILLHOST_BROWSER=" + host.WriteFile("not-a-program", "")}
	host.Run("demo").Expect(1, "SKILLHOST_BROWSER")
}
