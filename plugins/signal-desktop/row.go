package main

import (
	"strings"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/cdp"
)

const (
	rowClass     = ".module-conversation-list__item--contact-or-conversation"
	previewClass = rowClass + "__content__message__text"
)

// rowMarkup is what the skill reads from a row besides what the host does.
type rowMarkup struct {
	Preview   string `json:"preview"`
	Author    string `json:"author"`
	Status    string `json:"status"`
	Selected  bool   `json:"selected"`
	Muted     bool   `json:"muted"`
	Mentioned bool   `json:"mentioned"`
	Blocked   bool   `json:"blocked"`
	Request   bool   `json:"request"`
	Deleted   bool   `json:"deleted"`
}

func rowFields() cdp.Fields {
	return cdp.Fields{
		"preview":   {Select: previewClass, Skip: ".MessageBody__author, " + previewClass + "__draft-prefix"},
		"author":    {Select: ".MessageBody__author"},
		"status":    {Select: previewClass + "__status-icon", Attr: "class"},
		"selected":  exists(rowClass + "--is-selected"),
		"muted":     exists(rowClass + "__content__header__name__mute-icon"),
		"mentioned": exists(rowClass + "__unread-indicator--unread-mentions"),
		"blocked":   exists(previewClass + "__blocked"),
		"request":   exists(previewClass + "__message-request"),
		"deleted":   exists(previewClass + "__deleted-for-everyone"),
	}
}

func exists(selector string) cdp.Field { return cdp.Field{Select: selector, Exists: true} }

type chat struct {
	ID            string `json:"id"`
	ServiceID     string `json:"serviceId"`
	Name          string `json:"name"`
	Time          string `json:"time" help:"of the last message, or of the draft"`
	Preview       string `json:"preview"`
	Unread        int    `json:"unread"`
	Selected      bool   `json:"selected"`
	Group         bool   `json:"group"`
	Muted         bool   `json:"muted"`
	Pinned        bool   `json:"pinned"`
	Mentioned     bool   `json:"mentioned"`
	MarkedUnread  bool   `json:"markedUnread"`
	Archived      bool   `json:"archived"`
	PreviewShows  string `json:"previewShows" enum:"lastMessage,draft,typing,request,blocked,deleted"`
	PreviewAuthor string `json:"previewAuthor,omitempty" help:"in a group"`
	Status        string `json:"status,omitempty" help:"of the last message, if it is yours"`

	localTime string
}

func chatOf(c *sdk.Call, row cdp.Listed[rowMarkup]) chat {
	markup := row.Fields
	if markup.Author != "" {
		markup.Preview = strings.TrimPrefix(markup.Preview, ": ")
	}
	_, status, _ := strings.Cut(markup.Status, "icon--")
	return chat{
		ID: row.ID, ServiceID: row.ServiceID, Name: row.Name, Group: row.Group(),
		Time: exactTime(row.Time), localTime: localTime(c, row.Time),
		Unread: row.Unread, MarkedUnread: row.MarkedUnread, Mentioned: markup.Mentioned,
		Selected: markup.Selected, Muted: markup.Muted, Pinned: row.Pinned, Archived: row.Archived,
		Preview: markup.Preview, PreviewShows: previewShows(row), PreviewAuthor: markup.Author, Status: status,
	}
}

func previewShows(row cdp.Listed[rowMarkup]) string {
	switch {
	case row.Fields.Blocked:
		return "blocked"
	case row.Fields.Request:
		return "request"
	case row.Typing:
		return "typing"
	case row.Draft:
		return "draft"
	case row.Fields.Deleted:
		return "deleted"
	default:
		return "lastMessage"
	}
}
