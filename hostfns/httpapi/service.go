// Package httpapi is the "http" service: requests under one base URL. A URL can
// carry text out, so every request is a send unless the owner trusts the
// service. docs/http.md has the rules.
package httpapi

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
	wire "github.com/skillhost/skillhost/sdk/httpapi"
)

// Limits of one request. What is over one is refused, never cut.
const (
	MaxURLBytes     = 16 << 10
	MaxHeaderBytes  = 64 << 10
	MaxRequestBytes = 1 << 20
	MaxReplyBytes   = 16 << 20
	MaxRedirects    = 5

	defaultTimeout = 30 * time.Second
)

// Service is one web API.
type Service struct {
	env      hostfns.Env
	settings *kinds.HTTP
	base     *url.URL
}

// New returns the service. It connects for each call.
func New(env hostfns.Env, settings *kinds.HTTP) (*Service, error) {
	base, err := url.Parse(settings.URL)
	return &Service{env: env, settings: settings, base: base}, err
}

// Prepare checks a request and works out its effect. It looks nothing up, not even in DNS.
func (s *Service) Prepare(_ context.Context, call *hostfns.Call, op string, body []byte) (hostfns.Action, error) {
	if op != wire.OpRequest {
		return hostfns.Action{}, hostfns.UnknownOp(op)
	}
	given, err := hostfns.Decode[wire.Request](body)
	if err != nil {
		return hostfns.Action{}, err
	}
	r, err := s.check(given)
	if err != nil {
		return hostfns.Action{}, err
	}
	if s.settings.Trusted && r.observes() {
		return hostfns.Action{Op: r.Method, Effect: abi.Read, ChatsChecked: true, Run: func(ctx context.Context) ([]byte, error) {
			via, _ := call.Hold(s, s.newTransport) // making one cannot fail
			return s.exchange(ctx, via, r, abi.Read)
		}}, nil
	}
	content, err := s.content(r, given.URL)
	action := hostfns.Action{Op: r.Method, Effect: abi.Send, Intent: &gate.Intent{Content: content}}
	if r.observes() {
		action.Hint = fmt.Sprintf("a URL can carry text out, so this counts as a send until you set trusted = true under [services.%s]", s.env.Name)
	}
	return action, err
}

// Deliver makes an approved request. Any status is an answer, and so counts as sent.
func (s *Service) Deliver(ctx context.Context, _ *hostfns.Call, intent *gate.Intent) ([]byte, error) {
	approved, err := hostfns.Decode[wire.Request](intent.Payload)
	if err != nil {
		return nil, err
	}
	r, err := s.check(approved) // the base URL may have changed since
	if err != nil {
		return nil, err
	}
	// Go repeats some requests when a reused connection breaks, so a send gets a new one.
	via, _ := s.newTransport()
	via.DisableKeepAlives = true
	return s.exchange(ctx, via, r, abi.Send)
}

// Check reads the secrets and connects. It makes no request, since any could have an effect.
func (s *Service) Check(ctx context.Context) (string, error) {
	if _, err := readSecrets(s.settings, s.env.ConfigDir); err != nil {
		return "", err
	}
	via, _ := s.newTransport() // making one cannot fail
	return hostfns.Knock(ctx, via.DialContext, s.settings.URL)
}

// Resolve knows one recipient, the service itself, by its name or its server's.
// No name at all means it too, if the skill can send nowhere else.
func (s *Service) Resolve(_ context.Context, call *hostfns.Call, typed string) (abi.Recipient, error) {
	typed = strings.TrimSpace(typed)
	if strings.EqualFold(typed, s.env.Name) || strings.EqualFold(typed, s.base.Host) || typed == "" && !s.sendsElsewhere(call) {
		return s.recipient(), nil
	}
	return abi.Recipient{}, abi.Errorf(abi.Usage, "%q does not name the service %s", typed, s.env.Name)
}

func (s *Service) sendsElsewhere(call *hostfns.Call) bool {
	for name, service := range s.env.Config().Services {
		if name != s.env.Name && call.Grant.Granted(service) == abi.Send && policy.Wanted(call.Manifest, service) == abi.Send {
			return true
		}
	}
	return false
}

// recipient is what send_to lists: the service's name.
func (s *Service) recipient() abi.Recipient { return abi.Recipient{ID: s.env.Name, Name: s.base.Host} }
