package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/desktopdb"
	"github.com/skillhost/skillhost/sdk/signalcli"
	"github.com/skillhost/skillhost/sdk/store"
)

// syncOverlap is how far back a sync looks again. Signal lets a message be edited or deleted for two days at most.
const syncOverlap = 3 * 24 * time.Hour

var desktopFeatures = sdk.Group(
	sdk.Command(sdk.Spec{
		Name: "import_desktop", Effect: sdk.Read, Writes: true, Long: true,
		Summary:     "Copy Signal Desktop's whole history into the local store",
		Description: "Signal's files are only read, and it may keep running. A message that is already stored is not added again.",
	}, importAll),
	sdk.Command(sdk.Spec{
		Name: "sync_desktop", Effect: sdk.Read, Writes: true, Long: true,
		Summary: "Copy what is new in Signal Desktop since the last import",
	}, syncDesktop),
)

// Imported says what an import did.
type Imported struct {
	Imported int64  `json:"imported"`
	Skipped  int64  `json:"skipped" help:"how many were stored already, or in a sync had been deleted here"`
	Total    int64  `json:"total"`
	Newest   int64  `json:"max_ts_ms"`
	Platform string `json:"platform"`
	Source   string `json:"source"`
}

// Text sums the import up for people.
func (i Imported) Text() string {
	return fmt.Sprintf("Imported %d of %d messages from %s; %d were not new.\n", i.Imported, i.Total, i.Source, i.Skipped)
}

// desktopCounts lets Synced embed an Imported, whose own first field has that name.
type desktopCounts = Imported

// Synced says what a sync did.
type Synced struct {
	desktopCounts
	Since       *string `json:"since" help:"the time of the newest message that the last import saw"`
	Incremental bool    `json:"incremental"`
}

// desktopMark is how far the last whole import or sync got.
type desktopMark struct {
	Source string `json:"source"`
	Row    int64  `json:"row"`
	Newest int64  `json:"newest"`
}

func importAll(c *sdk.Call, _ struct{}) (Imported, error) {
	result, err := importDesktop(c, desktopMark{})
	if err == nil {
		_, err = store.Use(c).Exec(`DELETE FROM meta WHERE key GLOB 'erased *'`) // those messages are back
	}
	return result, err
}

func syncDesktop(c *sdk.Call, _ struct{}) (Synced, error) {
	last, err := store.Value[desktopMark](store.Use(c), `SELECT value AS "mark:json" FROM meta WHERE key = 'desktop'`)
	if err != nil {
		return Synced{}, err
	}
	result, err := importDesktop(c, last)
	synced := Synced{desktopCounts: result, Incremental: last.Newest > 0 && last.Source == result.Source}
	if synced.Incremental {
		synced.Since = new(c.Local(time.UnixMilli(last.Newest)).Format(isoTime))
	}
	return synced, err
}

// importDesktop stores each page as it comes, so an import that is cut off keeps what it has.
func importDesktop(c *sdk.Call, last desktopMark) (Imported, error) {
	desktop := desktopdb.New(c)
	c.Progressf("opening Signal Desktop's database")
	summary, err := desktop.Summary()
	if err != nil {
		return Imported{}, err
	}
	if err := checkSameAccount(c, summary.Owner); err != nil {
		return Imported{}, err
	}
	if last.Source != summary.Source {
		last = desktopMark{}
	}
	chats := map[string]desktopdb.Chat{}
	for _, chat := range summary.Chats {
		chats[chat.ID] = chat
	}
	chats[summary.Owner.ID] = summary.Owner

	result := Imported{Newest: last.Newest, Platform: summary.Platform, Source: summary.Source}
	// A sender's clock can be years ahead, and must not make a sync skip what is recent.
	query := desktopdb.Query{KnownRows: last.Row, KnownBefore: min(last.Newest, time.Now().UnixMilli()) - syncOverlap.Milliseconds()}
	for scanned := int64(0); ; {
		page, err := desktop.Messages(query)
		if err != nil {
			return result, err
		}
		if page.Scanned == 0 {
			break
		}
		added, err := desktopPage{&batch{onlyNew: last.Newest > 0}, chats, summary.Owner.ID}.store(c, page)
		if err != nil {
			return result, err
		}
		result.Imported, result.Total, result.Newest = result.Imported+added, result.Total+page.Count, max(result.Newest, page.Newest)
		query.After, scanned = page.Last, scanned+page.Scanned
		c.Progressf("read %d of %d rows; %d new messages", scanned, max(scanned, summary.Rows), result.Imported)
	}
	result.Skipped = result.Total - result.Imported
	_, err = store.Use(c).Exec(`INSERT OR REPLACE INTO meta VALUES ('desktop', ?)`, desktopMark{summary.Source, query.After, result.Newest})
	return result, err
}

// checkSameAccount keeps another account's history from passing for the owner's.
func checkSameAccount(c *sdk.Call, desktop desktopdb.Chat) error {
	owner, err := store.Row[signalcli.Account](store.Use(c), `SELECT number, uuid FROM parties WHERE id = ?`, ownerID)
	if err != nil {
		return err
	}
	if *owner == (signalcli.Account{}) {
		*owner, _ = signalcli.New(c).Account() // an import needs no daemon
	}
	if owner.UUID == desktop.ID || owner.UUID == "" && (owner.Number == "" || owner.Number == desktop.Number) {
		return nil
	}
	return abi.Errorf(abi.Usage, "nothing was imported: Signal Desktop is linked to %s, which is not the account of this store (%s)", desktop.Number, owner.Number).
		WithHint("set path under [services.%s] in skills.toml to that account's folder", desktopdb.Service)
}

// desktopPage reads one page into a batch.
type desktopPage struct {
	*batch
	chats map[string]desktopdb.Chat
	owner string
}

func (p desktopPage) store(c *sdk.Call, page desktopdb.Page) (added int64, err error) {
	if page.Count == 0 {
		return 0, nil
	}
	gjson.ParseBytes(page.Messages).ForEach(func(_, value gjson.Result) bool {
		p.addMessage(objectOf(value))
		return true
	})
	return p.apply(c)
}

// who gives a party both its ids, so that the chat is one whichever of them the store knew.
func (p desktopPage) who(id string) *party {
	chat := p.chats[id]
	a := address{UUID: id, Number: chat.Number, Own: id == p.owner}
	switch {
	case chat.Group:
		a = address{Group: id}
	case strings.HasPrefix(id, "+"):
		a.UUID, a.Number = "", id
	}
	found := p.party(a)
	if found != nil {
		found.named(chat.Name, 0)
	}
	return found
}

func (p desktopPage) addMessage(o object) {
	m := message{
		ref: ref{p.who(o.text("author")), o.number("timestamp")}, chat: p.who(o.text("chat")), unread: o.flag("unread"),
		quote:     ref{p.who(o.text("quoteAuthor")), o.number("quoteTimestamp")},
		expiresIn: o.number("expiresIn"), expiryStart: o.number("timerStart"),
	}
	p.addContent(&m, o)
	p.add(m)
	// Only the latest text is kept, but later events may name the message by any revision.
	for _, revision := range o.get("edits").Array() {
		edited := m
		edited.timestamp = revision.Int()
		p.edit(m.timestamp, edited)
	}
	for _, r := range o.children("reactions") {
		p.mark(mark{target: m.ref, kind: markReaction, actor: p.who(r.text("author")), chat: m.chat, rank: r.number("timestamp"), value: r.text("emoji")})
	}
	// The stored copy may be one that came live, and whose reading the host missed.
	if m.expiresIn > 0 && m.expiryStart > 0 && !m.unread {
		p.mark(mark{target: m.ref, kind: markRead, actor: p.who(p.owner), chat: p.who(p.owner), rank: m.expiryStart, value: true})
	}
	if o.flag("deleted") {
		p.mark(mark{target: m.ref, kind: markDelete, actor: m.author, chat: m.chat, rank: m.timestamp})
	}
}

func (p desktopPage) addContent(m *message, o object) {
	m.words, m.extra.ViewOnce = o.text("text"), o.flag("viewOnce")
	for _, r := range o.children("ranges") {
		start, length := int(r.number("start")), int(r.number("length"))
		if style := r.text("style"); style != "" {
			m.styles = append(m.styles, Style{style, start, length})
		} else {
			m.mentions = append(m.mentions, mention{p.who(r.text("mention")), start, length})
		}
	}
	for _, attachment := range o.children("attachments") {
		m.attachments = append(m.attachments, attachmentOf(attachment))
	}
	m.addExtras(o.child("sticker"), o.child("poll"))
	for _, contact := range o.get("contacts").Array() {
		m.appendLine("Contact: " + contact.Str)
	}
}
