package layout

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
)

const (
	// EditorID is the callback_id of the Edit dialog.
	EditorID = "edit_card"
	inputID  = "text"
	// An input takes 3,000 characters; this leaves room to type.
	inputPart = 2500
)

type textInput struct {
	Type         string `json:"type"`
	ActionID     string `json:"action_id"`
	Multiline    bool   `json:"multiline"`
	InitialValue string `json:"initial_value,omitempty"`
}

// EditorValues is a submitted view's state.values.
type EditorValues map[string]map[string]struct {
	Value string `json:"value"`
}

// Editor returns the "view" argument of a dialog for text. A long text gets several inputs.
func Editor(text, metadata string) string {
	parts := editorParts(text)
	var blocks []Block
	for i, part := range parts {
		label := "Reply"
		if len(parts) > 1 {
			label = fmt.Sprintf("Reply, part %d of %d", i+1, len(parts))
		}
		blocks = append(blocks, Block{Type: "input", BlockID: partID(i), Label: plain(label), Optional: i > 0,
			Element: &textInput{"plain_text_input", inputID, true, strings.TrimSpace(part)}})
	}
	view, _ := json.Marshal(struct {
		Type       string      `json:"type"`
		CallbackID string      `json:"callback_id"`
		Metadata   string      `json:"private_metadata"`
		Title      *textObject `json:"title"`
		Submit     *textObject `json:"submit"`
		Blocks     []Block     `json:"blocks"`
	}{"modal", EditorID, metadata, plain("Edit the draft"), plain("Save"), blocks})
	return string(view)
}

// Edited joins the inputs of Editor(original), with the white space that stood
// between them, which Slack may trim from an input.
func Edited(original string, values EditorValues) string {
	var text strings.Builder
	for i, part := range editorParts(original) {
		unindented := strings.TrimLeftFunc(part, unicode.IsSpace)
		text.WriteString(part[:len(part)-len(unindented)])
		text.WriteString(strings.TrimSpace(values[partID(i)][inputID].Value))
		text.WriteString(unindented[len(strings.TrimSpace(part)):])
	}
	return strings.TrimSpace(text.String())
}

func editorParts(text string) []string {
	if text == "" {
		return []string{""}
	}
	return split(text, inputPart)
}

func partID(i int) string { return fmt.Sprint("part", i) }

// Typed returns all that the inputs hold, whatever text they started from.
func Typed(values EditorValues) string {
	parts := make([]string, len(values))
	for i := range parts {
		parts[i] = values[partID(i)][inputID].Value
	}
	return strings.Join(parts, "\n")
}
