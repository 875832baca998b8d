package signalcli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// maxStringLength is where the daemon's JSON parser gives up.
const maxStringLength = 20_000_000

// params reads a call's parameters the way the daemon does. Options are named
// in their dashed form. The first mistyped value is kept in err.
type params struct {
	values map[string]any
	absent bool
	read   map[string]bool
	err    *rpcError
}

func parseParams(raw json.RawMessage) (*params, error) {
	p := &params{read: map[string]bool{}, absent: raw == nil}
	if p.absent {
		return p, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if decoder.Decode(&p.values) != nil {
		return nil, errors.New("cannot deserialize value of type `java.util.LinkedHashMap`")
	}
	for _, value := range p.values {
		if slices.ContainsFunc(asList(value), tooLong) {
			return nil, errors.New("string value length exceeds the maximum allowed (20000000)")
		}
	}
	return p, nil
}

func tooLong(value any) bool {
	text, _ := value.(string)
	return len(text) > maxStringLength
}

func asList(value any) []any {
	if list, ok := value.([]any); ok {
		return list
	}
	return []any{value}
}

func (p *params) get(option string) any {
	words := strings.Split(option, "-")
	for i := 1; i < len(words); i++ {
		words[i] = strings.ToUpper(words[i][:1]) + words[i][1:]
	}
	for _, key := range []string{option, strings.Join(words, "")} {
		if value := p.values[key]; value != nil {
			p.read[key] = true
			return value
		}
	}
	return nil
}

func (p *params) unread() []string {
	var keys []string
	for key := range p.values {
		if !p.read[key] {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

func (p *params) fail(err *rpcError) {
	if p.err == nil {
		p.err = err
	}
}

func (p *params) mistyped(option, class string) {
	p.fail(javaError(option+" cannot be cast to class "+class, "ClassCastException"))
}

// require fails as the daemon does when it unboxes a null.
func (p *params) require(options ...string) {
	for _, option := range options {
		if p.get(option) == nil {
			p.fail(javaError(`Cannot invoke a method because "`+option+`" is null`, "NullPointerException"))
		}
	}
}

// text stringifies any value, so ["x"] reads as "[x]".
func (p *params) text(option string) string {
	if value := p.get(option); value != nil {
		return fmt.Sprint(value)
	}
	return ""
}

func (p *params) flag(option string) bool {
	value := p.get(option)
	set, ok := value.(bool)
	if value != nil && !ok {
		p.mistyped(option, "java.lang.Boolean")
	}
	return set
}

func (p *params) integer(option string) int64   { return p.number(option, p.get(option), false) }
func (p *params) timestamp(option string) int64 { return p.number(option, p.get(option), true) }

// number accepts a value only in the Java type that the parser would give it.
func (p *params) number(option string, value any, long bool) int64 {
	if value == nil {
		return 0
	}
	literal, _ := value.(json.Number)
	n, err := literal.Int64()
	if err != nil || long != (n > math.MaxInt32 || n < math.MinInt32) {
		p.mistyped(option, "java.lang.Number")
	}
	return n
}

// list takes a scalar or an array under the singular key, and only an array under the plural.
func (p *params) list(option string) []any {
	if value := p.get(option); value != nil {
		return asList(value)
	}
	value := p.get(option + "s")
	list, ok := value.([]any)
	if value != nil && !ok {
		p.mistyped(option+"s", "java.util.List")
	}
	return list
}

func (p *params) texts(option string) []string {
	var texts []string
	for _, value := range p.list(option) {
		text, ok := value.(string)
		if !ok {
			p.mistyped(option, "java.lang.String")
		}
		texts = append(texts, text)
	}
	return texts
}

func (p *params) numbers(option string, long bool) {
	for _, value := range p.list(option) {
		p.number(option, value, long)
	}
}

// accept marks options as read that change nothing in the stand-in.
func (p *params) accept(options ...string) {
	for _, option := range options {
		p.get(option)
	}
}
