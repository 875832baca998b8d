package abi

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"time"
)

// Every message between host and guest is one line of JSON, a newline, and a
// body. The body is never nested in the JSON, so neither side scans it twice.

// Invocation heads a call into the guest. The body is the command's arguments
// as JSON, or event lines.
type Invocation struct {
	Command string `json:"command,omitempty"`
	Event   string `json:"event,omitempty"`
	// Text asks for a result that people read, in place of JSON.
	Text bool `json:"text,omitempty"`
	// Stream says that the caller takes output of any size through OpWrite.
	Stream bool `json:"stream,omitempty"`
	// Receiving names the skill's services whose events this very process is receiving.
	Receiving []string `json:"receiving,omitempty"`
}

// Request heads a guest's request to a service.
type Request struct {
	Service string `json:"service"`
	Op      string `json:"op"`
	// NotBefore schedules a send, in Unix milliseconds. The reply is then an Intent.
	NotBefore int64 `json:"notBefore,omitempty"`
	// Tag is the skill's own note on a send. It comes back in Intent and never leaves.
	Tag string `json:"tag,omitempty"`
}

// Join builds a message.
func Join[H Invocation | Request](header H, body []byte) []byte {
	line, _ := json.Marshal(header) // both header types always encode
	return bytes.Join([][]byte{line, body}, []byte{'\n'})
}

// Split takes a message apart.
func Split[H Invocation | Request](message []byte) (header H, body []byte, err error) {
	line, body, _ := bytes.Cut(message, []byte{'\n'})
	if err := json.Unmarshal(line, &header); err != nil {
		return header, nil, fmt.Errorf("message header: %w", err)
	}
	return header, body, nil
}

// JoinReply builds the answer to either kind of message. Its header is empty
// on success and an Error otherwise.
func JoinReply(body []byte, err error) []byte {
	var line []byte
	if err != nil {
		line, _ = json.Marshal(AsError(err))
	}
	return bytes.Join([][]byte{line, body}, []byte{'\n'})
}

// SplitReply takes an answer apart. An error may come with a body.
func SplitReply(message []byte) ([]byte, error) {
	line, body, _ := bytes.Cut(message, []byte{'\n'})
	if len(line) == 0 {
		return body, nil
	}
	failure := new(Error)
	if err := json.Unmarshal(line, failure); err != nil {
		return nil, fmt.Errorf("reply header: %w", err)
	}
	return body, failure
}

// Event is one delivery to a handler. The same event can come again, with the same ID.
type Event struct {
	ID      int64
	Time    time.Time
	Service string
	Data    []byte // JSON on one line
}

// AppendEvent adds the line "ID UNIX_MS SERVICE DATA" to an invocation's body.
func AppendEvent(body []byte, e Event) []byte {
	return fmt.Appendf(body, "%d %d %s %s\n", e.ID, e.Time.UnixMilli(), e.Service, e.Data)
}

// ParseEvents reads the lines that AppendEvent wrote.
func ParseEvents(body []byte) ([]Event, error) {
	var events []Event
	for line := range bytes.Lines(body) {
		fields := bytes.SplitN(bytes.TrimSuffix(line, []byte{'\n'}), []byte{' '}, 4)
		if len(fields) != 4 {
			return nil, fmt.Errorf("event %d has %d fields, not 4", len(events)+1, len(fields))
		}
		id, err := strconv.ParseInt(string(fields[0]), 10, 64)
		if err != nil {
			return nil, fmt.Errorf("event id: %w", err)
		}
		ms, err := strconv.ParseInt(string(fields[1]), 10, 64)
		if err != nil {
			return nil, fmt.Errorf("event time: %w", err)
		}
		events = append(events, Event{ID: id, Time: time.UnixMilli(ms), Service: string(fields[2]), Data: fields[3]})
	}
	return events, nil
}
