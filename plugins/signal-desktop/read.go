package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/cdp"
)

const defaultLimit = 20

var readFeatures = sdk.Group(
	sdk.Command(sdk.Spec{Name: "open", Effect: sdk.Read, Summary: "Open a chat in Signal Desktop, and leave it open"}, open),
	sdk.Command(sdk.Spec{Name: "read", Effect: sdk.Read, Long: true, Summary: "Show a chat's newest messages, without marking them as read"}, read),
)

type openArgs struct {
	Chat     string `json:"chat" arg:"required,rest,recipient" help:"name or id"`
	MarkRead bool   `json:"mark_read" effect:"send" help:"go ahead although Signal then marks the chat as read"`
}

type chatID struct {
	ID        string `json:"id"`
	ServiceID string `json:"serviceId"`
	Name      string `json:"name"`
}

type openResult struct {
	OK     bool   `json:"ok"`
	Opened chatID `json:"opened"`
}

func (r openResult) Text() string {
	return fmt.Sprintf("Opened %s (%s).\n", oneLine(r.Opened.Name), r.Opened.ID)
}

func open(c *sdk.Call, args openArgs) (openResult, error) {
	chat, _, err := openChat(c, args.Chat, cdp.Opening{Keep: true, MarkRead: args.MarkRead})
	return openResult{OK: true, Opened: chat}, err
}

func openChat(c *sdk.Call, typed string, how cdp.Opening) (chatID, cdp.Opened, error) {
	chat, err := app(c).Resolve(typed)
	if err != nil {
		return chatID{}, cdp.Opened{}, err
	}
	how.Chat = chat.ID
	opened, err := app(c).Open(how)
	return chatID{ID: chat.ID, ServiceID: chat.Aliases[0], Name: chat.Name}, opened, err
}

type readArgs struct {
	Chat     string    `json:"chat" arg:"rest,recipient" help:"name or id; by default the open chat"`
	Limit    int       `json:"limit" alias:"n" min:"1" max:"10000" help:"the most messages; by default 20, or all with --since"`
	Since    time.Time `json:"since" arg:"time" help:"only messages from then on, such as 2h, yesterday or 2027-01-31"`
	Mounted  bool      `json:"mounted" help:"take what Signal has loaded, and scroll nothing"`
	MarkRead bool      `json:"mark_read" effect:"send" help:"go ahead although Signal then marks the chat as read"`
}

type readResult struct {
	OK            bool      `json:"ok"`
	Title         string    `json:"title"`
	Count         int       `json:"count"`
	TotalRendered int       `json:"totalRendered" help:"how many items Signal loaded"`
	ChatID        string    `json:"chatId"`
	More          bool      `json:"more" help:"the limit left out older messages"`
	Newest        bool      `json:"newest" help:"false only with --mounted, when newer messages are not loaded"`
	StillUnread   int       `json:"stillUnread,omitempty" help:"with --mark-read: Signal marks nothing as read unless it has focus"`
	Messages      []message `json:"messages" help:"oldest first"`
}

func read(c *sdk.Call, args readArgs) (readResult, error) {
	query := cdp.MessageQuery{Limit: cmp.Or(args.Limit, defaultLimit), Mounted: args.Mounted, Fields: messageFields()}
	if !args.Since.IsZero() {
		query.Since, query.Limit = args.Since.UnixMilli(), cmp.Or(args.Limit, cdp.MaxMessages)
	}
	result := readResult{OK: true}
	if args.Chat != "" {
		chat, opened, err := openChat(c, args.Chat, cdp.Opening{MarkRead: args.MarkRead})
		if err != nil {
			return result, err
		}
		if query.Chat = chat.ID; args.MarkRead {
			result.StillUnread = opened.Unread
		}
	} else if args.MarkRead {
		return result, abi.Errorf(abi.Usage, "--mark-read needs the chat's name or id, so that you approve that very chat")
	}
	timeline, err := cdp.Messages[messageMarkup](app(c), query)
	if err != nil {
		return result, err
	}
	result.Title, result.ChatID, result.TotalRendered = timeline.Title, timeline.Chat, timeline.Loaded
	result.More, result.Newest, result.Messages = timeline.More, timeline.Newest, messagesOf(c, timeline)
	result.Count = len(result.Messages)
	if result.Count > 1 && !slices.ContainsFunc(result.Messages, message.understood) {
		return result, abi.Errorf(abi.Failed, "Signal Desktop shows messages in markup that skillhost does not know").
			WithHint("update skillhost, or map the changed class names under [services.%s.rename] in skills.toml", service)
	}
	return result, nil
}

func (m message) understood() bool {
	return m.Text != "" || m.Attachment || m.Kind == "poll" || m.Kind == "deleted"
}

// Text indents what people wrote, so that none of it can pass for the start of another message.
func (r readResult) Text() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s (%s)\n", oneLine(r.Title), r.ChatID)
	for _, note := range flagged(flag{r.More, "Older messages are left out; raise --limit for more."}, flag{r.Count == 0, "No messages."}) {
		out.WriteString(note + "\n")
	}
	for _, m := range r.Messages {
		out.WriteString(strings.Join(m.lines(), "\n    ") + "\n")
	}
	if !r.Newest {
		out.WriteString("Newer messages are not loaded; leave out --mounted for them.\n")
	}
	if r.StillUnread > 0 {
		fmt.Fprintf(&out, "%d stay unread: Signal marks messages as read only while it has focus.\n", r.StillUnread)
	}
	return out.String()
}
