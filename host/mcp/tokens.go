package mcp

import (
	"os"
	"path/filepath"

	"github.com/skillhost/skillhost/host/mcp/token"
	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/oldenv"
)

// Tokens returns an installation's credentials, as the [mcp] block now describes them.
func Tokens(host *skill.Host) token.Store {
	config := host.Config().MCP
	store := token.Store{File: filepath.Join(host.Home.Config, "tokens.json"), Skills: config.Skills}
	if config.SecretFile != "" {
		store.SecretFile = home.Resolve(host.ConfigDir(), config.SecretFile)
		return store
	}
	store.SecretFile = filepath.Join(host.Home.Config, "secret")
	if os.Getenv(home.Variable) == "" { // a separate home shares nothing
		store.Inherit = home.Resolve("", oldenv.SecretFile)
	}
	return store
}
