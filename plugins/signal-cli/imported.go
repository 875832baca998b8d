package main

import (
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/desktopdb"
	"github.com/skillhost/skillhost/sdk/store"
)

var importFeatures = sdk.Command(sdk.Spec{
	Name: "import_messages", Effect: sdk.Read, Writes: true, Long: true, CommandLineOnly: true,
	Summary: `Store one page of messages for "host import signal-mcp"`,
}, importMessages)

// importMessages takes another program's history in the form of Signal Desktop's, and counts what was new.
func importMessages(c *sdk.Call, args struct {
	Owner    string           `json:"owner" arg:"required" help:"the account's number"`
	Chats    []desktopdb.Chat `json:"chats"`
	Messages string           `json:"messages" arg:"required" help:"a JSON list of messages"`
},
) (int64, error) {
	owner, err := store.Value[string](store.Use(c), `SELECT number FROM parties WHERE id = ?`, ownerID)
	if err != nil {
		return 0, err
	}
	if owner != "" && owner != args.Owner {
		return 0, abi.Errorf(abi.Usage, "the messages are of %s, which is not the account of this store (%s)", args.Owner, owner)
	}
	chats := map[string]desktopdb.Chat{}
	for _, chat := range args.Chats {
		chats[chat.ID] = chat
	}
	return desktopPage{new(batch), chats, args.Owner}.store(c, desktopdb.Page{Count: 1, Messages: []byte(args.Messages)})
}
