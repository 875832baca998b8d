package main

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/cdp"
)

var pageFeatures = sdk.Group(
	sdk.Command(sdk.Spec{Name: "tabs", Aliases: []string{"status"}, Effect: sdk.Read,
		Summary: "Find Signal Desktop's window, and check that it answers"}, tabs),
	sdk.Command(sdk.Spec{Name: "eval", Effect: sdk.Read,
		Summary: "Evaluate a JavaScript expression on the page, without side effects"}, eval),
)

type tabList struct {
	OK    bool      `json:"ok"`
	Count int       `json:"count"`
	Tabs  []cdp.Tab `json:"tabs"`
}

func tabs(c *sdk.Call, _ struct{}) (tabList, error) {
	found, err := app(c).Tabs()
	return tabList{OK: true, Count: len(found), Tabs: found}, err
}

// Text starts with the id alone, for scripts.
func (l tabList) Text() string {
	var out strings.Builder
	for _, tab := range l.Tabs {
		fmt.Fprintf(&out, "%s\n  url:   %s\n  title: %s\n", tab.ID, tab.URL, tab.Title)
	}
	return out.String()
}

type evalArgs struct {
	Expression string `json:"expression" arg:"required,rest,stdin" help:"JavaScript, such as document.title"`
}

type evaluated struct {
	OK    bool            `json:"ok"`
	Value json.RawMessage `json:"value"`
}

func eval(c *sdk.Call, args evalArgs) (evaluated, error) {
	value, err := app(c).Eval(args.Expression)
	return evaluated{OK: true, Value: value}, err
}

// Text shows a string as it is, and any other value as JSON.
func (e evaluated) Text() string {
	var text string
	if e.Value[0] != '"' || json.Unmarshal(e.Value, &text) != nil {
		text = string(e.Value)
	}
	return text + "\n"
}
