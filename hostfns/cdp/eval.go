package cdp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/sdk/abi"
)

const (
	// evalWorld keeps skills' scripts away from the host's own.
	evalWorld      = "skillhost-eval"
	evalTimeoutMS  = 2000
	maxScriptBytes = 64 << 10
	maxEvalLength  = 8 << 20
)

// syntaxFrame compiles a function body and never runs it. A body that compiles
// alone cannot close the braces that evalFrame puts around it.
const syntaxFrame = `try { new Function(%s); '=' } catch (error) { '!' + error }`

// evalFrame turns whatever the script gives or throws into a string while side
// effects are still barred. An object could have its code run afterwards, when
// the browser describes it.
const evalFrame = `(() => { try { try {
  const text = JSON.stringify((function () {
%s
  })()) ?? 'null';
  return text.length > %d ? '!its value is longer than 8 MiB' : '=' + text;
} catch (error) { return '!' + (error.message ?? error); } } catch { return '!it threw'; } })()`

func (v *visit) prepareEval(_ context.Context, source string) (hostfns.Action, error) {
	if len(source) > maxScriptBytes {
		return hostfns.Action{}, abi.Errorf(abi.Usage, "a script can have at most %d KiB", maxScriptBytes>>10)
	}
	// The browser lets an async function pass as harmless, and then runs the "then" of
	// its result with side effects allowed. A keyword has no other spelling, and the
	// browser bars eval and Function, so no script without this word can make one.
	if strings.Contains(source, "async") {
		return hostfns.Action{}, abi.Errorf(abi.Refused, `a script cannot contain "async", because what runs later could change the page`).
			WithHint(`inside a string, write it as "\u0061sync"`)
	}
	return hostfns.Action{Effect: abi.Read, Run: func(ctx context.Context) (value []byte, err error) {
		if secret, err := v.ask[bool](ctx, glance, "showsSecrets", nil); err != nil {
			return nil, err
		} else if secret {
			return nil, abi.Errorf(abi.Refused, "no script runs while Signal Desktop shows its settings or the code that links it").
				WithHint("go to its Chats tab, and try again")
		}
		err = v.use(ctx, func(t *turn) error {
			return t.retry(ctx, func() (err error) {
				value, err = evaluate(ctx, t.conn, source)
				return err
			})
		})
		return value, err
	}}, nil
}

func evaluate(ctx context.Context, conn *connection, source string) ([]byte, error) {
	world, err := conn.world(ctx, evalWorld)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, glanceTimeout)
	defer cancel()
	run := func(params runtime.EvaluateParams) (string, error) {
		params.ContextID, params.Silent = world, new(true)
		reply, err := protocol.Call(ctx, conn, runtime.Evaluate, params)
		if err != nil {
			return "", err
		}
		return textOf(reply.Result, reply.ExceptionDetails)
	}
	body := "return (\n" + strings.TrimRight(source, "; \t\r\n") + "\n);"
	quoted, _ := json.Marshal(body)
	text, err := run(runtime.EvaluateParams{Expression: fmt.Sprintf(syntaxFrame, quoted)})
	if err == nil && text != "=" {
		return nil, abi.Errorf(abi.Usage, "the script is not one JavaScript expression: %s", strings.TrimPrefix(text, "!"))
	} else if err == nil {
		text, err = run(runtime.EvaluateParams{
			Expression: fmt.Sprintf(evalFrame, body, maxEvalLength), ThrowOnSideEffect: new(true), Timeout: evalTimeoutMS,
		})
	}
	switch value, gave := strings.CutPrefix(text, "="); {
	case errors.Is(err, errThrown):
		return nil, abi.Errorf(abi.Refused, "the script could change the page, so no setting allows it").
			WithHint("querySelector, getAttribute and textContent work; closest, matches, cloneNode and getElementById count as changes")
	case err != nil && strings.Contains(err.Error(), "terminated"):
		return nil, abi.Errorf(abi.Failed, "the script ran for more than %d ms and was stopped", evalTimeoutMS)
	case err != nil:
		return nil, err
	case !gave:
		return nil, abi.Errorf(abi.Failed, "the script failed: %s", strings.TrimPrefix(text, "!"))
	default:
		return []byte(value), nil
	}
}
