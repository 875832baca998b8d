package scaffold_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/testhost"
)

// shell runs a line as an author would, with no network and no downloaded module.
func shell(t *testing.T, host *testhost.Host, dir, line string) (string, error) {
	t.Helper()
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	command := exec.Command("sh", "-c", line)
	command.Dir = dir
	command.Env = append(host.Command().Env, "PATH="+filepath.Dir(testhost.Binary(t))+string(os.PathListSeparator)+os.Getenv("PATH"),
		"GOPROXY=off", "GOTOOLCHAIN=local", "GOCACHE="+strings.TrimSpace(string(cache)))
	output, err := command.CombinedOutput()
	return string(output), err
}

func TestANewSkillHasTheWholeKit(t *testing.T) {
	host := testhost.New(t, "")
	host.Run("new", "code/Time/").Expect(0, "time.wasm")
	const list = "go list github.com/skillhost/skillhost/sdk/..."
	want, err := exec.Command("sh", "-c", list).Output()
	if err != nil {
		t.Fatal(err)
	}
	got, err := shell(t, host, filepath.Join(host.User, "code", "Time"), "go build . github.com/skillhost/skillhost/... && "+list)
	if err != nil || got != string(want) {
		t.Errorf("%v\n%s", err, got)
	}
}

func TestNewOverwritesNothing(t *testing.T) {
	host := testhost.New(t, "")
	mine := host.WriteFile("taken/main.go", "mine")
	host.WriteFile("file", "mine")
	host.Run("new", "taken").Expect(2, "not an empty folder")
	host.Run("new", "~/taken").Expect(2, "not an empty folder")
	host.Run("new", "file").Expect(2, "not an empty folder")
	host.Run("new", `my "skill"`).Expect(2, "cannot be a skill's name")
	host.Run("new", "signal-cli").Expect(2, "built-in")
	if text, _ := os.ReadFile(mine); string(text) != "mine" {
		t.Errorf("main.go now holds %q", text)
	}
}

// TestTheTutorial writes each Go block to the file that its first line names,
// and runs each "$ " line of a console block. The lines below one must be in its output.
func TestTheTutorial(t *testing.T) {
	signal := testhost.Signal(t, signalcli.Options{})
	host := testhost.New(t, testhost.SignalBlock(signal))
	page, err := os.ReadFile(filepath.Join(testhost.Root(), "docs", "tutorial.md"))
	if err != nil {
		t.Fatal(err)
	}
	dir := host.User
	for _, block := range regexp.MustCompile("(?s)```(\\w*)\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		switch language, body := block[1], block[2]; language {
		case "go":
			name, _, _ := strings.Cut(strings.TrimPrefix(body, "// "), "\n")
			if err := os.WriteFile(filepath.Join(dir, name), []byte(body), 0o600); err != nil {
				t.Fatal(err)
			}
		case "console":
			for _, step := range strings.Split("\n"+body, "\n$ ")[1:] {
				line, shown, _ := strings.Cut(step, "\n")
				if folder, ok := strings.CutPrefix(line, "cd "); ok {
					dir = filepath.Join(dir, folder)
				} else {
					follow(t, host, dir, line, shown)
				}
			}
		default:
			t.Fatalf("nothing follows a %q block", language)
		}
	}
	if got := signal.Deliveries(); len(got) != 1 || got[0].To.Name != "Alice" || got[0].Text != "Finished the report" {
		t.Errorf("delivered %+v", got)
	}
}

func follow(t *testing.T, host *testhost.Host, dir, line, shown string) {
	t.Helper()
	output, err := shell(t, host, dir, line)
	if shouldFail := strings.Contains(shown, "host: "); shouldFail != (err != nil) {
		t.Fatalf("$ %s\n%s%v", line, output, err)
	}
	for want := range strings.Lines(shown) {
		if !strings.Contains(output, strings.TrimSpace(want)) {
			t.Errorf("$ %s\n%slacks %q", line, output, want)
		}
	}
}
