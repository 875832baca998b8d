package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/cdp"
)

const (
	// previewRunes is how much of a preview a table shows.
	previewRunes = 60
	// maxMessageHits is where Signal's own search stops, without saying so.
	maxMessageHits = 500
)

var chatFeatures = sdk.Group(
	sdk.Command(sdk.Spec{Name: "chats", Aliases: []string{"list"}, Effect: sdk.Read, Summary: "List chats",
		Description: "Without flags it lists, at once, the rows that Signal has mounted: about the first twenty."}, chats),
	sdk.Command(sdk.Spec{Name: "search", Effect: sdk.Read, Summary: "Find chats, or message text"}, search),
)

type chatsArgs struct {
	Unread   bool `json:"unread" help:"every chat that is unread or marked unread, archived ones too"`
	All      bool `json:"all" help:"scroll through the whole inbox"`
	Archived bool `json:"archived" help:"the archive; with --all, both"`
}

type chatList struct {
	OK          bool   `json:"ok"`
	Count       int    `json:"count"`
	TotalUnread int    `json:"totalUnread"`
	Title       string `json:"title"`
	Showing     string `json:"showing" enum:"inbox,folder,unread,search,archive" help:"the list that the rows are from"`
	Complete    bool   `json:"complete" help:"no row of that list is missing"`
	Chats       []chat `json:"chats"`
}

func chats(c *sdk.Call, args chatsArgs) (chatList, error) {
	query := cdp.ChatQuery{Inbox: args.All, Archive: args.Archived, Fields: rowFields()}
	if args.Unread && !args.Archived {
		query.Inbox, query.Archive = true, true
	}
	found, err := cdp.Chats[rowMarkup](app(c), query)
	list := chatList{OK: true, Title: found.Title, Showing: found.Showing, Complete: found.Complete, Chats: []chat{}}
	for _, row := range found.Chats {
		if !args.Unread || row.Unread > 0 || row.MarkedUnread {
			list.Chats = append(list.Chats, chatOf(c, row))
			list.TotalUnread += row.Unread
		}
	}
	list.Count = len(list.Chats)
	return list, err
}

func (l chatList) Text() string {
	text := chatTable(l.Chats)
	switch {
	case l.Showing == "search" || l.Showing == "folder" || l.Showing == "unread":
		text += fmt.Sprintf("These are from Signal's %s view; --all lists the inbox.\n", l.Showing)
	case !l.Complete:
		text += "These are the rows that Signal has mounted; --all lists the whole inbox.\n"
	}
	return text
}

func chatTable(chats []chat) string {
	if len(chats) == 0 {
		return "No chats.\n"
	}
	table := sdk.Table{{"UNREAD", "TIME", "NAME", "PREVIEW"}}
	for _, chat := range chats {
		table.Add(chat.badge(), chat.localTime, chat.label(), shortened(chat.previewLine()))
	}
	return table.String()
}

func (c chat) badge() string {
	switch {
	case c.Mentioned:
		return strconv.Itoa(c.Unread) + " @"
	case c.Unread > 0:
		return strconv.Itoa(c.Unread)
	case c.MarkedUnread:
		return "marked"
	default:
		return ""
	}
}

func (c chat) label() string {
	notes := flagged(flag{c.Pinned, "pinned"}, flag{c.Muted, "muted"}, flag{c.Archived, "archived"})
	if len(notes) == 0 {
		return c.Name
	}
	return fmt.Sprintf("%s (%s)", c.Name, strings.Join(notes, ", "))
}

type flag struct {
	set  bool
	note string
}

func flagged(flags ...flag) (notes []string) {
	for _, f := range flags {
		if f.set {
			notes = append(notes, f.note)
		}
	}
	return notes
}

func (c chat) previewLine() string {
	switch {
	case c.PreviewShows == "typing":
		return "(typing)"
	case c.PreviewShows == "draft":
		return "Draft: " + c.Preview
	case c.PreviewAuthor != "":
		return c.PreviewAuthor + ": " + c.Preview
	default:
		return c.Preview
	}
}

func shortened(text string) string {
	if runes := []rune(text); len(runes) > previewRunes {
		return string(runes[:previewRunes-1]) + "…"
	}
	return text
}

type searchArgs struct {
	Query    string `json:"query" arg:"required,rest" help:"part of a name, a preview or an id"`
	Messages bool   `json:"messages" help:"also search the text of all messages"`
}

type searchResult struct {
	OK       bool         `json:"ok"`
	Query    string       `json:"query"`
	Count    int          `json:"count" help:"of chats"`
	Chats    []chat       `json:"chats"`
	Messages []messageHit `json:"messages,omitzero"`
	More     bool         `json:"more,omitempty" help:"Signal's search stopped at its limit, so older messages may match too"`
}

type messageHit struct {
	MessageID string `json:"messageId"`
	Title     string `json:"title" help:"who wrote to whom, in Signal's words"`
	Time      string `json:"time"`
	Text      string `json:"text" help:"the part around the match"`

	localTime string
}

// search joins the mounted rows, whose previews and ids Signal's own search ignores, with that search's hits.
func search(c *sdk.Call, args searchArgs) (searchResult, error) {
	query := strings.TrimSpace(args.Query)
	if query == "" {
		return searchResult{}, abi.Errorf(abi.Usage, "the query is empty").WithHint("give part of a name or a message")
	}
	mounted, err := cdp.Chats[rowMarkup](app(c), cdp.ChatQuery{Fields: rowFields()})
	if err != nil {
		return searchResult{}, err
	}
	found, err := cdp.Chats[rowMarkup](app(c), cdp.ChatQuery{Search: query, Messages: args.Messages, Fields: rowFields()})
	if err != nil {
		return searchResult{}, err
	}
	result := searchResult{OK: true, Query: query, Chats: []chat{}}
	for _, row := range matchingRows(query, mounted.Chats, found.Chats) {
		result.Chats = append(result.Chats, chatOf(c, row))
	}
	result.Count = len(result.Chats)
	if args.Messages {
		result.Messages, result.More = []messageHit{}, len(found.Hits) >= maxMessageHits
	}
	for _, hit := range found.Hits {
		result.Messages = append(result.Messages, messageHit{hit.ID, hit.Name, exactTime(hit.Time), hit.Fields.Preview, localTime(c, hit.Time)})
	}
	return result, nil
}

// matchingRows keeps Signal's fuzzy hits only if nothing matches outright.
func matchingRows(query string, mounted, hits []cdp.Listed[rowMarkup]) []cdp.Listed[rowMarkup] {
	query = strings.ToLower(query)
	var rows []cdp.Listed[rowMarkup]
	taken := map[string]bool{}
	for _, row := range mounted {
		contains := func(text string) bool { return strings.Contains(strings.ToLower(text), query) }
		// Any short word would match some id by chance.
		byID := len(query) >= 8 && (contains(row.ID) || contains(row.ServiceID))
		if byID || contains(row.Name) || contains(row.Fields.Preview) {
			rows, taken[row.ID] = append(rows, row), true
		}
	}
	outright := len(rows) > 0 || slices.ContainsFunc(hits, func(row cdp.Listed[rowMarkup]) bool { return !row.Fuzzy })
	for _, row := range hits {
		if !taken[row.ID] && (!row.Fuzzy || !outright) {
			rows = append(rows, row)
		}
	}
	return rows
}

// Text shows ids, since a search is how people tell two chats of one name apart.
func (r searchResult) Text() string {
	text := "No chat matches.\n"
	if len(r.Chats) > 0 {
		table := sdk.Table{{"ID", "UNREAD", "NAME", "PREVIEW"}}
		for _, chat := range r.Chats {
			table.Add(chat.ID, chat.badge(), chat.label(), shortened(chat.previewLine()))
		}
		text = table.String()
	}
	if len(r.Messages) > 0 {
		table := sdk.Table{{"TIME", "FROM AND TO", "MESSAGE"}}
		for _, hit := range r.Messages {
			table.Add(hit.localTime, hit.Title, hit.Text)
		}
		if text += "\n" + table.String(); r.More {
			text += fmt.Sprintf("Signal's search stops at the newest %d messages; add words to find older ones.\n", maxMessageHits)
		}
	} else if r.Messages != nil {
		text += "No message matches.\n"
	}
	return text
}
