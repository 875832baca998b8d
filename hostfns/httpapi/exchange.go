package httpapi

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/skillhost/skillhost"
	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/sdk/abi"
	wire "github.com/skillhost/skillhost/sdk/httpapi"
)

// exchange makes a request and returns the encoded reply. A read follows
// redirects. A send does not, since only this very request was approved.
func (s *Service) exchange(ctx context.Context, via transport, r *request, effect abi.Effect) ([]byte, error) {
	keys, err := readSecrets(s.settings, s.env.ConfigDir)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(s.settings.Timeout.Duration, defaultTimeout))
	defer cancel()
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})

	response, err := roundTrip(ctx, via, r, keys)
	for hops := 0; err == nil && effect == abi.Read && redirects(response); hops++ {
		_ = response.Body.Close()
		if r, err = s.follow(r, response.Header.Get("Location"), hops); err == nil {
			response, err = roundTrip(ctx, via, r, keys)
		}
	}
	var reply wire.Response
	if err == nil {
		reply, err = s.readReply(response, keys)
	}
	if err != nil {
		failure := s.explain(err, connected.Load(), effect)
		failure.Message = keys.mask.Replace(failure.Message)
		return nil, failure
	}
	return hostfns.Reply(reply, nil)
}

func roundTrip(ctx context.Context, via transport, r *request, keys *secrets) (*http.Response, error) {
	out, err := http.NewRequestWithContext(ctx, r.Method, r.URL, bytes.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	out.Header.Set("User-Agent", "skillhost/"+skillhost.Version)
	for name, value := range r.Headers {
		out.Header.Set(name, value)
	}
	keys.addTo(out)
	return via.RoundTrip(out)
}

func redirects(response *http.Response) bool {
	return slices.Contains([]int{301, 302, 303, 307, 308}, response.StatusCode) && response.Header.Get("Location") != ""
}

// follow checks a redirect as if the skill had asked for it. The location may hold a secret, so no error quotes it.
func (s *Service) follow(from *request, location string, hops int) (*request, error) {
	if hops == MaxRedirects {
		return nil, abi.Errorf(abi.Refused, "%s redirected more than %d times", s.env.Name, MaxRedirects)
	}
	if target, err := from.target.Parse(location); err == nil && under(s.base, target) {
		given := from.Request
		given.URL = target.String()
		if next, err := s.check(given); err == nil && next.observes() {
			return next, nil
		}
	}
	return nil, abi.Errorf(abi.Refused, "%s redirected to a place outside its base URL, %s", s.env.Name, s.base).
		WithHint("if the API has moved, correct url under [services.%s]", s.env.Name)
}

func (s *Service) readReply(response *http.Response, keys *secrets) (wire.Response, error) {
	defer response.Body.Close()
	reply := wire.Response{Status: response.StatusCode, Headers: map[string]string{}}
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxReplyBytes+1))
	encoding := strings.ToLower(response.Header.Get("Content-Encoding"))
	switch {
	case err != nil:
		return reply, err
	case len(body) > MaxReplyBytes:
		return reply, abi.Errorf(abi.Refused, "the reply of %s (status %d) is over the limit of %d MiB", s.env.Name, reply.Status, MaxReplyBytes>>20).
			WithHint("ask for less at a time")
	case !s.settings.HasSecrets():
		reply.Body = body
	case len(body) > 0 && encoding != "" && encoding != "identity":
		return reply, abi.Errorf(abi.Refused, "the reply of %s is compressed in a way that was not asked for, so secrets cannot be removed from it", s.env.Name)
	default:
		reply.Body = []byte(keys.mask.Replace(string(body)))
		response.Header.Del("Set-Cookie") // a session is as good as the secret that opened it
		if len(reply.Body) != len(body) {
			response.Header.Del("Content-Length")
		}
	}
	for name, values := range response.Header {
		reply.Headers[strings.ToLower(name)] = keys.mask.Replace(strings.Join(values, ", "))
	}
	return reply, nil
}

// explain gives a failure the code that says whether the request left.
func (s *Service) explain(err error, connected bool, effect abi.Effect) *abi.Error {
	known, ours := errors.AsType[*abi.Error](err)
	switch {
	case connected && effect == abi.Send:
		return abi.Errorf(abi.Unknown, "the request to %s left, but its reply is lost: %v", s.env.Name, err).
			WithHint("it may have had its effect; check that before you make it again")
	case ours:
		return abi.AsError(known)
	case connected:
		return abi.Errorf(abi.Failed, "%s gave no whole reply: %v", s.env.Name, err)
	default:
		return abi.Errorf(abi.Unreachable, "%s cannot be reached: %v", s.env.Name, err).
			WithHint("check the network, and url under [services.%s]", s.env.Name)
	}
}
