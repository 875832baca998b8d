// Package signalcli is the service of kind "signal-cli": a daemon that the
// owner runs, reached over its HTTP interface.
//
// The daemon ignores keys that it does not know and accepts each under several
// spellings, so nothing that a skill writes is passed on. Requests are decoded
// into the types of the skills' client and encoded afresh.
package signalcli

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/kinds"
	api "github.com/skillhost/skillhost/sdk/signalcli"
)

// Service is one signal-cli daemon and one account on it.
type Service struct {
	env           hostfns.Env
	url           string
	configured    string // the account in skills.toml, if any
	phoneApproval bool
	client        *http.Client
	waits         waits

	mu    sync.Mutex
	owner *api.Account
	book  *addressBook

	contacts atomic.Pointer[list[api.Contact]]
	groups   atomic.Pointer[list[api.Group]]
}

// waits are the service's patience. Tests shorten them.
type waits struct {
	lookup, send time.Duration
	// silence is a little over three of the daemon's keep-alives.
	silence time.Duration
	// noteWindow is the span in which at most notesPerWindow approval notes go out.
	noteWindow time.Duration
}

// New makes the service. It connects when it is first used.
func New(env hostfns.Env, settings *kinds.SignalCLI) (*Service, error) {
	return &Service{
		env:           env,
		url:           strings.TrimSuffix(strings.TrimRight(settings.URL, "/"), "/api/v1/rpc"),
		configured:    string(policy.NormalID(settings.Account)),
		phoneApproval: settings.PhoneApproval == nil || *settings.PhoneApproval,
		client:        newHTTPClient(),
		waits:         waits{lookup: time.Minute, send: 5 * time.Minute, silence: 50 * time.Second, noteWindow: time.Minute},
	}, nil
}

// Prepare classifies a request. Whatever is in neither table is refused.
func (s *Service) Prepare(ctx context.Context, call *hostfns.Call, op string, body []byte) (hostfns.Action, error) {
	if describe := changeFor(op); describe != nil {
		return s.prepareChange(ctx, call, op, body, describe)
	}
	return s.prepareRead(call, op, body)
}
