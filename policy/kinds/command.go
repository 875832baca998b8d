package kinds

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Program is what the blocks of a command and of an MCP server share.
type Program struct {
	// Command is the program and its arguments. No shell reads it.
	Command []string `toml:"command"`
	// EnvAllowlist names variables to pass on beside the basic ones, such as PATH.
	EnvAllowlist []string `toml:"env_allowlist"`
	// Env sets variables from secrets, for a daemon that no shell started.
	Env map[string]Secret `toml:"env"`
	// Timeout is the kind's default if zero.
	Timeout Duration `toml:"timeout"`
}

func (p *Program) validate() error {
	if len(p.Command) > 0 && strings.TrimSpace(p.Command[0]) == "" {
		return errors.New("command starts with an empty word; the first word names the program")
	}
	for _, name := range p.EnvAllowlist {
		if name == "" || strings.ContainsAny(name, "=*$ ") {
			return fmt.Errorf(`env_allowlist takes exact names such as "HTTPS_PROXY", not %q`, name)
		}
	}
	return nil
}

// Command is a program with fixed arguments, such as a drafting agent.
type Command struct {
	Program
	// Preset supplies the arguments for a known agent. Command then only says where its program is.
	Preset string `toml:"preset"`
	Model  string `toml:"model"`
	// LocalOnly is the owner's word that the program keeps its input on this machine.
	LocalOnly bool `toml:"local_only"`
	// AllowNetwork permits a program that is not LocalOnly.
	AllowNetwork bool `toml:"allow_network_for_agents"`
}

// Presets names the agents whose arguments the host knows.
func Presets() []string { return []string{"claude", "codex", "gemini", "llm", "ollama"} }

// SetUp reports whether the block names a program. The built-in one does not.
func (s *Command) SetUp() bool { return len(s.Command) > 0 || s.Preset != "" }

// Validate requires the owner to say whether text may leave the machine.
func (s *Command) Validate() error {
	switch {
	case !s.SetUp() && (s.LocalOnly || s.AllowNetwork || s.Model != ""):
		return errors.New(`command is missing; name the program, as in command = ["my-agent"], or a preset, as in preset = "ollama"`)
	case !s.SetUp():
		return nil
	case s.Preset != "" && !slices.Contains(Presets(), s.Preset):
		return fmt.Errorf("preset %q is unknown; choose one of %s", s.Preset, strings.Join(Presets(), ", "))
	case s.Model == "" && (s.Preset == "ollama" || s.Preset == "llm"):
		return fmt.Errorf(`model is missing; the preset %s needs one, as in model = "llama3.2"`, s.Preset)
	case s.Model != "" && s.Preset == "":
		return errors.New("model works only with a preset; put it among the arguments in command")
	case !s.LocalOnly && !s.AllowNetwork:
		return errors.New("local_only must be true while allow_network_for_agents is false; " +
			"set local_only = true if the program keeps its input on this machine, or allow_network_for_agents = true if it may send it elsewhere")
	default:
		return s.validate()
	}
}
