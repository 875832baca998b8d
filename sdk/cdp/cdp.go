// Package cdp is a skill's client for a chat app that the host drives over the
// Chrome DevTools Protocol, and the wire types of that service.
//
// A skill names what to read with selectors; the host's own script does every
// click, key and scroll. From its first request the skill has the page to
// itself. When the call ends, or after two seconds without a request, the host
// puts the view back as it found it.
package cdp

import (
	"encoding/json"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
)

// The operations, each with its request and reply.
const (
	OpTabs     = "tabs"     // nothing → []Tab
	OpEval     = "eval"     // script → its value
	OpExtract  = "extract"  // Extraction → records
	OpWait     = "wait"     // selector → nothing
	OpClick    = "click"    // selector → Opened, for a chat's row
	OpType     = "type"     // Typing → nothing
	OpScroll   = "scroll"   // Scrolling → nothing
	OpChats    = "chats"    // ChatQuery → ChatList
	OpOpen     = "open"     // Opening → Opened
	OpMessages = "messages" // MessageQuery → Timeline
	OpDraft    = "draft"    // Message → Sent
	OpSubmit   = "submit"   // Message → Sent
	OpActivity = "activity" // Awaiting → Activity, or null when the time is up
)

// Client makes requests to one service.
type Client struct {
	call    *sdk.Call
	service string
}

// Use returns a client for the service with that name in skills.toml.
func Use(c *sdk.Call, service string) Client { return Client{c, service} }

// Tab is a main window of the app.
type Tab struct {
	ID    string `json:"id"`
	URL   string `json:"url"`
	Title string `json:"title"`
}

// Fields names the values of a record. A field that finds nothing is left out.
type Fields map[string]Field

// Field says how to read one value from inside an element. By default it is
// the text of the first match, with line breaks and emoji.
type Field struct {
	// Select is a CSS selector. Empty means the element itself.
	Select string `json:"select,omitempty"`
	// Attr reads an attribute in place of the text.
	Attr string `json:"attr,omitempty"`
	// Skip selects parts to leave out of the text.
	Skip string `json:"skip,omitempty"`
	// Exists gives true if the element, or one inside it, matches.
	Exists bool `json:"exists,omitempty"`
	// Fields reads a record in place of the text.
	Fields Fields `json:"fields,omitempty"`
	// All gives a list with a value for every match.
	All bool `json:"all,omitempty"`
}

// Extraction asks for a record from each match in the left pane and the open chat.
type Extraction struct {
	Select string `json:"select"`
	Fields Fields `json:"fields"`
}

// Typing puts text in the search box, which is a read, or the empty composer, which is a draft.
type Typing struct {
	Select string `json:"select"`
	Text   string `json:"text"`
}

// Scrolling moves the chat list or the timeline to an offset in pixels.
type Scrolling struct {
	Select string `json:"select"`
	Top    int    `json:"top"`
}

// Tabs lists the app's main windows. It fails unless the first one answers and shows the inbox.
func (c Client) Tabs() ([]Tab, error) { return c.request[[]Tab](OpTabs, nil) }

// Eval returns the value of a JavaScript expression. One that could change anything is refused.
func (c Client) Eval(script string) (json.RawMessage, error) {
	return c.request[json.RawMessage](OpEval, script)
}

// Extract reads what is mounted now. T has a JSON field for each of e.Fields.
func Extract[T any](c Client, e Extraction) ([]T, error) { return c.request[[]T](OpExtract, e) }

// RawExtract is Extract for a result that is only passed on, which spares the guest parsing it.
func RawExtract[T any](c Client, e Extraction) (sdk.Raw[[]T], error) {
	body, err := json.Marshal(e)
	if err != nil {
		return nil, err
	}
	return c.call.RequestRaw(c.service, OpExtract, body)
}

// Wait returns once something in the left pane or the open chat matches.
func (c Client) Wait(selector string) error { return c.call.Request(c.service, OpWait, selector, nil) }

// Click presses a chat's row, the Chats tab, the way into or out of the
// archive, or "Read more". Everything else is refused.
func (c Client) Click(selector string) error {
	return c.call.Request(c.service, OpClick, selector, nil)
}

// Type enters text. It presses no key, so a line break never sends.
func (c Client) Type(t Typing) error { return c.call.Request(c.service, OpType, t, nil) }

// Scroll moves a list.
func (c Client) Scroll(s Scrolling) error { return c.call.Request(c.service, OpScroll, s, nil) }

// Resolve finds a chat by id or service id, then by exact name in any case,
// then by a unique part of its name. The one alias is the service id.
func (c Client) Resolve(typed string) (abi.Recipient, error) { return c.call.Resolve(c.service, typed) }

// Busy is the Data of an error which says that the owner, or another call, is using the app.
const Busy = `{"reason":"busy"}`

// IsBusy reports whether the request may work when it is tried again later.
func IsBusy(err error) bool { return err != nil && string(abi.AsError(err).Data) == Busy }

func (c Client) request[T any](op string, in any) (T, error) {
	var out T
	err := c.call.Request(c.service, op, in, &out)
	return out, err
}
