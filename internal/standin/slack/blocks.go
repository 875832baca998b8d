package slack

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

const (
	blocksPerMessage = 50
	blocksPerModal   = 100
)

type textObject struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Verbatim bool   `json:"verbatim"`
}

// UnmarshalJSON also takes a bare string: a context block's element is a
// text object itself, where a button has one under "text".
func (t *textObject) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &t.Text) == nil {
		return nil
	}
	type fields textObject
	return json.Unmarshal(data, (*fields)(t))
}

type element struct {
	Type         string      `json:"type"`
	Text         *textObject `json:"text"`
	Verbatim     bool        `json:"verbatim"`
	ActionID     string      `json:"action_id"`
	Value        string      `json:"value"`
	InitialValue string      `json:"initial_value"`
	MaxLength    int         `json:"max_length"`
	Confirm      *struct {
		Title *textObject `json:"title"`
		Text  *textObject `json:"text"`
	} `json:"confirm"`
}

type block struct {
	Type     string       `json:"type"`
	BlockID  string       `json:"block_id"`
	Text     *textObject  `json:"text"`
	Label    *textObject  `json:"label"`
	Fields   []textObject `json:"fields"`
	Elements []element    `json:"elements"`
	Element  *element     `json:"element"`
	ImageURL string       `json:"image_url"`
}

func (b block) texts() []textObject {
	var all []textObject
	if b.Text != nil {
		all = append(all, *b.Text)
	}
	for _, e := range b.Elements {
		if b.Type == "context" && e.Text != nil {
			all = append(all, textObject{Type: e.Type, Text: e.Text.Text, Verbatim: e.Verbatim})
		}
	}
	return append(all, b.Fields...)
}

func parseBlocks(raw []byte, limit int) ([]block, error) {
	if len(raw) == 0 {
		return nil, nil
	}
	var blocks []block
	if err := json.Unmarshal(raw, &blocks); err != nil {
		return nil, err
	}
	problems := []error{atMost("blocks", len(blocks), limit)}
	ids := map[string]bool{}
	for _, b := range blocks {
		if b.BlockID != "" && ids[b.BlockID] {
			problems = append(problems, errors.New("block_id is not unique"))
		}
		ids[b.BlockID] = true
		problems = append(problems, fits("block_id", b.BlockID, 255), b.check())
	}
	return blocks, errors.Join(problems...)
}

func (b block) check() error {
	var problems []error
	switch b.Type {
	case "divider", "image":
	case "header":
		problems = append(problems, plainText("header", b.Text, 150))
	case "section":
		if b.Text != nil || len(b.Fields) == 0 {
			problems = append(problems, anyText("section", b.Text, 3000))
		}
		problems = append(problems, atMost("fields", len(b.Fields), 10))
		for _, field := range b.Fields {
			problems = append(problems, anyText("field", &field, 2000))
		}
	case "context":
		problems = append(problems, atMost("context elements", len(b.Elements), 10))
		for _, t := range b.texts() {
			problems = append(problems, anyText("context", &t, 3000))
		}
	case "actions":
		problems = append(problems, atMost("action elements", len(b.Elements), 25))
		for _, e := range b.Elements {
			problems = append(problems, e.checkButton())
		}
	case "input":
		if b.Element == nil {
			return errors.New("input has no element")
		}
		problems = append(problems, plainText("label", b.Label, 2000),
			fits("initial_value", b.Element.InitialValue, 3000), atMost("max_length", b.Element.MaxLength, 3000))
	default:
		return fmt.Errorf("unsupported block type %q", b.Type)
	}
	if (b.Type == "context" || b.Type == "actions") && len(b.Elements) == 0 {
		return fmt.Errorf("%s has no elements", b.Type)
	}
	return errors.Join(problems...)
}

func (e element) checkButton() error {
	err := errors.Join(plainText("button", e.Text, 75), fits("value", e.Value, 2000), fits("action_id", e.ActionID, 255))
	if e.Confirm != nil {
		err = errors.Join(err, plainText("confirm title", e.Confirm.Title, 100), anyText("confirm", e.Confirm.Text, 300))
	}
	return err
}

func anyText(what string, t *textObject, limit int) error {
	if t == nil || t.Text == "" || (t.Type != "plain_text" && t.Type != "mrkdwn") {
		return fmt.Errorf("%s needs a text object that is not empty", what)
	}
	return fits(what, t.Text, limit)
}

func plainText(what string, t *textObject, limit int) error {
	if t != nil && t.Type != "plain_text" {
		return fmt.Errorf("%s must be plain_text", what)
	}
	return anyText(what, t, limit)
}

func fits(what, text string, limit int) error {
	return atMost(what+" characters", utf8.RuneCountInString(text), limit)
}

func atMost(what string, count, limit int) error {
	if count > limit {
		return fmt.Errorf("%d %s; the limit is %d", count, what, limit)
	}
	return nil
}

// Shown returns the text that a person sees in m, a line for each text
// object, with &amp;, &lt; and &gt; decoded.
func (m Message) Shown() string {
	blocks, _ := parseBlocks(m.Blocks, blocksPerMessage)
	var lines []string
	for _, b := range blocks {
		for _, t := range b.texts() {
			lines = append(lines, t.Text)
		}
	}
	if len(blocks) == 0 {
		lines = []string{m.Text}
	}
	return strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">").Replace(strings.Join(lines, "\n"))
}

// Button is a button in a message.
type Button struct{ Label, BlockID, ActionID, Value string }

// Buttons returns m's buttons in order.
func (m Message) Buttons() []Button {
	blocks, _ := parseBlocks(m.Blocks, blocksPerMessage)
	var all []Button
	for _, b := range blocks {
		for _, e := range b.Elements {
			if e.Type == "button" {
				all = append(all, Button{e.Text.Text, b.BlockID, e.ActionID, e.Value})
			}
		}
	}
	return all
}

// Modal is a dialog that an app opened for a person.
type Modal struct {
	ID, Title, CallbackID, PrivateMetadata string
	Inputs                                 []Input
}

// Input is a text field of a Modal.
type Input struct{ BlockID, ActionID, Value string }

func parseModal(raw []byte) (Modal, error) {
	var view struct {
		Type            string          `json:"type"`
		Title           *textObject     `json:"title"`
		Submit          *textObject     `json:"submit"`
		CallbackID      string          `json:"callback_id"`
		PrivateMetadata string          `json:"private_metadata"`
		Blocks          json.RawMessage `json:"blocks"`
	}
	if err := json.Unmarshal(raw, &view); err != nil || view.Type != "modal" {
		return Modal{}, errors.New("view is not a modal")
	}
	blocks, err := parseBlocks(view.Blocks, blocksPerModal)
	err = errors.Join(err, plainText("title", view.Title, 24), fits("private_metadata", view.PrivateMetadata, 3000))
	if err != nil {
		return Modal{}, err
	}
	modal := Modal{Title: view.Title.Text, CallbackID: view.CallbackID, PrivateMetadata: view.PrivateMetadata}
	for _, b := range blocks {
		if b.Type == "input" {
			modal.Inputs = append(modal.Inputs, Input{b.BlockID, b.Element.ActionID, b.Element.InitialValue})
		}
	}
	if len(modal.Inputs) > 0 {
		err = plainText("submit", view.Submit, 24)
	}
	return modal, err
}
