// Package httpapi is the client for an "http" service: a web API under one base
// URL. Every request is a send, unless the owner trusts the service; then GET
// and HEAD are reads.
package httpapi

import (
	"encoding/json"
	"fmt"

	"github.com/skillhost/skillhost/sdk"
)

// OpRequest takes a Request and gives a Response.
const OpRequest = "request"

// Request is one HTTP request. The host adds the service's secrets.
type Request struct {
	// Method is GET if empty.
	Method string `json:"method,omitempty"`
	// URL is a path under the base URL, with its query, or a whole URL under it.
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    []byte            `json:"body,omitempty"`
}

// Response is the server's answer, whatever its status.
type Response struct {
	Status int `json:"status"`
	// Headers has lower-case names. Repeated values are joined by commas.
	Headers map[string]string `json:"headers"`
	Body    []byte            `json:"body"`
}

// Client makes requests to one service.
type Client struct {
	call    *sdk.Call
	service string
}

// Use returns the client of the service with this name.
func Use(c *sdk.Call, service string) Client { return Client{c, service} }

// Do makes a request. A status such as 404 is no error.
func (c Client) Do(request Request) (Response, error) {
	var response Response
	err := c.call.Request(c.service, OpRequest, request, &response)
	return response, err
}

// GetJSON fetches url and decodes a 2xx reply into out.
func (c Client) GetJSON(url string, out any) error {
	return c.exchange(Request{URL: url, Headers: map[string]string{"Accept": "application/json"}}, out)
}

// PostJSON posts in as JSON and decodes a 2xx reply into out, unless out is nil.
func (c Client) PostJSON(url string, in, out any) error {
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	return c.exchange(Request{Method: "POST", URL: url, Headers: map[string]string{"Content-Type": "application/json"}, Body: body}, out)
}

func (c Client) exchange(request Request, out any) error {
	response, err := c.Do(request)
	switch {
	case err != nil:
		return err
	case response.Status/100 != 2:
		return fmt.Errorf("%s answered with status %d", c.service, response.Status)
	case out == nil:
		return nil
	}
	if err := json.Unmarshal(response.Body, out); err != nil {
		return fmt.Errorf("the reply of %s: %w", c.service, err)
	}
	return nil
}
