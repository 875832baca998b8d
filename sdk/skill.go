// Package sdk is the kit for writing skillhost skills in Go.
//
// A skill is a main package that passes its commands and handlers to [New] in
// a package-level variable and calls [Skill.Main] from main. "go run ." then
// builds the Wasm module with its manifest. Package skilltest runs the same
// logic natively.
//
// A command's arguments are a struct. Its field tags give the flags, help and schema:
//
//	json:"limit"      the name
//	help:"..."        the description
//	default:"20"      the value when it is left out
//	enum:"a,b"        the values that are allowed; min:"1" and max:"9" bound numbers
//	pattern:"^a+$"    a regular expression for a string; on a list, these four apply to each element
//	alias:"n"         other flag names
//	effect:"draft"    the command's effect while this boolean is true
//	arg:"..."         any of required, positional, rest, stdin, and one role:
//	                  recipient, text, file, time or future (see abi.Param)
package sdk

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"

	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/internal/memo"
)

// The effects that a command, handler or want can declare.
const (
	Read  = abi.Read
	Draft = abi.Draft
	Send  = abi.Send
)

type (
	// Info describes the skill. The kit fills in ABI, Commands, Handlers and Config.
	Info = abi.Manifest
	// Want asks for one service.
	Want = abi.Want
	// Spec describes a command. The kit fills in Params, Input and Output.
	Spec = abi.Command
)

// Feature is a command, a handler or a config type, ready for [New].
type Feature func(*Skill)

// Skill is a set of features under one name.
type Skill struct {
	info     Info
	commands []command
	handlers []handler
	config   reflect.Type
	decode   func(data []byte, target any) error
}

type command struct {
	spec         Spec
	args, result reflect.Type
	// run is the only generic part, so each command adds little code to the module.
	run func(c *Call, args any) (any, error)
}

// New makes the module's skill. Call it in a package-level variable, since
// main does not run inside the host.
func New(info Info, features ...Feature) *Skill {
	s := &Skill{info: info, decode: json.Unmarshal}
	Group(features...)(s)
	export(s)
	return s
}

// Group bundles features, so that each file of a skill can declare its own.
func Group(features ...Feature) Feature {
	return func(s *Skill) {
		for _, add := range features {
			add(s)
		}
	}
}

// Command declares a command with arguments A and result R. A result with a
// method Text() string is shown that way to people; any other is laid out by the host.
func Command[A, R any](spec Spec, run func(*Call, A) (R, error)) Feature {
	return command{
		spec: spec, args: reflect.TypeFor[A](), result: reflect.TypeFor[R](),
		run: func(c *Call, args any) (any, error) { return run(c, *args.(*A)) },
	}.add
}

func (cmd command) add(s *Skill) { s.commands = append(s.commands, cmd) }

// Config declares T as the shape of [skills.NAME.config]. It takes the same
// tags as arguments do. Read it with [Call.Config].
func Config[T any]() Feature {
	return func(s *Skill) { s.config = reflect.TypeFor[T]() }
}

// DecodeWith makes the kit parse arguments, events, replies and rows with another
// library's Unmarshal. encoding/json's is slow inside Wasm, but adds no dependency.
func DecodeWith(unmarshal func(data []byte, target any) error) Feature {
	return func(s *Skill) { s.decode = unmarshal }
}

var invocations memo.Table[string, abi.Invocation]

// Serve answers one invocation, sending the skill's requests to host.
// The Wasm export and package skilltest call it; skills do not.
func (s *Skill) Serve(message []byte, host func([]byte) []byte) []byte {
	line, body, _ := bytes.Cut(message, []byte{'\n'})
	invocation, err := invocations.Get(string(line), func(line string) (abi.Invocation, error) {
		invocation, _, err := abi.Split[abi.Invocation]([]byte(line))
		return invocation, err
	})
	if err != nil {
		return abi.JoinReply(nil, err)
	}
	c := &Call{host: host, decode: s.decode, invocation: invocation, zones: new([]abi.Zone)}
	if invocation.Event != "" {
		return abi.JoinReply(nil, s.handle(c, body))
	}
	return abi.JoinReply(s.run(c, body))
}

func (s *Skill) run(c *Call, body []byte) ([]byte, error) {
	for i := range s.commands {
		cmd := &s.commands[i]
		if cmd.spec.Name != c.invocation.Command {
			continue
		}
		args := reflect.New(cmd.args).Interface()
		if err := c.decodeWithDefaults(body, args); err != nil {
			return nil, abi.Errorf(abi.Usage, "arguments of %s: %v", cmd.spec.Name, err)
		}
		result, err := cmd.run(c, args)
		if err != nil {
			return nil, err
		}
		return encodeResult(result, c.invocation.Text)
	}
	return nil, fmt.Errorf("this module has no command %q", c.invocation.Command)
}

func (c *Call) decodeWithDefaults(data []byte, target any) error {
	if err := applyDefaults(reflect.ValueOf(target).Elem()); err != nil {
		return err
	}
	return c.decode(data, target)
}

// fieldDefault is a field's default tag, and where the field is.
type fieldDefault struct {
	index       []int
	name, value string
}

var defaults memo.Table[reflect.Type, []fieldDefault]

func defaultsOf(t reflect.Type) (found []fieldDefault) {
	for i := 0; t.Kind() == reflect.Struct && i < t.NumField(); i++ {
		field := t.Field(i)
		if value, tagged := field.Tag.Lookup("default"); tagged {
			found = append(found, fieldDefault{[]int{i}, field.Name, value})
			continue
		}
		for _, inner := range defaultsOf(field.Type) {
			found = append(found, fieldDefault{append([]int{i}, inner.index...), inner.name, inner.value})
		}
	}
	return found
}

func applyDefaults(v reflect.Value) error {
	all, _ := defaults.Get(v.Type(), func(t reflect.Type) ([]fieldDefault, error) { return defaultsOf(t), nil })
	for _, d := range all {
		var err error
		switch field := v.FieldByIndex(d.index); {
		case field.Kind() == reflect.String:
			field.SetString(d.value)
		case field.Type() == reflect.TypeFor[int]():
			*field.Addr().Interface().(*int), err = strconv.Atoi(d.value)
		default:
			err = json.Unmarshal([]byte(d.value), field.Addr().Interface())
		}
		if err != nil {
			return fmt.Errorf("default of %s: %w", d.name, err)
		}
	}
	return nil
}
