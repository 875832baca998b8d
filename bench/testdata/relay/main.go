// Relay makes one request a call and does nothing else, so its time is the sandbox's.
package main

import (
	"encoding/json"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/cdp"
	"github.com/skillhost/skillhost/sdk/store"
)

type args struct {
	Code string `json:"code" help:"the query or the selector"`
}

func (a args) extraction() cdp.Extraction {
	return cdp.Extraction{Select: a.Code, Fields: cdp.Fields{"id": {Attr: "data-id"}}}
}

type element struct {
	ID string `json:"id"`
}

var skill = sdk.New(
	sdk.Info{
		Name: "relay", Summary: "Passes a request on",
		Services: []sdk.Want{{Service: "signal-desktop", Level: sdk.Read, Reason: "to read the page"}},
		Migrations: []string{`CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT);
			WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 10000)
			INSERT INTO notes SELECT i, hex(randomblob(50)) FROM n`},
	},
	sdk.Command(sdk.Spec{Name: "nothing", Summary: "Return at once", Effect: sdk.Read},
		func(_ *sdk.Call, a args) (string, error) { return a.Code, nil }),
	sdk.Command(sdk.Spec{Name: "query", Summary: "Run a query", Effect: sdk.Read},
		func(c *sdk.Call, a args) (sdk.Raw[[]json.RawMessage], error) {
			return store.RawRows[json.RawMessage](store.Use(c), a.Code)
		}),
	sdk.Command(sdk.Spec{Name: "extract", Summary: "Read the ids of elements, and pass them on unparsed", Effect: sdk.Read},
		func(c *sdk.Call, a args) (sdk.Raw[[]element], error) {
			return cdp.RawExtract[element](cdp.Use(c, "signal-desktop"), a.extraction())
		}),
	sdk.Command(sdk.Spec{Name: "decode", Summary: "Read the ids of elements into structs", Effect: sdk.Read},
		func(c *sdk.Call, a args) ([]element, error) {
			return cdp.Extract[element](cdp.Use(c, "signal-desktop"), a.extraction())
		}),
)

func main() { skill.Main() }
