package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/skillhost/skillhost/plugins/slack-draft/text"
)

// Answer is an agent's draft.
type Answer struct {
	Draft       string
	Confidence  float64
	Assumptions []string
	Sources     []string
	NeedsReview bool
}

// printed is an answer, or the envelope that an agent program puts around one.
type printed struct {
	Draft       *string         `json:"draft"`
	Confidence  json.RawMessage `json:"confidence"`
	Assumptions []string        `json:"assumptions"`
	Sources     []string        `json:"sources"`
	NeedsReview *bool           `json:"needs_human_review"`

	Structured json.RawMessage `json:"structured_output"`
	Result     json.RawMessage `json:"result"`
	Response   json.RawMessage `json:"response"`
}

var errNoAnswer = errors.New("no answer")

// Parse takes the last answer in an agent's output. Log lines, prose and code
// fences may surround it, and it may sit in the envelope of claude or gemini.
func Parse(output []byte) (Answer, error) {
	const envelopes = 2
	answer, err := search(output, envelopes)
	switch {
	case !errors.Is(err, errNoAnswer):
		return answer, err
	case len(bytes.TrimSpace(output)) == 0:
		return answer, errors.New("the agent printed nothing")
	default:
		return answer, fmt.Errorf(`the agent printed no JSON object with a "draft": %s`, text.Line(string(output[:min(len(output), 2000)]), 200))
	}
}

func search(output []byte, depth int) (Answer, error) {
	// Each false start may scan to the end, so their number is bounded.
	falseStarts := 50
	answer, problem := Answer{}, errNoAnswer
	for falseStarts > 0 {
		start := bytes.IndexByte(output, '{')
		if start < 0 {
			break
		}
		output = output[start:]
		if !bytes.HasPrefix(bytes.TrimSpace(output[1:]), []byte(`"`)) {
			output = output[1:]
			continue
		}
		var p printed
		decoder := json.NewDecoder(bytes.NewReader(output))
		typeErr := decoder.Decode(&p)
		if decoder.InputOffset() == 0 {
			output, falseStarts = output[1:], falseStarts-1
			continue
		}
		output = output[decoder.InputOffset():]
		if found, err := p.answer(typeErr, depth); err == nil || problem != nil && !errors.Is(err, errNoAnswer) {
			answer, problem = found, err
		}
	}
	return answer, problem
}

func (p printed) answer(typeErr error, depth int) (Answer, error) {
	if p.Draft == nil {
		return p.unwrap(depth)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](typeErr); ok {
		return Answer{}, fmt.Errorf("the agent's %q holds a JSON %s, which the contract does not allow", wrong.Field, wrong.Value)
	}
	confidence, err := strconv.ParseFloat(strings.Trim(string(p.Confidence), `" `), 64)
	if inRange := confidence >= 0 && confidence <= 1; err != nil || !inRange {
		return Answer{}, fmt.Errorf(`the agent's "confidence" must be a number from 0 to 1, and is %s`, text.Line(cmp.Or(string(p.Confidence), "missing"), 40))
	}
	draft := strings.TrimSpace(strings.ReplaceAll(*p.Draft, "\r\n", "\n"))
	if draft == "" {
		return Answer{}, errors.New(`the agent's "draft" is empty`)
	}
	return Answer{draft, confidence, p.Assumptions, p.Sources, p.NeedsReview == nil || *p.NeedsReview}, nil
}

func (p printed) unwrap(depth int) (Answer, error) {
	if depth == 0 {
		return Answer{}, errNoAnswer
	}
	for _, inner := range []json.RawMessage{p.Structured, p.Result, p.Response} {
		var quoted string
		if json.Unmarshal(inner, &quoted) == nil {
			inner = []byte(quoted)
		}
		if answer, err := search(inner, depth-1); !errors.Is(err, errNoAnswer) {
			return answer, err
		}
	}
	return Answer{}, errNoAnswer
}
