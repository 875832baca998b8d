package mcp

import (
	"bytes"
	"crypto/rand"
	"net/http"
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

type splice struct{ marker, value []byte }

// standIn returns a result with markers where r's two forms belong.
func (s *splicer) standIn(r reply) *sdk.CallToolResult {
	s.mu.Lock()
	defer s.mu.Unlock()
	mark := func(value []byte) string {
		marker := rand.Text()
		s.pending = append(s.pending, splice{[]byte(`"` + marker + `"`), value})
		return marker
	}
	text := fastjson.AppendEscape(make([]byte, 0, len(r.json)*5/4), r.text(), 0)
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: mark(text)}}, StructuredContent: mark(r.structured())}
}

// Write relies on the SDK writing each message in one piece.
func (s *splicer) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	message := data
	for _, p := range s.pending {
		message = bytes.Replace(message, p.marker, p.value, 1)
	}
	if _, err := s.ResponseWriter.Write(message); err != nil {
		return 0, err
	}
	return len(data), nil
}

func (s *splicer) Unwrap() http.ResponseWriter { return s.ResponseWriter }
