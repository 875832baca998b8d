package desktopdb

import (
	"cmp"
	"encoding/base64"
	"errors"
	"strings"

	"github.com/ncruces/go-sqlite3"

	api "github.com/skillhost/skillhost/sdk/desktopdb"
)

// directory gives each person and group one id, whichever of their ids a row uses.
type directory struct {
	owner api.Chat
	chats []api.Chat
	// byAnyID is keyed by Desktop's own conversation ids, by UUIDs and by numbers.
	byAnyID map[string]api.Chat
}

func readDirectory(conn *sqlite3.Conn) (*directory, error) {
	columns, err := readTable(conn, "conversations")
	if err != nil {
		return nil, err
	}
	d := &directory{byAnyID: map[string]api.Chat{}}
	// People with a UUID come first, so that a second conversation with only their number joins theirs.
	query := "SELECT id, type, e164, groupId, name, " + columns.optional("serviceId|uuid", "profileFullName|profileName") +
		" FROM conversations ORDER BY length(" + columns.optional("serviceId|uuid") + ") IS NOT 36"
	err = eachRow(conn, query, func(row *sqlite3.Stmt) error {
		conversation := row.ColumnText(0)
		name := strings.Trim(cmp.Or(row.ColumnText(4), row.ColumnText(6)), "\u2068\u2069")
		if row.ColumnText(1) == "group" {
			d.add(api.Chat{ID: groupID(row.ColumnText(3), conversation), Group: true, Name: name}, conversation)
		} else {
			d.addPerson(conversation, strings.ToLower(row.ColumnText(5)), row.ColumnText(2), name)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return d, d.readOwner(conn)
}

// groupID falls back on Desktop's own id for groups from before 2021, whose ids are not base64.
func groupID(id, conversation string) string {
	if _, err := base64.StdEncoding.DecodeString(id); err != nil || id == "" {
		return "desktop:" + conversation
	}
	return id
}

func (d *directory) addPerson(conversation, uuid, number, name string) {
	if strings.HasPrefix(uuid, "pni:") { // stands for the number, not the account
		uuid = ""
	}
	if known, ok := d.byAnyID[cmp.Or(uuid, number)]; ok {
		d.byAnyID[conversation] = known
		return
	}
	d.add(api.Chat{ID: cmp.Or(uuid, number, "desktop:"+conversation), Number: number, Name: name}, conversation, uuid, number)
}

func (d *directory) add(chat api.Chat, ids ...string) {
	d.chats = append(d.chats, chat)
	for _, id := range ids {
		if id != "" {
			d.byAnyID[id] = chat
		}
	}
}

// readOwner reads two settings, each of the form ID.DEVICE.
func (d *directory) readOwner(conn *sqlite3.Conn) error {
	ids := map[string]string{}
	err := eachRow(conn, "SELECT id, json ->> 'value' FROM items WHERE id IN ('uuid_id', 'number_id')", func(row *sqlite3.Stmt) error {
		ids[row.ColumnText(0)], _, _ = strings.Cut(row.ColumnText(1), ".")
		return nil
	})
	d.owner = d.person(ids["uuid_id"], ids["number_id"])
	d.owner.Number = cmp.Or(ids["number_id"], d.owner.Number)
	if err == nil && d.owner.ID == "" {
		return errors.New("it names no account; link Signal Desktop to your phone first")
	}
	return err
}

// person looks up the first id that is set. Someone without a conversation keeps that id.
func (d *directory) person(ids ...string) api.Chat {
	id := cmp.Or(ids...)
	if known, ok := d.byAnyID[id]; ok {
		return known
	}
	id = strings.ToLower(id)
	if known, ok := d.byAnyID[id]; ok {
		return known
	}
	return api.Chat{ID: id}
}
