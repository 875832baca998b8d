// Hello is the smallest skill. "go run ." builds hello.wasm.
package main

import "github.com/skillhost/skillhost/sdk"

type args struct {
	Name string `json:"name" arg:"positional" default:"world" help:"who to greet"`
}

type greeting struct {
	Text string `json:"text"`
}

func greet(_ *sdk.Call, a args) (greeting, error) {
	return greeting{Text: "Hello, " + a.Name + "!"}, nil
}

var skill = sdk.New(sdk.Info{Name: "hello", Summary: "Says hello"},
	sdk.Command(sdk.Spec{Name: "greet", Summary: "Greet someone", Effect: sdk.Read}, greet))

func main() { skill.Main() }
