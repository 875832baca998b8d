package repos

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	standin "github.com/skillhost/skillhost/internal/standin/slack"
	"github.com/skillhost/skillhost/internal/testhost"
)

const token = "gho_made_up_token"

var fakes = sync.OnceValues(func() (string, error) {
	dir := filepath.Join(testhost.Root(), ".cache", "test", "fakes")
	for _, name := range []string{"gh", "anchor"} {
		if output, err := exec.Command("go", "build", "-o", filepath.Join(dir, name), "./testdata/fake").CombinedOutput(); err != nil {
			return "", fmt.Errorf("%w: %s", err, output)
		}
	}
	return dir, nil
})

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newHost has the fake gh and anchor first on its PATH.
func newHost(t *testing.T, config string) *testhost.Host {
	t.Parallel()
	dir, err := fakes()
	must(t, err)
	h := testhost.New(t, config)
	h.Env = []string{"PATH=" + dir + string(os.PathListSeparator) + os.Getenv("PATH"), "OTHER=private"}
	return h
}

func gitInit(t *testing.T, h *testhost.Host, folder, origin string) {
	path := filepath.Join(h.User, folder)
	must(t, exec.Command("git", "init", "-q", path).Run())
	must(t, exec.Command("git", "-C", path, "remote", "add", "origin", origin).Run())
}

func calls(h *testhost.Host, program string) []string {
	log, _ := os.ReadFile(filepath.Join(h.User, "calls.log"))
	return slices.DeleteFunc(strings.Split(string(log), "\n"), func(line string) bool { return !strings.HasPrefix(line, program) })
}

func wantRepos(t *testing.T, result testhost.Result, want ...string) {
	t.Helper()
	var got []string
	for _, repo := range result.JSON[[]Repo]() {
		got = append(got, strings.Join(append([]string{repo.ID, repo.GitHub}, repo.Channels...), " "))
	}
	if !slices.Equal(got, want) {
		t.Errorf("repositories %q, want %q", got, want)
	}
}

func TestDiscover(t *testing.T) {
	h := newHost(t, "")
	gitInit(t, h, "code/a/b/Deep One", "https://name:password@github.com/acme/deep.js.git")
	gitInit(t, h, "code/a/b/c/too-deep", "x")
	gitInit(t, h, "code/node_modules/dependency", "x")
	gitInit(t, h, "code/top", "git@gitlab.example:acme/top.git")
	gitInit(t, h, "code/top/vendored", "x")
	wantRepos(t, h.Run("repos", "discover", "~/code", "--json"), "deep-one acme/deep.js", "top ")
	wantRepos(t, h.Run("repos", "discover", "code", "--depth=1", "--json"), "top ")
	h.Run("repos", "discover", "missing").Expect(2, "cannot read the folder")
}

func TestAddAndMapKeepTheOwnersComments(t *testing.T) {
	server, err := standin.Start(standin.Options{})
	must(t, err)
	t.Cleanup(server.Close)
	h := newHost(t, fmt.Sprintf("# mine\n[services.slack] # work\nurl = %q\nowner = \"UOWNER\"\nbot_token = \"env:BOT\"\n", server.URL()))
	h.Env = append(h.Env, "BOT="+standin.BotToken)
	gitInit(t, h, "payments", "git@github.com:acme/payments.git")
	gitInit(t, h, "old/payments", "x")
	h.Run("repos", "add", "payments/").Expect(0, "Added payments")
	h.Run("repos", "add", "~/payments").Expect(0, "already there")
	h.Run("repos", "add", "old/payments").Expect(2, "--id")
	h.Run("repos", "add", "old").Expect(2, "not the top folder")
	h.Run("repos", "add", "old/payments", "--id=old", "--github=https://github.com/acme/old/", "--no-anchor").Expect(0)
	for _, channel := range []string{"c012payments ", "https://acme.slack.com/archives/C012PAYMENTS/p1700000000000100", "general", "https://acme.slack.com/archives/CBR2V3XEX",
		"https://app.slack.com/client/T0EXAMPLE/C012PAYMENTS"} {
		h.Run("repos", "map-channel", "Payments", channel).Expect(0)
	}
	h.Run("repos", "map-channel", "billing", "C012PAYMENTS").Expect(2, "no repository")
	wantRepos(t, h.Run("repos", "list", "--json"), "old acme/old", "payments acme/payments C012PAYMENTS C0GENERAL CBR2V3XEX")
	h.Run("inspect", Skill).Expect(0) // the skill accepts what was written
	if config, _ := os.ReadFile(h.Dirs().ConfigFile()); !strings.HasPrefix(string(config), "# mine\n[services.slack] # work\n") {
		t.Errorf("skills.toml is now\n%s", config)
	}
}

func TestOnlyTheIndexerGetsTheToken(t *testing.T) {
	h := newHost(t, "")
	for _, name := range []string{"broken", "payments"} {
		gitInit(t, h, name, "https://github.com/acme/"+name)
		h.Run("repos", "add", name).Expect(0)
	}
	printed := h.Run("index").Expect(1, "GitHub refused [secret]", "payments: indexed with [secret]").String() +
		h.Run("repos", "sync", "payments").Expect(0).String()
	h.Env = append(h.Env, "GH_TOKEN="+token)
	h.Run("anchor", "status", "payments").Expect(0, "anchor_index_status of payments")
	want := []string{
		"anchor index --no-code --repo acme/broken --limit 200 | in broken | token=" + token + " other=",
		"anchor index --no-code --repo acme/payments --limit 200 | in payments | token=" + token + " other=",
		"anchor sync --no-code --repo acme/payments --limit 200 | in payments | token=" + token + " other=",
		"anchor serve | in payments | token= other=",
	}
	if got := calls(h, "anchor"); !slices.Equal(got, want) {
		t.Errorf("anchor ran as\n%s", strings.Join(got, "\n"))
	}
	if files := h.FilesHolding(token); len(files) > 0 || strings.Contains(printed, token) {
		t.Errorf("the token is in %v, or in %s", files, printed)
	}
}

func TestGitHubSetup(t *testing.T) {
	h := newHost(t, "")
	gitInit(t, h, "code/payments", "ssh://git@github.com/Acme/Payments.git")
	if result := h.Run("github", "setup", "code").Expect(2, "--select", "acme/Web.App"); strings.Contains(result.Stderr, "\x1b") {
		t.Error("a description reached the terminal as an escape")
	}
	h.Run("github", "setup", "code", "--select=4").Expect(2, "not on the list")
	h.Run("github", "setup", "code", "--select=1,2", "--no-index").Expect(1, "Added payments", "add --yes")
	if ran := slices.Concat(calls(h, "gh repo clone"), calls(h, "anchor")); len(ran) > 0 {
		t.Errorf("unasked, it ran %v", ran)
	}
	h.Run("github", "setup", "code", "--select", "1-3, acme/extra", "--yes").Expect(0, "already there")
	wantRepos(t, h.Run("repos", "list", "--json"), "extra acme/extra", "other-payments other/payments", "payments Acme/Payments", "web-app acme/Web.App")
	if cloned, indexed := calls(h, "gh repo clone"), calls(h, "anchor index --no-code"); len(cloned) != 3 || len(indexed) != 4 {
		t.Errorf("cloned %v, indexed %v", cloned, indexed)
	}
}

func TestMissingProgramsAreNamed(t *testing.T) {
	h := newHost(t, "")
	gitInit(t, h, "payments", "x")
	h.Run("repos", "add", "payments").Expect(0)
	h.Env = []string{"PATH=" + t.TempDir()}
	h.Run("github", "setup").Expect(5, "install the GitHub CLI")
	h.Run("repos", "index").Expect(1, "cannot run anchor")
}

func TestToolServers(t *testing.T) {
	h := newHost(t, "")
	h.WriteFile("wiki/page.md", "")
	h.Run("tools", "list").Expect(0, "no tool servers")
	h.Run("tools", "add-mcp", "wiki", "--tool", "anchor_get_context", "--cwd", "wiki", "--", "anchor", "serve").Expect(0)
	for _, taken := range []string{"wiki", "slack", "outbox", "Not A Name"} {
		h.Run("tools", "add-mcp", taken, "--", "anchor", "serve").Expect(2)
	}
	h.Run("tools", "list").Expect(0, "anchor serve")
	h.Run("tools", "list", "wiki").Expect(0, "anchor_index_status", "never")
	h.Run("tools", "test", "wiki").Expect(0)
	h.Run("tools", "call", "wiki", "anchor_get_context", `{"task":"retries"}`).Expect(0, "anchor_get_context of wiki retries")
	h.Run("tools", "call", "wiki", "anchor_get_context", `task=retries`).Expect(2, "not a JSON object")
	h.Run("tools", "call", "wiki", "anchor_index_status").Expect(3)
	h.Run("tools", "call", "outbox", "open").Expect(2, "no tool server")

	h.Run("tools", "add-mcp", "bare", "--", "anchor", "serve").Expect(0, "No tool is allowed yet")
	h.Run("tools", "add-mcp", "typo", "--tool", "anchor_get_contxt", "--", "anchor", "serve").Expect(0)
	if result := h.Run("tools", "test", "typo"); result.Code == 0 || !strings.Contains(result.Stderr, "anchor_get_contxt") {
		t.Errorf("%s", result)
	}
}
