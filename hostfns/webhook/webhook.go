// Package webhook posts short notices to an address of the owner's. They are
// signed as Standard Webhooks, kept on disk, and retried until a 2xx.
package webhook

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/internal/beacon"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
	client "github.com/skillhost/skillhost/sdk/webhook"
)

// Limits of a webhook.
const (
	MaxFieldLength = 500
	MaxWaiting     = 10_000
)

// Service is one webhook.
type Service struct {
	env      hostfns.Env
	settings *kinds.Webhook
	// serving is set in the daemon, where Serve does the posting.
	serving atomic.Bool
	queued  beacon.Beacon

	mu sync.Mutex
	db *sql.DB
}

// New returns the service.
func New(env hostfns.Env, settings *kinds.Webhook) (*Service, error) {
	return &Service{env: env, settings: settings}, nil
}

// Prepare checks a notice. Only the owner gets it, so it is a draft.
func (s *Service) Prepare(_ context.Context, call *hostfns.Call, op string, body []byte) (hostfns.Action, error) {
	action := hostfns.Action{Effect: abi.Draft, ChatsChecked: true}
	switch op {
	case client.OpFlush:
		action.Run = func(ctx context.Context) ([]byte, error) { return hostfns.Reply(s.flush(ctx)) }
		return action, nil
	case client.OpPost:
		notice, err := s.encode(body)
		action.Run = func(ctx context.Context) ([]byte, error) {
			if err := s.enqueue(ctx, noticeID(call, notice), notice); err != nil {
				return nil, err
			}
			return hostfns.Reply(s.flush(ctx))
		}
		return action, err
	default:
		return hostfns.Action{}, hostfns.UnknownOp(op)
	}
}

// encode admits only listed fields with short, plain values, and returns the host's own encoding.
func (s *Service) encode(body []byte) ([]byte, error) {
	fields, err := hostfns.Decode[map[string]json.RawMessage](body)
	if err != nil {
		return nil, err
	}
	for name, value := range fields {
		if !slices.Contains(s.settings.Listed(), name) {
			return nil, abi.Errorf(abi.Refused, "the webhook %s does not list the field %.64q", s.env.Name, name).
				WithHint("it takes %s; the list is fields under [services.%s] in skills.toml", strings.Join(s.settings.Listed(), ", "), s.env.Name)
		}
		text := string(value)
		_ = json.Unmarshal(value, &text) // a number or boolean is measured as written
		if value[0] == '{' || value[0] == '[' || utf8.RuneCountInString(text) > MaxFieldLength {
			return nil, abi.Errorf(abi.Refused, "the field %q must be a number, a boolean or a string of at most %d characters", name, MaxFieldLength)
		}
	}
	return json.Marshal(fields)
}

// noticeID is the same when an event is handled again, so that the receiver can tell a repeat.
func noticeID(call *hostfns.Call, notice []byte) string {
	if call.Once == "" {
		return "msg_" + rand.Text()
	}
	return fmt.Sprintf("msg_%.16x", sha256.Sum256(append([]byte(call.Once), notice...)))
}

// Check only connects, since any request would reach the owner's receiver as a notice.
func (s *Service) Check(ctx context.Context) (string, error) {
	if _, err := s.signer(); err != nil {
		return "", err
	}
	backlog, err := s.backlog(ctx)
	if err == nil && backlog.Problem != "" {
		err = abi.Errorf(abi.Unreachable, "%d notices wait: %s", backlog.Waiting, backlog.Problem).WithHint("start the receiver, or correct url in skills.toml")
	}
	if err != nil {
		return "", err
	}
	finding, err := hostfns.Knock(ctx, new(net.Dialer).DialContext, s.settings.URL)
	return finding + "; notices are signed with " + string(s.secretRef()), err
}
