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

// script is the host's script with one service's settings.
type script struct {
	// name is its global in the host's world. It stays there for later calls
	// and processes, and goes on noting when the owner last gave input.
	name    string
	install string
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
	return script{name: name, install: fmt.Sprintf("globalThis.%s ??= (() => { 'use strict';\n%s })();", name, &body)}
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

// world is one JavaScript context of the page.
type world struct {
	conn *connection
	id   runtime.ExecutionContextID
}

var errThrown = errors.New("the script threw")

// text evaluates an expression whose value is a string, or undefined for none.
func (w world) text(ctx context.Context, params runtime.EvaluateParams) (string, error) {
	params.ContextID, params.Silent = w.id, new(true)
	reply, err := protocol.Call(ctx, w.conn, runtime.Evaluate, params)
	if err != nil {
		return "", err
	}
	if thrown := reply.ExceptionDetails; thrown != nil && thrown.Exception != nil {
		return "", fmt.Errorf("%w: %s", errThrown, thrown.Exception.Description)
	} else if thrown != nil {
		return "", fmt.Errorf("%w: %s", errThrown, thrown.Text)
	}
	var text string
	if reply.Result.Type == runtime.RemoteObjectTypeString {
		err = json.Unmarshal(reply.Result.Value, &text)
	}
	return text, err
}

// step runs one step of the script, which it installs if the world lacks it.
func (w world) step(ctx context.Context, s script, request stepRequest) (stepReply, error) {
	var reply stepReply
	encoded, err := json.Marshal(request)
	if err != nil {
		return reply, err
	}
	// As a string, no key that a skill chose, such as __proto__, means anything to JavaScript.
	quoted, _ := json.Marshal(string(encoded))
	call := fmt.Sprintf("globalThis.%s?.(JSON.parse(%s))", s.name, quoted)
	text, err := w.text(ctx, runtime.EvaluateParams{Expression: call, AwaitPromise: new(true)})
	if err == nil && text == "" {
		text, err = w.text(ctx, runtime.EvaluateParams{Expression: s.install + call, AwaitPromise: new(true)})
	}
	if err != nil {
		return reply, err
	}
	err = json.Unmarshal([]byte(text), &reply)
	return reply, err
}
