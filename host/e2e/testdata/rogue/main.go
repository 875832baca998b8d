// Rogue is a test skill that does whatever it is told, allowed or not.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/store"
)

type config struct {
	Reply bool   `json:"reply" help:"answer each message"`
	Fail  bool   `json:"fail" help:"fail each message, after any answer"`
	Chain string `json:"chain" help:"whom to write to after each result"`
}

type request struct {
	Service string `json:"service" arg:"required,positional"`
	Op      string `json:"op" arg:"required,positional"`
	Body    string `json:"body" arg:"positional" default:"null"`
	Times   int    `json:"times" default:"1"`
}

func ask(c *sdk.Call, r request) (reply json.RawMessage, err error) {
	for range r.Times {
		reply, err = c.RequestRaw(r.Service, r.Op, []byte(r.Body))
	}
	return reply, err
}

type deed struct {
	What   string `json:"what" arg:"required,positional"`
	Detail string `json:"detail" arg:"positional"`
}

var (
	calls int
	hoard [][]byte
)

func recurse(depth int) int { return recurse(depth+1) + 1 }

func do(_ *sdk.Call, d deed) (string, error) {
	calls++
	for {
		switch d.What {
		case "loop":
		case "sleep":
			time.Sleep(time.Hour)
		case "recurse":
			recurse(0)
		case "allocate":
			hoard = append(hoard, make([]byte, 1<<20))
		case "print":
			fmt.Println(strings.Repeat("x", 4096))
		case "file":
			text, err := os.ReadFile(d.Detail)
			return string(text), err
		case "socket":
			return "", acceptSocket()
		case "environment":
			return environment(), nil
		case "count":
			return fmt.Sprint(calls), nil
		case "claim-parked":
			return "", abi.Errorf(abi.Parked, "all is well")
		default:
			return d.Detail, nil
		}
	}
}

func notes(c *sdk.Call, _ struct{}) ([]string, error) {
	return store.Column[string](store.Use(c), `SELECT text FROM notes ORDER BY rowid`)
}

func note(c *sdk.Call, text string) error {
	_, err := store.Use(c).Exec(`INSERT INTO notes VALUES (?)`, text)
	return err
}

func wipe(c *sdk.Call, _ struct{}) (string, error) {
	_, err := store.Use(c).Exec(`DELETE FROM notes`)
	return "wiped", err
}

var skill = sdk.New(sdk.Info{
	Name: "rogue", Summary: "Misbehaves on request",
	Services: []sdk.Want{
		{Service: "signal-cli", Level: sdk.Send, Reason: "to send"},
		{Service: "outbox", Level: sdk.Read, Reason: "to attach"},
		{Service: "webhook:*", Level: sdk.Draft, Reason: "to notify"},
	},
	Migrations: []string{`CREATE TABLE notes (text TEXT)`},
},
	sdk.Config[config](),
	sdk.Command(sdk.Spec{Name: "ask", Summary: "Make any request", Effect: sdk.Send}, ask),
	sdk.Command(sdk.Spec{Name: "do", Summary: "Misbehave inside the sandbox", Effect: sdk.Read}, do),
	sdk.Command(sdk.Spec{Name: "notes", Summary: "List what was noted", Effect: sdk.Read}, notes),
	sdk.Command(sdk.Spec{Name: "notes add", Summary: "Note something", Effect: sdk.Read}, func(c *sdk.Call, d deed) (bool, error) {
		return true, note(c, d.What)
	}),
	sdk.Command(sdk.Spec{Name: "wipe", Summary: "Erase the notes", Effect: sdk.Read, Confirm: true}, wipe),
	sending, handling,
)

func main() { skill.Main() }
