package main

import (
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/store"
)

var exportFeatures = sdk.Command(sdk.Spec{
	Name: "export_messages", Effect: sdk.Read, Long: true, Summary: "Export stored messages as JSON or CSV, oldest first",
	Description: "For archives and spreadsheets; to read a chat, use get_conversation. On the command line the document itself is written, at any size.",
}, exportMessages)

type exportArgs struct {
	Format    string `json:"format" default:"json" enum:"json,csv" arg:"positional" help:"the kind of document"`
	Recipient string `json:"recipient" help:"only this person's or group's chat"`
	Since     string `json:"since" arg:"time" help:"only messages from this time on, such as 2027-03-14"`
}

// Export is a whole document in a string.
type Export struct {
	Format string `json:"format"`
	Data   string `json:"data"`
}

const csvColumns = idColumn + `, local_time(m.id >> 20) AS timestamp, a.address AS sender, a.label AS sender_name,
	iif(a.id = 1 AND c.group_id IS NULL, c.address) AS recipient, c.group_id, iif(c.group_id IS NOT NULL, c.label) AS group_name,
	m.body, m.quote >> 20 AS quote_id, NOT m.unread AS "is_read:bool"`

func exportMessages(c *sdk.Call, args exportArgs) (sdk.Raw[Export], error) {
	query, err := exportQuery(c, args)
	if err != nil {
		return nil, err
	}
	if _, err := freshness(c); err != nil {
		return nil, err
	}
	if _, err := readHistory(c); err != nil {
		return nil, err
	}
	db := store.Use(c)
	before, after := `{"format":"`+args.Format+`","data":`, "}\n"
	if !c.CanStream() {
		answers, err := db.Batch(query)
		if err != nil {
			return nil, err
		}
		return append(append([]byte(before), answers[0]...), '}'), nil
	}
	if c.WantsText() {
		before, after = "", ""
	}
	file, err := db.ExportBetween(before, query, after)
	if err != nil {
		return nil, err
	}
	return sdk.Raw[Export](`{"format":"` + args.Format + `","data":""}`), c.Write(file)
}

func exportQuery(c *sdk.Call, args exportArgs) (store.Statement, error) {
	first, err := firstID(args.Since)
	if err != nil {
		return store.Statement{}, err
	}
	query := store.Statement{SQL: `SELECT ` + messageColumns, Args: []any{first}, Shape: store.AsJSONText}
	if args.Format == "csv" {
		query.SQL, query.Shape = `SELECT `+csvColumns, store.AsCSV
	}
	which := mayRead("+m.chat")
	if args.Recipient != "" {
		chat, err := findChat(c, args.Recipient)
		if err != nil {
			return query, err
		}
		which, query.Args = `m.chat = ?`, append(query.Args, chat)
	}
	query.SQL += messageTables + `WHERE m.id >= ? AND ` + which + ` ORDER BY m.id`
	return query, nil
}
