package cdp

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"maps"
	"slices"
	"strings"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"

	"github.com/skillhost/skillhost/policy/kinds"
)

const hostWorld = "skillhost"

//go:embed page/*.js
var modules embed.FS

// script is the host's script with one service's settings, as two functions that take
// a request. Once installed, it stays in the host's world for later calls and
// processes, and goes on noting when the owner last gave input.
type script struct {
	// run gives undefined while the script is not installed.
	run, installAndRun string
}

// newScript joins the modules into one scope, in name order. So their top-level
// names must differ, each import must fit on one line, and of a later module's
// exports only function declarations exist while an earlier one loads.
func newScript(settings *kinds.CDP) script {
	var body strings.Builder
	paths, _ := fs.Glob(modules, "page/*.js") // embedded, so neither call fails
	for _, path := range paths {
		source, _ := modules.ReadFile(path)
		for line := range strings.Lines(string(source)) {
			if !strings.HasPrefix(line, "import ") {
				body.WriteString(strings.TrimPrefix(line, "export "))
			}
		}
	}
	rename := [][2]string{}
	for _, from := range slices.Sorted(maps.Keys(settings.Rename)) {
		rename = append(rename, [2]string{from, settings.Rename[from]})
	}
	given, _ := json.Marshal(struct {
		Profile   kinds.AppProfile `json:"profile"`
		Rename    [][2]string      `json:"rename"`
		IdleAfter int64            `json:"idleAfter"`
		BusyWait  int64            `json:"busyWait"`
	}{settings.Profile, rename, settings.IdleAfter.Milliseconds(), settings.BusyWait.Milliseconds()})
	fmt.Fprintf(&body, "return start(%s);", given)

	sum := fnv.New64a()
	_, _ = sum.Write([]byte(body.String()))
	name := fmt.Sprintf("skillhost%x", sum.Sum64())
	run := fmt.Sprintf("return globalThis.%s?.(JSON.parse(request));", name)
	return script{
		run:           fmt.Sprintf("function (request) { %s }", run),
		installAndRun: fmt.Sprintf("function (request) { globalThis.%s ??= (() => { 'use strict';\n%s })(); %s }", name, &body, run),
	}
}

// stepRequest and stepReply are the two sides of page/main.js.
type stepRequest struct {
	Turn     string   `json:"turn"`
	Step     string   `json:"step"`
	Args     any      `json:"args"`
	Emulated bool     `json:"emulated"`
	MayMark  []string `json:"mayMark"`
}

type stepReply struct {
	Value json.RawMessage `json:"value"`
	// Reason names a failure in the table of problems.
	Reason string `json:"reason"`
	Detail string `json:"detail"`
	// Moved says that the view has to be put back.
	Moved bool `json:"moved"`
}

var errThrown = errors.New("the script threw")

// textOf returns a script's value, which is a string, or undefined for none.
func textOf(value *runtime.RemoteObject, thrown *runtime.ExceptionDetails) (text string, err error) {
	switch {
	case thrown != nil && thrown.Exception != nil:
		err = fmt.Errorf("%w: %s", errThrown, thrown.Exception.Description)
	case thrown != nil:
		err = fmt.Errorf("%w: %s", errThrown, thrown.Text)
	case value != nil && value.Type == runtime.RemoteObjectTypeString:
		err = json.Unmarshal(value.Value, &text)
	}
	return text, err
}

// call runs a function in the host's world, and waits for its text.
func (c *connection) call(ctx context.Context, function string, arguments ...*runtime.CallArgument) (string, error) {
	reply, err := protocol.Call(ctx, c, runtime.CallFunctionOn, runtime.CallFunctionOnParams{
		ObjectID: c.global, FunctionDeclaration: function, Arguments: arguments, AwaitPromise: new(true), Silent: new(true),
	})
	if err != nil {
		return "", err
	}
	return textOf(reply.Result, reply.ExceptionDetails)
}

// step runs one step of the script, which it installs if the world lacks it.
func (c *connection) step(ctx context.Context, s script, request stepRequest) (stepReply, error) {
	var reply stepReply
	encoded, err := json.Marshal(request)
	if err != nil {
		return reply, err
	}
	// As a string, no key that a skill chose, such as __proto__, means anything to JavaScript.
	quoted, _ := json.Marshal(string(encoded))
	argument := &runtime.CallArgument{Value: quoted}
	text, err := c.call(ctx, s.run, argument)
	if err == nil && text == "" {
		text, err = c.call(ctx, s.installAndRun, argument)
	}
	if err != nil {
		return reply, err
	}
	err = json.Unmarshal([]byte(text), &reply)
	return reply, err
}
