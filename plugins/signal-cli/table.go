package main

import (
	"strconv"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/signalcli"
	"github.com/skillhost/skillhost/sdk/store"
)

// longList is how people see a list that can have thousands of rows. The store lays it out.
type longList struct {
	// columns select the table from the rows that programs get.
	columns string
	// none stands for a table without rows.
	none string
}

// query gives the rows in the form that the caller wants. Its answer goes to result.
func (l longList) query(c *sdk.Call, rows string, args ...any) store.Statement {
	if c.WantsText() {
		return store.SQL(`SELECT `+l.columns+` FROM (`+rows+`) entry`, args...).As(store.AsTable)
	}
	return store.SQL(rows, args...).As(store.AsRows)
}

func (l longList) result(answers [][]byte, err error) ([]byte, error) {
	switch {
	case err != nil:
		return nil, err
	case string(answers[0]) == "null":
		return strconv.AppendQuote(nil, l.none+"\n"), nil
	default:
		return answers[0], nil
	}
}

func (l longList) read(c *sdk.Call, rows string, args ...any) ([]byte, error) {
	return l.result(store.Use(c).Batch(l.query(c, rows, args...)))
}

// relay gives one of the daemon's lists, which programs get as it is. Each is entry.value.
func (l longList) relay(c *sdk.Call, list, who string) ([]byte, error) {
	entries, err := signalcli.New(c).List(list, signalcli.Lookup{Who: who})
	if err != nil || !c.WantsText() {
		return entries, err
	}
	return l.read(c, `SELECT value FROM jsonb_each(?)`, store.JSON(entries))
}

// shortTimeOf is [shortTime] in SQL.
func shortTimeOf(iso string) string { return `replace(substr(` + iso + `, 1, 16), 'T', ' ')` }

// tableOr says so when a table has only its heading.
func tableOr(table sdk.Table, empty string) string {
	if len(table) == 1 {
		return empty + "\n"
	}
	return table.String()
}
