// Package gate is the outbox: the durable record of every send, from the
// moment a skill asks until the outcome is known. It makes delivery happen at
// most once, whichever process tries and whenever one dies.
package gate

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"os"
	"time"

	"github.com/skillhost/skillhost/sdk/abi"
)

// Content is the exact outgoing request, as the service built it. The owner
// approves this, and nothing that a skill says about it.
type Content struct {
	// Action says what happens, in the host's words: "send a message", "leave a group".
	Action string `json:"action"`
	// Recipients are all the targets. A change to the owner's own account has none.
	Recipients []abi.Recipient `json:"recipients,omitempty"`
	// Text is the message as its readers get it.
	Text string `json:"text,omitempty"`
	// Details show all else that goes out or changes.
	Details []Detail `json:"details,omitempty"`
	Files   []File   `json:"files,omitempty"`
	// FreeText lists every string in the request that the skill chose freely,
	// Text included, as a person would have typed it. --yes needs each among the arguments.
	FreeText []string `json:"freeText,omitempty"`
	// Payload is the service's own encoding, and all that it needs to deliver.
	Payload json.RawMessage `json:"payload,omitempty"`

	// Routine marks a message, reaction, receipt or typing: what a standing rule can cover.
	Routine bool `json:"routine,omitempty"`
	// Fleeting marks what is pointless later, such as typing. It is dropped, not parked.
	Fleeting bool `json:"fleeting,omitempty"`
	// AlwaysAsk parks the intent in every mode, even with --yes.
	AlwaysAsk bool `json:"alwaysAsk,omitempty"`
	// Announced means that the service shows the intent to the owner itself, as a Slack card does.
	Announced bool `json:"announced,omitempty"`
	// Local marks a command that destroys the skill's own data, waiting for approval.
	Local bool `json:"local,omitempty"`
}

// Detail is one labelled fact about an intent.
type Detail struct {
	Label string `json:"label"`
	Value string `json:"value"`
}

// File is a file that the host holds for a call or an intent.
type File struct {
	Name string `json:"name"`
	Type string `json:"type"`
	Size int64  `json:"size"`
	// Source is the path as the skill gave it, for the --yes rule.
	Source string `json:"source,omitempty"`
	// Open reads a file that the outbox has not copied yet.
	Open func() (io.ReadCloser, error) `json:"-"`
	// SHA256 and Path are set once the outbox has its own copy. Path ends in Name.
	SHA256 string `json:"sha256,omitempty"`
	Path   string `json:"-"`
}

// Reader opens the outbox's copy if there is one, and else the file itself.
func (f File) Reader() (io.ReadCloser, error) {
	if f.Path == "" {
		return f.Open()
	}
	return os.Open(f.Path)
}

// Intent is one send in the outbox.
type Intent struct {
	ID      string    `json:"id"`
	State   abi.State `json:"state"`
	Skill   string    `json:"skill"`
	Digest  string    `json:"digest"`
	Command string    `json:"command"`
	Caller  string    `json:"caller"`
	Service string    `json:"service"`
	Op      string    `json:"op"`
	// Effect is send, or draft for a scheduled note to the owner.
	Effect abi.Effect `json:"effect"`
	Content

	Created   time.Time `json:"created"`
	NotBefore time.Time `json:"notBefore,omitzero"`
	// Expires ends the wait for approval. A service may set it; zero means the owner's default.
	Expires  time.Time `json:"expires,omitzero"`
	Approver string    `json:"approver,omitempty"`
	// Problem says why the intent failed, is unclear, or was parked again.
	Problem string          `json:"problem,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Tag     string          `json:"tag,omitempty"`

	// Once names the event and step that made the intent, so that a redelivered event finds it again.
	Once string `json:"once,omitempty"`
	// Depth counts the results that led to this intent, to end loops between skills.
	Depth int `json:"depth,omitempty"`
	// Deferred is set from when the intent waits until its skill has been told the result.
	Deferred bool `json:"deferred,omitempty"`
	// Retry is the next try of a scheduled intent that could not leave.
	Retry time.Time `json:"retry,omitzero"`
	// Seen takes an intent with an unknown outcome off the owner's list.
	Seen bool `json:"seen,omitempty"`
}

// View is what the skill may know of its intent.
func (i *Intent) View() abi.Intent {
	return abi.Intent{
		ID: i.ID, State: i.State, Service: i.Service, Recipients: i.Recipients, Text: i.Text, Tag: i.Tag,
		Created: i.Created, NotBefore: i.NotBefore, Result: i.Result, Problem: i.Problem,
	}
}

// fingerprint is equal for intents that would do the same thing.
func (i *Intent) fingerprint() string {
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(struct {
		Skill, Service string
		NotBefore      int64
		Content
	}{i.Skill, i.Service, i.NotBefore.UnixMilli(), i.Content})
	return hex.EncodeToString(sum.Sum(nil))
}
