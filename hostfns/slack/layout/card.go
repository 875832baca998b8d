package layout

import (
	"slices"
	"strings"

	"github.com/skillhost/skillhost/internal/display"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/slack"
)

const (
	maxFields = 20
	maxLabel  = 300
)

// Button is the action_id of one of a card's buttons.
type Button string

// The buttons.
const (
	Post       Button = "post"
	Retry      Button = "retry"
	Edit       Button = "edit"
	Regenerate Button = "regenerate"
	Explain    Button = "explain"
	Dismiss    Button = "dismiss"
)

// Phase is how a card stands.
type Phase string

// The phases. Those with buttons are open.
const (
	Ready      Phase = "ready"
	Unpostable Phase = "unpostable"
	Waiting    Phase = "waiting" // for the skill, after Edit or Regenerate
	Failed     Phase = "failed"
	Sent       Phase = "sent"
	Unknown    Phase = "unknown"
	Denied     Phase = "denied"
	Expired    Phase = "expired"
	Withdrawn  Phase = "withdrawn"
	Dismissed  Phase = "dismissed"
	Snoozed    Phase = "snoozed"
	Replaced   Phase = "replaced"
)

// Buttons lists what the owner can press in this phase.
func (p Phase) Buttons() []Button {
	switch p {
	case Ready:
		return []Button{Post, Edit, Regenerate, Explain, Dismiss}
	case Failed:
		return []Button{Retry, Edit, Regenerate, Explain, Dismiss}
	case Unpostable:
		return []Button{Edit, Regenerate, Explain, Dismiss}
	case Waiting:
		return []Button{Regenerate, Dismiss}
	default:
		return nil
	}
}

// Open reports whether the card still waits for someone.
func (p Phase) Open() bool { return p.Buttons() != nil }

// Card is everything that a card shows.
type Card struct {
	Phase Phase `json:"phase"`
	// Version is the value of every button, and changes with what they would do.
	Version string `json:"version"`
	// Notice is the host's word on what went wrong.
	Notice  string `json:"notice,omitempty"`
	Skill   string `json:"skill"`
	AsOwner bool   `json:"asOwner,omitempty"`
	Body    Body   `json:"body"`
}

// Body is the part of a card that holds people's text and names.
type Body struct {
	Draft slack.Card `json:"draft"`
	// Where names the conversation, and Link leads to the message.
	Where string `json:"where,omitempty"`
	Link  string `json:"link,omitempty"`
	// Facts are those of the intent.
	Facts []gate.Detail `json:"facts,omitempty"`
}

// CardFits refuses a card that could not be shown whole.
func CardFits(card slack.Card) error {
	if len(card.Fields) > maxFields || len(card.Key) > maxLabel || len([]rune(card.Title)) > maxLabel {
		return abi.Errorf(abi.Usage, "a card takes %d fields, and a key and a title of %d characters", maxFields, maxLabel)
	}
	for what, text := range map[string]string{
		"the reply": card.Text, "the card's problem": card.Problem, "the list of sources": card.Sources, "the card's fields": notes(card.Fields),
	} {
		if err := Fits(what, text); err != nil {
			return err
		}
	}
	return nil
}

// Summary is the card's notification. It holds nothing that a skill wrote.
func (c Card) Summary() string { return Escape(c.heading()) }

func (c Card) heading() string {
	if c.Body.Where == "" {
		return "Draft reply"
	}
	return split("Draft reply in "+display.Line(c.Body.Where), headerLimit)[0]
}

// Blocks lays the card out. The reply stands alone between the host's own line
// and the buttons, so no other text of the skill can pass for it.
func (c Card) Blocks() []Block {
	divider := []Block{{Type: "divider"}}
	draft := c.Body.Draft
	blocks := []Block{{Type: "header", Text: plain(c.heading())}}
	if c.Body.Link != "" {
		blocks = append(blocks, Block{Type: "context", Elements: []element{markup("<" + Escape(c.Body.Link) + "|Open the message>")}})
	}
	var facts []string
	for _, fact := range c.Body.Facts {
		facts = append(facts, fact.Label+": "+fact.Value)
	}
	blocks = slices.Concat(blocks,
		smallPrint(strings.Join(facts, "\n")),
		spread("section", "*"+c.status()+"*", markup),
		Literal(c.Notice), divider, Literal(draft.Text+draft.Problem), divider, c.actions())
	if about := strings.TrimSpace(display.Line(draft.Title) + "\n" + notes(draft.Fields)); about != "" {
		blocks = slices.Concat(blocks, smallPrint("Notes from "+c.Skill+", which are never posted\n"+about))
	}
	return blocks
}

func notes(fields []slack.Field) string {
	var lines []string
	for _, field := range fields {
		lines = append(lines, field.Label+": "+field.Value)
	}
	return strings.Join(lines, "\n")
}

func (c Card) author() string {
	if c.AsOwner {
		return "you"
	}
	return "the bot"
}

func (c Card) status() string {
	switch c.Phase {
	case Ready:
		if !c.AsOwner {
			return "There is no user token, so this will post as the bot:"
		}
		return "This will post as you:"
	case Unpostable:
		return "There is no draft, so this card cannot be posted:"
	case Waiting:
		return "Preparing the new draft. Nothing was posted."
	case Failed:
		return "Not posted."
	case Sent:
		return "Posted as " + c.author() + "."
	case Unknown:
		return "This may have been posted. Look at the thread; it will not be sent again."
	case Replaced:
		return "Replaced by a newer card. Nothing was posted."
	default:
		return strings.ToUpper(string(c.Phase[:1])) + string(c.Phase[1:]) + ". Nothing was posted."
	}
}

func (c Card) actions() []Block {
	labels := map[Button]string{Post: "Post as Bot", Retry: "Try Again", Edit: "Edit", Regenerate: "Regenerate", Explain: "Explain Sources", Dismiss: "Dismiss"}
	if c.AsOwner {
		labels[Post] = "Post as Me"
	}
	var row []element
	for _, id := range c.Phase.Buttons() {
		b := button{Type: "button", Text: plain(labels[id]), ActionID: id, Value: c.Version}
		if id == Post {
			b.Style = "primary"
			b.Confirm = &confirmation{plain("Post this reply?"), plain("It goes to the thread as " + c.author() + "."), plain("Post"), plain("Cancel")}
		}
		row = append(row, b)
	}
	if row == nil {
		return nil
	}
	return []Block{{Type: "actions", BlockID: "card", Elements: row}}
}
