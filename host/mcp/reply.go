package mcp

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	fastjson "github.com/segmentio/encoding/json"

	"github.com/skillhost/skillhost/host/mcp/paging"
	"github.com/skillhost/skillhost/sdk/abi"
)

const (
	// MaxResult is the most characters in a result.
	MaxResult = 100_000
	// pageBudget leaves room for the notice around a page.
	pageBudget = MaxResult - 6_000
)

// reply is the answer to a tool call, before it is cut to size and encoded.
type reply struct {
	json    json.RawMessage // valid and compact
	wrap    bool
	failure *abi.Error // if set, json is whatever the skill returned beside it
	// question, if set, asks the client's user first, and json is unused.
	question *sdk.CallToolResult
	// media, if set, is the whole result, and json is unused.
	media []sdk.Content
	// outcome is one word for the log.
	outcome string
}

// notice is what the host itself says, in place of a skill's plain result.
type notice struct {
	Status   string          `json:"status"`
	Notice   string          `json:"notice"`
	Continue string          `json:"continue,omitempty"`
	Progress string          `json:"progress,omitempty"`
	Sends    []sendView      `json:"sends,omitempty"`
	LeftOut  []leftOut       `json:"left_out,omitempty"`
	Result   json.RawMessage `json:"result,omitempty"`
}

type leftOut struct {
	paging.Omission
	Continue string `json:"continue"`
}

func (n notice) reply() reply {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false) // which would lengthen a page past its budget
	if err := encoder.Encode(n); err != nil {
		return failed(err)
	}
	return reply{json: bytes.TrimSpace(data.Bytes()), outcome: n.Status}
}

func failed(err error) reply {
	failure := abi.AsError(err)
	return reply{failure: failure, outcome: string(failure.Code)}
}

// compact checks what a skill returned, since it goes to the client unparsed.
// Both checks stop at 10,000 levels; fastjson's would overflow the stack.
func compact(output []byte) (json.RawMessage, error) {
	if output = bytes.TrimSpace(output); !utf8.Valid(output) {
		output = bytes.ToValidUTF8(output, []byte("\uFFFD"))
	}
	switch {
	case len(output) == 0:
		return nil, nil
	case bytes.IndexByte(output, '\n') < 0 && bytes.IndexByte(output, '\r') < 0 && jsontext.Value(output).IsValid(jsontext.AllowDuplicateNames(true)):
		return output, nil
	}
	var compacted bytes.Buffer
	if err := json.Compact(&compacted, output); err != nil {
		return nil, abi.Errorf(abi.Failed, "the skill's result is not JSON, or nests over 10,000 levels deep").WithHint("this is a fault in the skill; tell its author")
	}
	return compacted.Bytes(), nil
}

// text is the result as models read it.
func (r reply) text() string {
	var plain string
	if r.failure != nil {
		plain = "Error: " + r.failure.Message
		for _, more := range []string{r.failure.Hint, string(r.json)} {
			if more != "" {
				plain += "\n" + more
			}
		}
		return plain
	}
	if r.json[0] == '"' && json.Unmarshal(r.json, &plain) == nil {
		return plain
	}
	return string(r.json)
}

// appendStructured appends the result as programs read it.
func (r reply) appendStructured(to []byte) json.RawMessage {
	if r.wrap || r.json[0] != '{' {
		return append(append(append(to, `{"result":`...), r.json...), '}')
	}
	return append(to, r.json...)
}

func (r reply) result() *sdk.CallToolResult {
	if r.question != nil {
		return r.question
	} else if r.media != nil {
		return &sdk.CallToolResult{Content: r.media}
	}
	result := &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: r.text()}}, IsError: r.failure != nil}
	if r.failure == nil {
		result.StructuredContent = r.appendStructured(nil)
	}
	return result
}

// fit cuts a reply to MaxResult, and keeps the rest for the client to fetch.
func (s *Server) fit(c *client, r reply) reply {
	if r.question != nil || r.media != nil {
		return r
	}
	whole := r.json
	if r.failure != nil {
		whole = fastjson.AppendEscape(nil, r.text(), 0)
	}
	if paging.Fits(whole, MaxResult) {
		return r
	}
	cut := s.page(s.kept.add(c.caller.Name, len(whole)), paging.Cut(whole, pageBudget))
	if r.failure != nil {
		cut.failure = abi.Errorf(r.failure.Code, "the error is too long to show whole")
	}
	return cut
}

func (s *Server) page(k *keptResult, page paging.Page) reply {
	n := notice{Status: "last_page", Notice: "This is the end of that part.", Result: page.JSON}
	if len(page.Omissions) > 0 {
		n.Status = "truncated"
		n.Notice = "This is only a part: a result stops at 100,000 characters. For the rest, call " + continueTool +
			" with each continue id under left_out, within 15 minutes. Or ask for less, with the tool's limit, offset or time range if it has them."
	}
	for _, o := range page.Omissions {
		id := k.addStep(func(call) reply { return s.page(k, o.Rest(pageBudget)) })
		n.LeftOut = append(n.LeftOut, leftOut{o, id})
	}
	return n.reply()
}
