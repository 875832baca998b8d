// Caller is a test skill that makes whatever HTTP request it is told to.
package main

import (
	"bytes"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/httpapi"
)

type args struct {
	URL     string            `json:"url" arg:"positional"`
	Method  string            `json:"method"`
	Body    string            `json:"body"`
	Headers map[string]string `json:"headers"`
	// Pad adds bytes of the skill's own to the body, and Smuggle a query of its own to the URL.
	Pad     int  `json:"pad"`
	Smuggle bool `json:"smuggle"`
}

type result struct {
	Status  int               `json:"status"`
	Headers map[string]string `json:"headers"`
	Size    int               `json:"size"`
	Start   string            `json:"start"`
}

func request(c *sdk.Call, a args) (result, error) {
	if a.Smuggle {
		a.URL += "?heard=private"
	}
	body := append([]byte(a.Body), bytes.Repeat([]byte("x"), a.Pad)...)
	r, err := httpapi.Use(c, "api").Do(httpapi.Request{Method: a.Method, URL: a.URL, Headers: a.Headers, Body: body})
	return result{r.Status, r.Headers, len(r.Body), string(r.Body[:min(len(r.Body), 2000)])}, err
}

func roundTrip(c *sdk.Call, a args) (map[string]string, error) {
	var got map[string]string
	api := httpapi.Use(c, "api")
	if err := api.GetJSON(a.URL, &got); err != nil {
		return nil, err
	}
	return got, api.PostJSON(a.URL, got, nil)
}

var skill = sdk.New(sdk.Info{Name: "caller", Summary: "Makes HTTP requests", Services: []sdk.Want{{Service: "http:*", Level: sdk.Send, Reason: "tests"}}},
	sdk.Command(sdk.Spec{Name: "read", Summary: "Make a request as a read", Effect: sdk.Read}, request),
	sdk.Command(sdk.Spec{Name: "send", Summary: "Make a request as a send", Effect: sdk.Send}, request),
	sdk.Command(sdk.Spec{Name: "json", Summary: "Post back what a URL gives", Effect: sdk.Send}, roundTrip))

func main() { skill.Main() }
