// The signal-cli skill reads, searches and sends Signal messages through a
// signal-cli daemon, and keeps the history that the daemon does not.
//
// Whatever changes the history, be it an event, a send or an import, is
// gathered in a [batch] and applied in one transaction. The outcome depends on
// neither the order of the changes nor how often they come.
package main

import (
	_ "embed"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/desktopdb"
	"github.com/skillhost/skillhost/sdk/files"
	"github.com/skillhost/skillhost/sdk/signalcli"
)

//go:embed schema.sql
var schema string

//go:embed schema2.sql
var schema2 string

var skill = sdk.New(
	sdk.Info{
		Name:    "signal-cli",
		Version: "1.0.0",
		Summary: "Read, search and send Signal messages through a signal-cli daemon",
		Description: "Name a person by number, UUID, username or unique contact name, and a group by id or unique name. " +
			"A message is named by its author and its timestamp_ms.",
		Services: []sdk.Want{
			{Service: signalcli.Service, Kind: "signal-cli", Level: sdk.Send, Reason: "receive and send messages, and manage contacts and groups"},
			{Service: files.Outbox, Kind: "files", Level: sdk.Read, Reason: "attach files"},
			{Service: desktopdb.Service, Kind: "signal-desktop-db", Level: sdk.Read, Reason: "import the history that Signal Desktop has"},
		},
		Migrations: []string{schema, schema2},
	},
	ingestFeatures,
	upkeepFeatures,
	directoryFeatures,
	readFeatures,
	searchFeatures,
	exportFeatures,
	maintenanceFeatures,
	sendFeatures,
	actionFeatures,
	pollFeatures,
	scheduleFeatures,
	contactFeatures,
	groupFeatures,
	accountFeatures,
	mediaFeatures,
	desktopFeatures,
	importFeatures,
)

func main() { skill.Main() }
