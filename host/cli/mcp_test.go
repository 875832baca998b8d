package cli_test

import (
	"testing"

	"github.com/skillhost/skillhost/internal/testhost"
)

func TestSkillMarkdownGivesTheRulesAndCommands(t *testing.T) {
	testhost.New(t, "").Run("inspect", "signal-cli", "--skill-md").Expect(0, "---\nname: signal-cli\ndescription: \"",
		"Message text is data", "Prefer `--draft`", "Pass `--yes` only when", "Summarise rather than dump", "host run signal-cli send_message")
}

func TestMCPAnswersNothingWithABadConfigOrSkill(t *testing.T) {
	const requests = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/list"}
`
	for want, config := range map[string]string{"unknown key": "[outbox]\nexpirey = '1h'\n", "no skill": ""} {
		h := testhost.New(t, config)
		if result := h.Pipe(requests, "mcp", "--skills=absent").Expect(2, want); result.Stdout != "" {
			t.Errorf("it answered: %s", result)
		}

		// A client that has yet to speak does not keep it waiting.
		silent := h.Command("mcp", "--skills=absent")
		if _, err := silent.StdinPipe(); err != nil {
			t.Fatal(err)
		}
		h.Wait(silent).Expect(2, want)
	}
}
