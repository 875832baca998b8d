package signaldesk

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/skillhost/skillhost/host/setup/repos"
	"github.com/skillhost/skillhost/host/setup/toolservers"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/program"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
)

// path makes a relative path absolute, since the host's start at its own config.
func (t *translation) path(typed string) string {
	if typed == "" || strings.HasPrefix(typed, "~") {
		return typed
	}
	return home.Resolve(t.dir, typed)
}

// command anchors the words that name files beside SignalDesk, since a program here starts in an empty folder.
func (t *translation) command(words []string) []string {
	words = slices.Clone(words)
	for n, word := range words {
		if info, err := os.Stat(t.path(word)); err == nil && info.Mode().IsRegular() && (n > 0 || strings.ContainsAny(word, `/\`)) {
			words[n] = t.path(word)
		}
	}
	return words
}

func serviceName(id string) string { return strings.ReplaceAll(strings.ToLower(id), ".", "-") }

func seconds(count int) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("%ds", count)
}

// extraVariables leaves out those that every program gets.
func extraVariables(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(program.BasicVariables(), name) })
}

func (t *translation) agent(old *config) error {
	t.drop("agents", old.Agents.Rest)
	found := false
	for _, a := range old.Agents.Available {
		t.drop("agents.available."+a.ID, a.Rest)
		if a.ID != old.Agents.Default {
			t.Leave("the agent %s: only the default one drafted", a.ID)
			continue
		}
		found = true
		command := t.command(a.Command)
		// Half of each block would make a program that nobody chose.
		if own, ok := t.Host.Config().SettingsOf[*kinds.Command]("agent"); ok && own.SetUp() && !slices.Equal(own.Command, command) {
			t.Leave("the agent %s: skills.toml has one of its own, which stays", a.ID)
			continue
		}
		err := t.list.AddTable(struct {
			Command      []string `toml:"command"`
			LocalOnly    bool     `toml:"local_only,omitempty"`
			AllowNetwork bool     `toml:"allow_network_for_agents,omitempty"`
			Timeout      string   `toml:"timeout,omitempty"`
		}{command, a.LocalOnly, old.Security.AllowNetwork, seconds(a.Timeout)}, "services", "agent")
		if err != nil {
			return err
		}
	}
	if !found {
		t.Leave("agents.default: there is no agent with the id %q", old.Agents.Default)
	}
	return nil
}

// addServer steps aside if the name is a service of another kind, such as docs, or another program.
func (t *translation) addServer(id string, block toolservers.Block) (name string, err error) {
	name, block.Kind = serviceName(id), "mcp"
	own, isServer := t.Host.Config().SettingsOf[*kinds.MCP](name)
	builtIn := slices.Contains([]string{abi.HostService, abi.StoreService, "slack", "signal-cli", "signal-desktop"}, name)
	if builtIn || t.Host.Config().Services[name] != nil && (!isServer || !slices.Equal(own.Command, block.Command)) {
		name += "-mcp"
	}
	return name, t.list.AddTable(block, "services", name)
}

func (t *translation) toolServers(old *config) error {
	t.drop("mcp", old.MCP.Rest)
	for _, server := range old.MCP.Servers {
		t.drop("mcp.servers."+server.ID, server.Rest)
		if !on(old.MCP.Enabled) || !on(server.Enabled) {
			t.Leave("the MCP server %s: it was turned off", server.ID)
			continue
		}
		name, err := t.addServer(server.ID, toolservers.Block{
			Command: server.Command, Cwd: t.path(cmp.Or(server.Cwd, ".")), Env: extraVariables(server.EnvAllowlist),
			Timeout: seconds(server.Timeout), ReadTools: append([]string{}, server.AllowedTools...),
		})
		if err != nil {
			return err
		}
		if len(server.AllowedTools) == 0 {
			t.Leave("the tools of the MCP server %s: an empty list meant all, and here means none; name them in read_tools under [services.%s]", server.ID, name)
		}
	}
	return nil
}

func (t *translation) docs(old *config) error {
	for _, folder := range old.LocalDocs {
		t.drop("local_docs."+folder.ID, folder.Rest)
		folder.Path = t.path(folder.Path)
		if err := t.list.AddTable(folder, "services", "docs", "folders", folder.ID); err != nil {
			return err
		}
	}
	return nil
}

func (t *translation) repositories(old *config) (err error) {
	for _, repo := range old.Repositories {
		t.drop("repositories."+repo.ID, repo.Rest)
		t.drop("repositories."+repo.ID+".anchor", repo.Anchor.Rest)
		anchor, server := repo.Anchor, ""
		if on(anchor.Enabled) {
			block := repos.AnchorServer(t.path(repo.Path))
			if len(anchor.Command) > 0 {
				block.Command = anchor.Command
			}
			// Indexing gets the GitHub token by itself, and serving needs none.
			block.Env = slices.DeleteFunc(extraVariables(anchor.EnvAllowlist), func(name string) bool { return name == "GH_TOKEN" || name == "GITHUB_TOKEN" })
			server, err = t.addServer("anchor-"+repo.ID, block)
		}
		err = cmp.Or(err, t.list.AddTable(struct {
			Path        string   `toml:"path"`
			GitHub      string   `toml:"github_repo,omitempty"`
			Channels    []string `toml:"channels,omitempty"`
			Anchor      string   `toml:"anchor,omitempty"`
			Limit       int      `toml:"index_limit,omitzero"`
			All         bool     `toml:"index_all,omitempty"`
			Concurrency int      `toml:"index_concurrency,omitzero"`
			Sync        bool     `toml:"sync_on_index,omitempty"`
		}{
			t.path(repo.Path), repo.GitHub, repo.Channels, server, anchor.IndexLimit, anchor.IndexAll, anchor.IndexConcurrency, anchor.SyncOnIndex,
		}, skillKey("repositories", repo.ID)...))
		if err != nil {
			return err
		}
	}
	return nil
}
