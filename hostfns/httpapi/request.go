package httpapi

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/http/httpguts"

	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
	wire "github.com/skillhost/skillhost/sdk/httpapi"
)

// request is a skill's request, checked. Its URL is whole.
type request struct {
	wire.Request
	target *url.URL
}

func (s *Service) check(given wire.Request) (*request, error) {
	method := cmp.Or(strings.ToUpper(given.Method), http.MethodGet)
	switch {
	case !slices.Contains([]string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}, method):
		return nil, abi.Errorf(abi.Refused, "no setting allows the method %.20q", given.Method)
	case len(given.URL) > MaxURLBytes:
		return nil, abi.Errorf(abi.Refused, "the URL is over the limit of %d KiB", MaxURLBytes>>10)
	case len(given.Body) > MaxRequestBytes:
		return nil, abi.Errorf(abi.Refused, "the request's body is over the limit of %d MiB", MaxRequestBytes>>20)
	case len(given.Body) > 0 && (method == http.MethodGet || method == http.MethodHead):
		return nil, abi.Errorf(abi.Refused, "a %s request takes no body", method)
	}
	target, err := locate(s.base, given.URL)
	if err != nil {
		return nil, err
	}
	headers, err := s.checkHeaders(given.Headers)
	if err != nil {
		return nil, err
	}
	return &request{wire.Request{Method: method, URL: target.String(), Headers: headers, Body: given.Body}, target}, s.checkPlace(target)
}

func (s *Service) checkHeaders(given map[string]string) (map[string]string, error) {
	headers, size := map[string]string{}, 0
	for name, value := range given {
		size += len(name) + len(value) + len(": \r\n")
		name = http.CanonicalHeaderKey(name)
		_, twice := headers[name]
		// Some servers read "_" in a name as "-".
		switch folded := strings.ToLower(strings.ReplaceAll(name, "_", "-")); {
		case size > MaxHeaderBytes:
			return nil, abi.Errorf(abi.Refused, "the request's headers are over the limit of %d KiB", MaxHeaderBytes>>10)
		case twice || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value):
			return nil, abi.Errorf(abi.Usage, "the header %.100q is malformed or given twice", name)
		case reroutes(folded):
			return nil, abi.Errorf(abi.Refused, "no setting allows the header %s, which can change what the request means", name)
		case folded == "range" && s.settings.HasSecrets():
			return nil, abi.Errorf(abi.Refused, "a service with secrets takes no Range header, since a part of one could not be removed from the reply")
		case !slices.Contains([]string{"accept-encoding", "connection", "content-length", "expect", "keep-alive", "te"}, folded):
			headers[name] = value // those others are the host's own business
		}
	}
	return headers, nil
}

func reroutes(header string) bool {
	return slices.Contains([]string{
		"host", "upgrade", "transfer-encoding", "trailer", "forwarded", "x-host",
		"x-http-method", "x-http-method-override", "x-method-override", "x-original-url", "x-rewrite-url",
	}, header) || strings.HasPrefix(header, "proxy-") || strings.HasPrefix(header, "x-forwarded-")
}

// overridesMethod finds the query key by which many frameworks turn one method into another.
func (r *request) overridesMethod() bool {
	return slices.ContainsFunc(strings.FieldsFunc(r.target.RawQuery, func(c rune) bool { return c == '&' || c == ';' }), func(pair string) bool {
		key, _, _ := strings.Cut(pair, "=")
		key, _ = url.QueryUnescape(key) // a malformed key is no such key
		return strings.EqualFold(key, "_method")
	})
}

func (r *request) observes() bool {
	return (r.Method == http.MethodGet || r.Method == http.MethodHead) && !r.overridesMethod()
}

// content shows the whole request. typedURL is the URL as the skill gave it, which --yes compares.
func (s *Service) content(r *request, typedURL string) (gate.Content, error) {
	payload, err := json.Marshal(r.Request)
	content := gate.Content{
		Action: "make an HTTP request", Recipients: []abi.Recipient{s.recipient()}, Payload: payload,
		Details:  []gate.Detail{{Label: "Request", Value: r.Method + " " + r.URL}},
		FreeText: []string{typedURL, string(r.Body)},
		// Replacing or deleting something is no message, so no standing rule covers it.
		Routine: r.observes() || r.Method == http.MethodPost && !r.overridesMethod(),
	}
	if !content.Routine {
		content.FreeText = append(content.FreeText, r.Method)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Headers)) {
		line := name + ": " + r.Headers[name]
		content.Details = append(content.Details, gate.Detail{Label: "Header", Value: line})
		if !namesFormat(name, r.Headers[name]) {
			content.FreeText = append(content.FreeText, line)
		}
	}
	if s.settings.HasSecrets() {
		content.Details = append(content.Details, gate.Detail{Label: "Secrets", Value: "those of the service are added"})
	}
	if content.Text = string(r.Body); !utf8.Valid(r.Body) {
		content.Text = base64.StdEncoding.EncodeToString(r.Body)
		content.Details = append(content.Details, gate.Detail{Label: "Body", Value: "not text; shown in base64"})
	}
	return content, err
}

// namesFormat reports whether a header only picks one of a few formats, and so is no free text.
func namesFormat(name, value string) bool {
	return (name == "Accept" || name == "Content-Type") && slices.Contains([]string{
		"*/*", "application/json", "application/x-www-form-urlencoded", "text/plain", "text/plain; charset=utf-8",
	}, value)
}
