package mcp

import (
	"bytes"
	"crypto/rand"
	"net/http"
	"strconv"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	fastjson "github.com/segmentio/encoding/json"
)

// spliceAbove is the size at which splicing a result starts to pay.
const spliceAbove = 2 << 10

// splicer carries large results around the SDK, whose encoder would scan each
// seven times, at more than the cost of the call itself. The SDK frames a short
// marker, and the splicer writes the result in its place.
type splicer struct {
	http.ResponseWriter

	mu      sync.Mutex
	pending []splice
}

// splice is a reply, and the marker that stands first for its text and then for its structured form.
type splice struct {
	marker []byte
	reply  reply
}

// buffers keeps the garbage collector from running every few calls.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

// standIn returns a result with markers where r's two forms belong.
func (s *splicer) standIn(r reply) *sdk.CallToolResult {
	s.mu.Lock()
	defer s.mu.Unlock()
	marker := rand.Text()
	s.pending = append(s.pending, splice{[]byte(`"` + marker + `"`), r})
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: marker}}, StructuredContent: marker}
}

// Write relies on the SDK writing each message in one piece.
func (s *splicer) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	message := data
	for _, p := range s.pending {
		parts := bytes.Split(message, p.marker)
		if len(parts) != 3 {
			continue
		}
		buffer := buffers.Get().(*[]byte)
		defer buffers.Put(buffer)
		message = fastjson.AppendEscape(append((*buffer)[:0], parts[0]...), p.reply.text(), 0)
		message = append(p.reply.appendStructured(append(message, parts[1]...)), parts[2]...)
		*buffer = message
	}
	// A whole answer with its length reaches the client now, and not once the SDK has ended the session.
	whole := s.Header().Get("Content-Type") == "application/json"
	if whole {
		s.Header().Set("Content-Length", strconv.Itoa(len(message)))
	}
	if _, err := s.ResponseWriter.Write(message); err != nil {
		return 0, err
	}
	if whole {
		return len(data), http.NewResponseController(s.ResponseWriter).Flush()
	}
	return len(data), nil
}

func (s *splicer) Unwrap() http.ResponseWriter { return s.ResponseWriter }
