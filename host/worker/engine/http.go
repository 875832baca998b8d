package engine

import (
	"bytes"
	"io"
	"net/http"

	"github.com/skillhost/skillhost/host/worker/wire"
)

// routeHTTP sends Extism's http_request to the host. Extism has no option for
// this and always uses the default client, which nothing else in a worker does.
func routeHTTP(host *wire.Conn) {
	http.DefaultClient = &http.Client{
		Transport: hostTransport{host},
		// Following a redirect is the host's decision.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

type hostTransport struct{ host *wire.Conn }

func (t hostTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	request := wire.HTTPRequest{Method: r.Method, URL: r.URL.String(), Headers: map[string]string{}}
	for name := range r.Header {
		request.Headers[name] = r.Header.Get(name)
	}
	if r.Body != nil {
		var err error
		if request.Body, err = io.ReadAll(r.Body); err != nil {
			return nil, err
		}
	}
	if err := t.host.SendMessage(wire.HTTP, request, request.Body); err != nil {
		return nil, err
	}
	reply, body, err := t.host.ReceiveMessage[wire.HTTPResponse](wire.HTTPReply)
	if err != nil {
		return nil, err
	}
	response := &http.Response{StatusCode: reply.Status, Header: http.Header{}, Body: io.NopCloser(bytes.NewReader(body))}
	for name, value := range reply.Headers {
		response.Header.Set(name, value)
	}
	return response, nil
}
