// Package toolservers is "host tools": it adds MCP servers to skills.toml, and
// lets the owner try them.
package toolservers

import (
	"context"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/hostfns/mcpclient"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/tomledit"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
)

// Block is a new block of kind "mcp", in the order in which it is written.
type Block struct {
	Kind      string   `toml:"kind"`
	Command   []string `toml:"command"`
	Cwd       string   `toml:"cwd,omitempty"`
	Env       []string `toml:"env_allowlist,omitempty"`
	ReadTools []string `toml:"read_tools"`
	Timeout   string   `toml:"timeout,omitempty"`
}

// Add writes the block, unless the name is taken.
func (b Block) Add(config *tomledit.Document, name string) error {
	if config.Has("services", name) {
		return nameTaken(name)
	}
	b.Kind = "mcp"
	return config.SetTable(b, "services", name)
}

func nameTaken(name string) error {
	return abi.Errorf(abi.Usage, "there is already a service named %q", name).WithHint("choose another name, or edit [services.%s] in skills.toml", name)
}

// Open returns the mcp service with that name.
func Open(app *shell.App, name string) (*mcpclient.Service, error) {
	host, err := app.Host()
	if err != nil {
		return nil, err
	}
	if configured := host.Config().Services[name]; configured == nil || configured.Kind != "mcp" {
		return nil, abi.Errorf(abi.Usage, "there is no tool server named %q", name).WithHint(`"host tools list" shows them`)
	}
	service, err := host.Gateway.Service(name)
	if err != nil {
		return nil, err
	}
	return service.(*mcpclient.Service), nil
}

// Command returns "host tools".
func Command(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{Use: "tools", Short: "Add and try MCP servers that skills draw on"}
	cmd.AddCommand(addCommand(app), listCommand(app), testCommand(app), callCommand(app))
	return cmd
}

func addCommand(app *shell.App) *cobra.Command {
	var block Block
	cmd := &cobra.Command{
		Use: "add-mcp NAME --tool TOOL -- PROGRAM [ARG...]", Short: "Add a server that speaks MCP over stdio", Args: cobra.MinimumNArgs(2),
		Example: "  host tools add-mcp wiki --tool wiki_search -- my-wiki-server --stdio",
		RunE: func(_ *cobra.Command, args []string) error {
			block.Command = args[1:]
			return add(app, args[0], block)
		},
	}
	cmd.Flags().StringSliceVar(&block.ReadTools, "tool", nil, "a `tool` that only reads; all others stay refused")
	cmd.Flags().StringSliceVar(&block.Env, "env", nil, "an environment `variable` to pass on")
	cmd.Flags().StringVar(&block.Cwd, "cwd", "", "the `folder` to run in; an empty one by default")
	cmd.Flags().StringVar(&block.Timeout, "timeout", "", "how long a call may take, as in 30s")
	return cmd
}

func add(app *shell.App, name string, block Block) error {
	host, err := app.Host()
	if err != nil {
		return err
	}
	if host.Config().Services[name] != nil {
		return nameTaken(name)
	}
	// In skills.toml a relative path starts at that file, and here at the shell's folder.
	if block.Cwd != "" {
		block.Cwd = home.Resolve(app.Caller().Dir, block.Cwd)
	}
	if program := block.Command[0]; program != filepath.Base(program) {
		block.Command[0] = home.Resolve(app.Caller().Dir, program)
	}
	block.ReadTools = strings.Fields(strings.Join(block.ReadTools, " "))
	if err := host.EditConfig(func(config *tomledit.Document) error { return block.Add(config, name) }); err != nil {
		return err
	}
	app.Printf("Added %s to %s.", name, host.ConfigFile())
	if len(block.ReadTools) == 0 {
		app.Notef(`No tool is allowed yet. "host tools list %s" shows them; put those that only read in read_tools.`, name)
	}
	return nil
}

type listedServer struct {
	Name      string   `json:"name"`
	Command   []string `json:"command"`
	ReadTools []string `json:"readTools,omitempty"`
	SendTools []string `json:"sendTools,omitempty"`
}

func listCommand(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{Use: "list [NAME]", Short: "List the servers, or start one and list its tools", Args: cobra.MaximumNArgs(1)}
	asJSON := shell.JSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 {
			return listTools(cmd.Context(), app, args[0], *asJSON)
		}
		return listServers(app, *asJSON)
	}
	return cmd
}

func listServers(app *shell.App, asJSON bool) error {
	host, err := app.Host()
	if err != nil {
		return err
	}
	services := host.Config().Services
	listed, table := []listedServer{}, sdk.Table{{"SERVER", "COMMAND", "READ TOOLS", "SEND TOOLS"}}
	for _, name := range slices.Sorted(maps.Keys(services)) {
		if s, ok := services[name].Settings.(*kinds.MCP); ok {
			listed = append(listed, listedServer{name, s.Command, s.ReadTools, s.SendTools})
			table.Add(name, strings.Join(s.Command, " "), strings.Join(s.ReadTools, ", "), strings.Join(s.SendTools, ", "))
		}
	}
	switch {
	case asJSON:
		return app.PrintJSON(listed)
	case len(listed) == 0:
		app.Printf(`There are no tool servers. "host tools add-mcp" adds one.`)
	default:
		app.Printf("%s", table)
	}
	return nil
}

func listTools(ctx context.Context, app *shell.App, name string, asJSON bool) error {
	server, err := Open(app, name)
	if err != nil {
		return err
	}
	tools, err := server.Tools(ctx)
	if err != nil {
		return err
	}
	if asJSON {
		return app.PrintJSON(tools)
	}
	table := sdk.Table{{"TOOL", "ALLOWED AS", "DESCRIPTION"}}
	for _, tool := range tools {
		table.Add(tool.Name, string(tool.Effect), tool.Description)
	}
	app.Printf("%s", table)
	return nil
}

func testCommand(app *shell.App) *cobra.Command {
	return &cobra.Command{
		Use: "test NAME", Short: "Start a server, and check that it has each allowed tool", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			server, err := Open(app, args[0])
			if err != nil {
				return err
			}
			finding, err := server.Check(cmd.Context())
			app.Printf("%s", finding)
			return err
		},
	}
}

func callCommand(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{Use: "call NAME TOOL [JSON]", Short: "Call one of a server's read_tools", Args: cobra.RangeArgs(2, 3)}
	asJSON := shell.JSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		server, err := Open(app, args[0])
		if err != nil {
			return err
		}
		arguments := json.RawMessage(append(args, "{}")[2])
		if err := json.Unmarshal(arguments, new(map[string]json.RawMessage)); err != nil {
			return abi.Errorf(abi.Usage, "the arguments are not a JSON object: %v", err).WithHint(`write them like '{"query": "retry policy"}'`)
		}
		result, err := server.Call(cmd.Context(), args[1], arguments)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return app.PrintJSON(result)
		case result.Text == "":
			return app.PrintJSON(result.Structured)
		}
		app.Printf("%s", result.Text)
		return nil
	}
	return cmd
}
