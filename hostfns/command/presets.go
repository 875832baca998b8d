package command

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/skillhost/skillhost/policy/kinds"
)

// answerSchema is the answer that a drafting agent owes.
const answerSchema = `{"type":"object","additionalProperties":false,"properties":{` +
	`"draft":{"type":"string"},"confidence":{"type":"number"},` +
	`"assumptions":{"type":"array","items":{"type":"string"}},` +
	`"sources":{"type":"array","items":{"type":"string"}},"needs_human_review":{"type":"boolean"}},` +
	`"required":["draft","confidence","assumptions","sources","needs_human_review"]}`

const denyAllTools = "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 999\n"

// preset runs a known agent program with its tools off.
type preset struct {
	args []string
	// variables carry the program's own sign-in and address.
	variables []string
	// file, if set, is what the arguments expect at the path they were given.
	file string
}

func presetFor(name, model, dir string) (p preset, path string) {
	path = filepath.Join(dir, "schema.json")
	var choice []string
	if model != "" {
		choice = []string{"--model", model}
	}
	switch name {
	case "claude":
		p.args = append([]string{"-p", "--tools", "", "--safe-mode", "--strict-mcp-config", "--no-session-persistence",
			"--output-format", "json", "--json-schema", answerSchema}, choice...)
		p.variables = []string{"USER", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CONFIG_DIR"}
	case "codex":
		p.args = []string{"exec", "--skip-git-repo-check", "--ephemeral", "--ignore-user-config", "--sandbox", "read-only",
			"--color", "never", "--output-schema", path, "-c", `web_search="disabled"`}
		for _, feature := range []string{"shell_tool", "unified_exec", "view_image", "multi_agent", "hooks", "apps", "plugins"} {
			p.args = append(p.args, "--disable", feature)
		}
		p.args = slices.Concat(p.args, choice, []string{"-"})
		p.variables, p.file = []string{"CODEX_API_KEY", "CODEX_HOME", "OPENAI_API_KEY"}, answerSchema
	case "gemini":
		path = filepath.Join(dir, "policy.toml")
		p.args = append([]string{"--skip-trust", "-e", "none", "-o", "json", "--policy", path,
			"-p", "Follow the rules in this JSON request. Answer with one JSON object shaped like its return_contract."}, choice...)
		p.variables, p.file = []string{"GEMINI_API_KEY", "GOOGLE_CLOUD_PROJECT"}, denyAllTools
	case "llm":
		p.args = []string{"-m", model, "--no-log", "--no-stream", "--schema", path}
		p.variables, p.file = []string{"LLM_USER_PATH"}, answerSchema
	case "ollama":
		p.args = []string{"run", model, "--format", "json", "--hidethinking", "--nowordwrap"}
		p.variables = []string{"OLLAMA_HOST"}
	}
	return p, path
}

// expand gives the whole command line. A preset's file goes into a folder of
// its own, which the caller removes, so that the working folder stays empty.
func expand(settings *kinds.Command) (spec kinds.Program, dir string, err error) {
	spec = settings.Program
	if settings.Preset == "" {
		return spec, "", nil
	}
	if dir, err = os.MkdirTemp("", "skillhost-preset-"); err != nil {
		return spec, "", err
	}
	if len(spec.Command) == 0 {
		spec.Command = []string{settings.Preset}
	}
	p, path := presetFor(settings.Preset, settings.Model, dir)
	spec.Command = slices.Concat(spec.Command, p.args)
	spec.EnvAllowlist = slices.Concat(spec.EnvAllowlist, p.variables)
	if p.file != "" {
		err = os.WriteFile(path, []byte(p.file), 0o600)
	}
	return spec, dir, err
}
