package main

import (
	"fmt"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/cdp"
	"github.com/skillhost/skillhost/sdk/files"
)

var sendFeatures = sdk.Command(sdk.Spec{Name: "send", Effect: sdk.Send, Long: true, Summary: "Send a message, or leave it as a draft",
	Description: "Until the message is approved, nothing is typed. A draft, reply, file or edit of your own in that chat stops the command."}, send)

type sendArgs struct {
	Chat   string   `json:"chat" arg:"required,positional,recipient" help:"name or id"`
	Text   string   `json:"text" arg:"rest,stdin,text" help:"the message"`
	Attach []string `json:"attach" arg:"file" help:"a file in the outbox folder; only photos and videos can share a message"`
	Draft  bool     `json:"draft" alias:"dry-run" effect:"draft" help:"fill the composer and do not send"`
}

type sendResult struct {
	OK        bool     `json:"ok"`
	Draft     bool     `json:"draft"`
	Sent      bool     `json:"sent"`
	To        string   `json:"to"`
	Body      string   `json:"text"`
	ChatID    string   `json:"chatId"`
	Files     []string `json:"files,omitempty"`
	MessageID string   `json:"messageId,omitempty"`
	Time      string   `json:"time,omitempty"`
	Status    string   `json:"status,omitempty" help:"sending, if Signal has queued the message and not yet reached its server"`
}

func send(c *sdk.Call, args sendArgs) (sendResult, error) {
	result := sendResult{OK: true, Draft: args.Draft, Sent: !args.Draft}
	message := cdp.Message{Chat: args.Chat, Text: args.Text}
	for _, path := range args.Attach {
		file, err := files.Open(c, files.Outbox, path)
		if err != nil {
			return result, err
		}
		message.Files, result.Files = append(message.Files, file.Handle), append(result.Files, file.Name)
	}
	chat, err := app(c).Resolve(args.Chat)
	if err != nil {
		return result, err
	}
	message.Chat, result.ChatID, result.To = chat.ID, chat.ID, chat.Name

	deliver := app(c).Submit
	if args.Draft {
		deliver = app(c).Draft
	}
	sent, err := deliver(message)
	result.Body, result.MessageID, result.Time, result.Status = sent.Text, sent.MessageID, exactTime(sent.SentAt), sent.Status
	return result, err
}

func (r sendResult) Text() string {
	switch to := oneLine(r.To); {
	case r.Draft:
		return fmt.Sprintf("Left as a draft for %s; nothing was sent.\n", to)
	case r.Status == "sending":
		return fmt.Sprintf("Queued for %s. Signal sends it when it reaches its server; do not send it again.\n", to)
	default:
		return fmt.Sprintf("Sent to %s (%s).\n", to, r.Status)
	}
}
