package cdp

import (
	"encoding/json"

	"github.com/skillhost/skillhost/sdk/abi"
	wire "github.com/skillhost/skillhost/sdk/cdp"
)

func failure(code abi.Code, message, hint string) *abi.Error {
	return &abi.Error{Code: code, Message: message, Hint: hint}
}

func busy(message, hint string) *abi.Error {
	return &abi.Error{Code: abi.Failed, Message: "busy: " + message, Hint: hint, Data: json.RawMessage(wire.Busy)}
}

// problem words a failure of the script.
func (s *Service) problem(reason, detail string) *abi.Error {
	const leave = "switch to another window, or close the chat, and try again"
	patch := "Signal may have changed its layout: update skillhost, or patch the selectors under [services." +
		s.env.Name + ".profile] in skills.toml (see docs/signal-desktop.md)"
	switch reason {
	case "not-linked":
		return failure(abi.Unreachable, "Signal Desktop is not linked to an account", "link it from your phone, under Settings > Linked devices")
	case "loading":
		return failure(abi.Unreachable, "Signal Desktop is still loading", "try again when it shows your chats")
	case "markup":
		if detail != "" {
			detail = ": nothing matches the selector named " + detail
		}
		return failure(abi.Failed, "Signal Desktop shows markup that skillhost does not know"+detail, patch)
	case "stuck":
		return failure(abi.Failed, "Signal Desktop did not "+detail, "try again. "+patch)
	case "busy":
		return busy("you are working in Signal Desktop, and this would change what it shows", "switch to another window, and try again")
	case "dialog":
		return busy("a dialog is open in Signal Desktop", "answer or close it, and try again")
	case "other-task":
		return busy("Signal Desktop shows a new chat or group, or a search within one chat, in place of its chat list", "finish or leave that, and try again")
	case "other-tab":
		return busy("Signal Desktop has focus on another tab, and going to Chats could mark a chat as read", "go to Chats or to another window, and try again")
	case "unread-open":
		return busy("Signal Desktop has focus on a chat with unread messages, which any click would mark as read", leave)
	case "covered":
		return busy("a details panel covers the chat", "go back to the chat's messages, and try again")
	case "cancelled":
		return busy("another program took over Signal Desktop's page", "try again")
	case "switched":
		return busy("another chat was opened meanwhile", "try again")
	case "would-mark":
		return failure(abi.Refused, "Signal Desktop would mark this chat as read, and that is a send", "read it with --mark-read first")
	case "gone":
		return failure(abi.Failed, "the chat is no longer in Signal Desktop's list", "list the chats to see what is there")
	case "no-chat":
		return failure(abi.Usage, "no chat is open in Signal Desktop", "name a chat")
	case "narrow":
		return failure(abi.Failed, "Signal Desktop's chat list is too narrow to have a search box", "drag the list wider, and try again")
	case "selector":
		return failure(abi.Usage, "a selector is not valid CSS: "+detail, "correct it in the skill, or in the service's profile")
	case "too-much":
		return failure(abi.Usage, "the fields would give more than 1,000,000 values or 32 MiB of text", "ask for fewer")
	default:
		return composerProblem(reason, detail)
	}
}

func composerProblem(reason, detail string) *abi.Error {
	untyped := func(cause, hint string) *abi.Error { return failure(abi.Failed, "nothing was typed: "+cause, hint) }
	unsent := func(cause, hint string) *abi.Error { return failure(abi.Failed, "nothing was sent: "+cause, hint) }
	switch reason {
	case "draft":
		return untyped("the chat's composer holds a draft", "send or delete that draft in Signal first")
	case "staged-reply":
		return untyped("a reply is staged in the chat's composer", "send or cancel that reply in Signal first")
	case "staged-files":
		return untyped("files are staged in the chat's composer", "send or remove those files in Signal first")
	case "editing":
		return untyped("a message is being edited in this chat", "finish or discard the edit in Signal first")
	case "request":
		return untyped("the chat is a message request, or is blocked", "accept or unblock it in Signal first")
	case "admins-only":
		return untyped("only admins can send to this group", "ask an admin of the group")
	case "no-editor":
		return untyped("the chat has no composer",
			"look at it in Signal: messages may be selected or a recording running, or it may be an ended group, a pending invitation or someone no longer on Signal")
	case "disabled":
		return untyped("the chat's composer is disabled", "look at the chat in Signal; it may be waiting for your answer")
	case "files":
		return unsent("Signal Desktop did not accept the files", "only photos and videos can share a message, and Signal refuses programs and very large files")
	case "switched-typing":
		return unsent("another chat was opened after the text was typed", "the text is still a draft in the first chat; run the command again, or delete it there")
	case "altered":
		return unsent("the composer did not hold exactly this message", "try again; if it happens again, Signal's editor is rewriting part of the text")
	case "safety-number":
		return unsent("a safety number in this chat has changed", "check the new safety number in Signal, and send one message there yourself")
	case "declined":
		return unsent("Signal Desktop declined the message", "look at the chat in Signal; you may have left the group")
	case "send-failed":
		return failure(abi.Unknown, "Signal Desktop marks the message as not sent, or as sent to only some", "look at it in Signal, which can retry it")
	case "unconfirmed":
		return failure(abi.Unknown, "the key was pressed, but the message did not appear in the chat", "")
	default:
		return failure(abi.Failed, "the host's script failed in Signal Desktop's page: "+detail, "please report this, with Signal's version")
	}
}
