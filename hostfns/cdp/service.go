// Package cdp is the service for a chat app that is reached over the Chrome
// DevTools Protocol. Skills get no protocol access: the host's own script, in
// the page folder, does every click, key and scroll, and only on the controls
// that the app's profile lists.
package cdp

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
	wire "github.com/skillhost/skillhost/sdk/cdp"
)

// Service is one app.
type Service struct {
	env      hostfns.Env
	settings *kinds.CDP
	script   func() script
	// firstUse is when this home first looked at the app, in any process.
	firstUse func() time.Time

	mu sync.Mutex
	// warm is the connection that the last turn left for the next.
	warm   *connection
	closed bool
	// seen outlasts a restart of the app, so that Serve reports what came meanwhile.
	seen *tracker
}

// New returns the service. It connects when it is first needed.
func New(env hostfns.Env, settings *kinds.CDP) (*Service, error) {
	return &Service{
		env: env, settings: settings, script: sync.OnceValue(func() script { return newScript(settings) }),
		firstUse: sync.OnceValue(func() time.Time { return markFirstUse(env.Home.Service(env.Name)) }),
	}, nil
}

// Close drops the connection, which leaves the app as it is.
func (s *Service) Close() error {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.swapWarm(nil).close()
	return nil
}

// swapWarm keeps a connection, and returns the one that is no longer kept.
func (s *Service) swapWarm(conn *connection) *connection {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed && conn != nil {
		return conn
	}
	conn, s.warm = s.warm, conn
	return conn
}

// Prepare works out what a request does.
func (s *Service) Prepare(ctx context.Context, call *hostfns.Call, op string, body []byte) (hostfns.Action, error) {
	v := s.visit(call)
	switch op {
	case wire.OpTabs:
		return read(v.tabs), nil
	case wire.OpEval:
		return prepare(ctx, body, v.prepareEval)
	case wire.OpExtract:
		return prepare(ctx, body, v.prepareExtract)
	case wire.OpWait:
		return prepare(ctx, body, v.prepareWait)
	case wire.OpClick:
		return prepare(ctx, body, v.prepareClick)
	case wire.OpType:
		return prepare(ctx, body, v.prepareType)
	case wire.OpScroll:
		return prepare(ctx, body, v.prepareScroll)
	case wire.OpChats:
		return prepare(ctx, body, v.prepareChats)
	case wire.OpOpen:
		return prepare(ctx, body, v.prepareOpen)
	case wire.OpMessages:
		return prepare(ctx, body, v.prepareMessages)
	case wire.OpDraft:
		return prepare(ctx, body, v.prepareDraft)
	case wire.OpSubmit:
		return prepare(ctx, body, v.prepareSubmit)
	case wire.OpActivity:
		return prepare(ctx, body, v.prepareActivity)
	default:
		return hostfns.Action{}, hostfns.UnknownOp(op)
	}
}

func prepare[T any](ctx context.Context, body []byte, classify func(context.Context, T) (hostfns.Action, error)) (hostfns.Action, error) {
	request, err := hostfns.Decode[T](body)
	if err != nil {
		return hostfns.Action{}, err
	}
	return classify(ctx, request)
}

// read is an action that only observes, and keeps to the chats that the skill may read.
func read[T any](run func(context.Context) (T, error)) hostfns.Action {
	return hostfns.Action{Effect: abi.Read, ChatsChecked: true, Run: func(ctx context.Context) ([]byte, error) {
		return hostfns.Reply(run(ctx))
	}}
}

// Check reads the chat list as a skill would.
func (s *Service) Check(ctx context.Context) (string, error) {
	call := &hostfns.Call{}
	defer call.Release()
	list, err := s.visit(call).list(ctx, chatQuery{})
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("Signal Desktop answers at %s and shows %d chats", s.settings.URL, len(list.Chats)), nil
}
