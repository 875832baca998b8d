package cdp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
	wire "github.com/skillhost/skillhost/sdk/cdp"
)

const (
	// maxTextBytes is Signal's limit, less the space that can follow the text.
	maxTextBytes = 64<<10 - 1
	// maxLines keeps the app from freezing: the browser lays the editor out again for each line.
	maxLines       = 1000
	maxFiles       = 32
	maxFileBytes   = 100 << 20
	filePartBytes  = 1 << 20
	payloadVersion = 1
)

// payload is what an intent needs besides its recipient, text and files.
type payload struct {
	Version  int  `json:"version"`
	MarkRead bool `json:"markRead,omitempty"`
	Keep     bool `json:"keep,omitempty"`
}

// outgoing is a message as page/composer.js takes it.
type outgoing struct {
	Chat  chatRef     `json:"chat"`
	Text  string      `json:"text"`
	Files []gate.File `json:"files"`
	// Keep leaves the message in the composer.
	Keep bool `json:"keep"`
}

// checkMessage returns the message as its readers would get it.
func (v *visit) checkMessage(message wire.Message) (outgoing, error) {
	// Signal does not send a text with a carriage return, and trims outer space itself.
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(message.Text)
	out := outgoing{Text: strings.TrimSpace(text), Files: []gate.File{}}
	switch {
	case out.Text == "" && len(message.Files) == 0:
		return out, abi.Errorf(abi.Usage, "the message is empty").WithHint("give some text, or a file")
	case len(out.Text) > maxTextBytes:
		return out, abi.Errorf(abi.Usage, "the text has %d bytes, and Signal takes %d", len(out.Text), maxTextBytes).WithHint("split it, or attach it as a file")
	case strings.Count(out.Text, "\n") >= maxLines:
		return out, abi.Errorf(abi.Usage, "the text has more than %d lines", maxLines).WithHint("split it, or attach it as a file")
	case strings.ContainsFunc(out.Text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }):
		return out, abi.Errorf(abi.Usage, "the text has a control character, which cannot be typed").WithHint("remove it; text from a file must be UTF-8")
	case len(message.Files) > maxFiles:
		return out, abi.Errorf(abi.Usage, "a message can have at most %d files", maxFiles)
	}
	for _, handle := range message.Files {
		file, err := v.call.File(handle)
		if err != nil {
			return out, err
		}
		if file.Size > maxFileBytes {
			return out, abi.Errorf(abi.Usage, "%s is larger than the %d MiB that Signal takes", file.Name, maxFileBytes>>20)
		}
		out.Files = append(out.Files, file)
	}
	return out, nil
}

// checkLinks refuses a draft that would carry text out: Signal fetches the
// preview of an https link as soon as it is typed. The owner's own links pass.
func (v *visit) checkLinks(text string) error {
	for word := range strings.FieldsSeq(text) {
		if strings.Contains(folded(word), "https:") && !typedByOwner(v.call, word) {
			return abi.Errorf(abi.Refused, "a draft cannot hold an https link, because Signal would fetch its preview before you approved anything").
				WithHint("leave out the https://, or send the message")
		}
	}
	return nil
}

func typedByOwner(call *hostfns.Call, word string) bool {
	decoder := json.NewDecoder(bytes.NewReader(call.Arguments))
	for token, err := decoder.Token(); err == nil && call.Caller.CommandLine; token, err = decoder.Token() {
		if argument, ok := token.(string); ok && slices.Contains(strings.Fields(argument), word) {
			return true
		}
	}
	return false
}

func (v *visit) prepareDraft(ctx context.Context, message wire.Message) (hostfns.Action, error) {
	out, err := v.checkMessage(message)
	if err == nil {
		err = v.checkLinks(out.Text)
	}
	if err != nil {
		return hostfns.Action{}, err
	}
	row, err := v.readable(ctx, message.Chat)
	out.Chat, out.Keep = refOf(row), true
	return hostfns.Action{Op: wire.OpDraft, Effect: abi.Draft, ChatsChecked: true, Run: func(ctx context.Context) ([]byte, error) {
		return hostfns.Reply(wire.Sent{Text: out.Text}, v.use(ctx, func(t *turn) error { return v.compose(ctx, t, out) }))
	}}, err
}

func (v *visit) prepareSubmit(ctx context.Context, message wire.Message) (hostfns.Action, error) {
	out, err := v.checkMessage(message)
	if err != nil {
		return hostfns.Action{}, err
	}
	row, err := v.resolve(ctx, message.Chat)
	if err != nil {
		return hostfns.Action{}, err
	}
	content := gate.Content{
		Action: "send a message", Recipients: []abi.Recipient{recipientOf(row)},
		Text: out.Text, FreeText: []string{out.Text}, Files: out.Files, Routine: true,
		Details: []gate.Detail{{Label: "Effect", Value: "Signal may also mark the chat as read"}},
	}
	content.Payload, err = json.Marshal(payload{Version: payloadVersion})
	return hostfns.Action{Effect: abi.Send, Intent: &gate.Intent{Content: content}}, err
}

// Deliver sends an approved message, or opens a chat that may be marked as read.
func (s *Service) Deliver(ctx context.Context, call *hostfns.Call, intent *gate.Intent) ([]byte, error) {
	var p payload
	if err := json.Unmarshal(intent.Payload, &p); err != nil || p.Version != payloadVersion || len(intent.Recipients) != 1 {
		return nil, abi.Errorf(abi.Failed, "this intent was made by another version of skillhost").WithHint("send the message again")
	}
	v := s.visit(call)
	chat := chatRef{ID: intent.Recipients[0].ID, Name: intent.Recipients[0].Name}
	v.mayMark = append(v.mayMark, chat.ID)
	var reply []byte
	var err error
	if p.MarkRead {
		reply, err = v.ask[json.RawMessage](ctx, journey, "open", opening{Chat: chat, Keep: p.Keep})
	} else {
		reply, err = v.send(ctx, outgoing{Chat: chat, Text: intent.Text, Files: append([]gate.File{}, intent.Files...)})
	}
	if wire.IsBusy(err) && intent.Deferred {
		// Nothing left, and an approved message should wait for the owner rather than fail.
		later := abi.AsError(err)
		later.Code = abi.Unreachable
		return nil, later
	}
	return reply, err
}

// send presses the key at most once. A lost connection after that leaves a plain error, which counts as unknown.
func (v *visit) send(ctx context.Context, out outgoing) (reply []byte, err error) {
	err = v.use(ctx, func(t *turn) error {
		if err := v.compose(ctx, t, out); err != nil {
			return abi.AsError(err) // whatever went wrong, no key was pressed
		}
		reply, err = t.step(ctx, v.request("submit", out))
		if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
			// Not wrapped: a cause with a code of its own would hide that the outcome is unknown.
			return errors.New(context.Cause(ctx).Error() + ", before Signal Desktop showed the message as sent")
		}
		return err
	})
	return reply, err
}

// compose fills the composer. It is not retried, since a second try would take the first for the owner's draft.
func (v *visit) compose(ctx context.Context, t *turn, out outgoing) error {
	if err := t.retry(ctx, func() error { return t.conn.answers(ctx) }); err != nil {
		return err
	}
	t.unheard = false // typing a long text may keep the page from answering for a while
	for index, file := range out.Files {
		if err := v.passFile(ctx, t, index, file); err != nil {
			return fmt.Errorf("attach %s: %w", file.Name, err)
		}
	}
	_, err := t.step(ctx, v.request("compose", out))
	return err
}

// passFile hands a file's content to the script, in parts.
func (v *visit) passFile(ctx context.Context, t *turn, index int, file gate.File) error {
	content, err := file.Reader()
	if err != nil {
		return err
	}
	defer content.Close()
	buffer := make([]byte, filePartBytes)
	for first := true; ; first = false {
		n, readErr := io.ReadFull(content, buffer)
		if readErr != nil && !errors.Is(readErr, io.EOF) && !errors.Is(readErr, io.ErrUnexpectedEOF) {
			return readErr
		}
		part := struct {
			Index int    `json:"index"`
			First bool   `json:"first"`
			Data  []byte `json:"data"`
		}{index, first, buffer[:n]}
		if _, err := t.step(ctx, v.request("receiveFile", part)); err != nil || readErr != nil {
			return err
		}
	}
}
