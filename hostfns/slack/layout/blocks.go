package layout

import (
	"encoding/json"
	"strings"

	"github.com/skillhost/skillhost/internal/display"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/slack"
)

const maxBlocks = 50

// Block is a Block Kit block. It has no field that holds a URL.
type Block struct {
	Type     string      `json:"type"`
	BlockID  string      `json:"block_id,omitempty"`
	Text     *textObject `json:"text,omitempty"`
	Label    *textObject `json:"label,omitempty"`
	Elements []element   `json:"elements,omitempty"`
	Element  *textInput  `json:"element,omitempty"`
	Optional bool        `json:"optional,omitempty"`
}

// element is a *textObject or a button.
type element interface{ isElement() }

type textObject struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Verbatim bool   `json:"verbatim,omitempty"`
}

type button struct {
	Type     string        `json:"type"`
	Text     *textObject   `json:"text"`
	ActionID Button        `json:"action_id"`
	Value    string        `json:"value"`
	Style    string        `json:"style,omitempty"`
	Confirm  *confirmation `json:"confirm,omitempty"`
}

type confirmation struct {
	Title   *textObject `json:"title"`
	Text    *textObject `json:"text"`
	Confirm *textObject `json:"confirm"`
	Deny    *textObject `json:"deny"`
}

func (*textObject) isElement() {}
func (button) isElement()      {}

func plain(text string) *textObject { return &textObject{Type: "plain_text", Text: Escape(text)} }

// markup is verbatim, or Slack would turn a bare "@channel" into a ping.
func markup(encoded string) *textObject {
	return &textObject{Type: "mrkdwn", Text: encoded, Verbatim: true}
}

func formatted(text string) *textObject { return markup(Encode(text)) }

// spread lays text over as many section or context blocks as it needs.
func spread(kind, text string, style func(string) *textObject) []Block {
	var blocks []Block
	for _, part := range split(text, sectionLimit) {
		switch {
		case strings.TrimSpace(part) == "":
		case kind == "context":
			blocks = append(blocks, Block{Type: kind, Elements: []element{style(part)}})
		default:
			blocks = append(blocks, Block{Type: kind, Text: style(part)})
		}
	}
	return blocks
}

// Literal shows text character by character, hidden ones too.
func Literal(text string) []Block { return spread("section", display.Text(text), plain) }

func smallPrint(text string) []Block { return spread("context", display.Text(text), plain) }

// FromSkill builds the blocks that a skill asked for.
func FromSkill(wanted []slack.Block) ([]Block, error) {
	var blocks []Block
	for _, b := range wanted {
		switch b.Type {
		case "divider":
			blocks = append(blocks, Block{Type: b.Type})
		case "section", "context":
			blocks = append(blocks, spread(b.Type, b.Text, formatted)...)
		case "header":
			if b.Text == "" || escapedWidth(b.Text) > headerLimit {
				return nil, abi.Errorf(abi.Usage, "a header needs 1 to %d characters", headerLimit)
			}
			blocks = append(blocks, Block{Type: b.Type, Text: plain(b.Text)})
		default:
			return nil, abi.Errorf(abi.Refused, "no setting allows a block of type %q; use header, section, context or divider", b.Type)
		}
	}
	if len(blocks) > maxBlocks {
		return nil, abi.Errorf(abi.Usage, "the message needs %d blocks, and Slack's limit is %d", len(blocks), maxBlocks)
	}
	return blocks, nil
}

// JSON encodes blocks for the "blocks" argument.
func JSON(blocks []Block) string {
	data, _ := json.Marshal(blocks) // strings and booleans always encode
	return string(data)
}
