package main

import (
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/signalcli"
	"github.com/skillhost/skillhost/sdk/store"
)

var actionFeatures = sdk.Group(
	sdk.Command(sending("edit_message", "Replace the text of a message that the owner sent", "Signal's apps accept edits for about a day."), editMessage),
	sdk.Command(destroying("react_to_message", "Put an emoji on a message, or take it back", "It replaces the owner's earlier reaction to that message."), react),
	sdk.Command(destroying("delete_message", "Delete for everyone a message that the owner sent to one person",
		"To remove only the local copy of a chat, use delete_local_messages."), func(c *sdk.Call, args struct {
		ToPerson
		OwnMessage
	},
	) (Outcome, error) {
		return args.delete(c, args.ToPerson)
	}),
	sdk.Command(destroying("delete_group_message", "Delete for everyone a message that the owner sent to a group",
		"For someone else's message, use admin_delete_message."), func(c *sdk.Call, args struct {
		ToGroup
		OwnMessage
	},
	) (Outcome, error) {
		return args.delete(c, args.ToGroup)
	}),
	sdk.Command(destroying("admin_delete_message", "Delete for everyone another member's message in a group", "The owner must be an admin of the group."), adminDelete),
	sdk.Command(sending("pin_message", "Pin a message in its chat for everyone", "It stays until it is unpinned."), pin),
	sdk.Command(destroying("unpin_message", "Unpin a message for everyone", ""), unpin),
	sdk.Command(sending("send_read_receipt", "Tell a person that their messages were read", "Reading with the other tools never does so."), sendReadReceipt),
	sdk.Command(sending("set_typing", "Show or stop the typing indicator in a chat", "It fades by itself after some seconds."), setTyping),
	sdk.Command(sending("set_expiration_timer", "Set how long new messages in a chat last before they disappear", "It applies to everyone in the chat."), setExpirationTimer),
)

// Target names anyone's message.
type Target struct {
	Author    string `json:"target_author" arg:"required,positional" help:"who wrote the message"`
	Timestamp int64  `json:"target_timestamp" arg:"required,positional" help:"the message's timestamp_ms"`
}

func (t Target) ref() signalcli.Ref { return signalcli.Ref{Author: t.Author, Timestamp: t.Timestamp} }

// OwnMessage names one of the owner's messages.
type OwnMessage struct {
	Timestamp int64 `json:"target_timestamp" arg:"required,positional" help:"the message's timestamp_ms"`
}

// checkOwn fails if the store shows that a timestamp is not that of the owner's message in this chat.
// Signal would report success, while the message stayed as it is on everyone's phone.
func checkOwn(c *sdk.Call, chat address, timestamp int64) error {
	found, err := store.Row[struct {
		Own, Here bool
		Chat      string
	}](store.Use(c), `
		SELECT m.author = 1 AS "Own:bool", (p.uuid = ?2 OR p.number = ?3 OR p.group_id = ?4 OR p.id = ?5) IS true AS "Here:bool", p.label AS Chat
		FROM messages m CROSS JOIN parties p ON p.id = m.chat
		WHERE (m.id BETWEEN ?1 << 20 AND (?1 << 20 | 1048575) OR m.id = (SELECT message FROM revisions WHERE id = ?1 << 20 | 1))
		AND `+mayRead("+m.chat")+` ORDER BY m.author`, timestamp, chat.UUID, chat.Number, chat.Group, chat.Own)
	switch {
	case err != nil || found == nil || found.Own && found.Here:
		return err
	case found.Own:
		return abi.Errorf(abi.Usage, "your message %d is in the chat with %s, not in this one", timestamp, found.Chat).WithHint("name that chat")
	default:
		return abi.Errorf(abi.Usage, "message %d is someone else's", timestamp).WithHint("get_conversation shows the timestamp_ms of your own")
	}
}

// act makes a change in a chat and stores its echo.
func act(c *sdk.Call, to destination, request signalcli.Change, e echo, status string) (Outcome, error) {
	recipient, err := to.resolve(c)
	if err != nil {
		return Outcome{}, err
	}
	sent, err := perform(c, recipient, request, e)
	return Outcome{status, sent.Warning}, err
}

func (m OwnMessage) delete(c *sdk.Call, to destination) (Outcome, error) {
	return act(c, to, signalcli.Delete{To: to.typed(), Timestamp: m.Timestamp}, echo{Delete: targetOf(address{}, m.Timestamp)}, "deleted")
}

// Edited is the result of edit_message.
type Edited struct {
	Outcome
	TargetTimestamp int64 `json:"target_timestamp"`
}

func editMessage(c *sdk.Call, args struct {
	ToChat
	OwnMessage
	Message string `json:"message" arg:"required,rest,stdin,text" help:"the new text"`
},
) (Edited, error) {
	// Recipients drop an edit that does not name the latest revision.
	latest, err := store.Value[int64](store.Use(c), `
		SELECT max(id) >> 20 FROM revisions WHERE message IN (?1 << 20 | 1, (SELECT message FROM revisions WHERE id = ?1 << 20 | 1))`, args.Timestamp)
	if err != nil {
		return Edited{}, err
	}
	// Zero would make it a new message, and the host says what is wrong with a one.
	sent, err := send(c, args.ToChat, signalcli.Message{Text: args.Message, Edit: max(latest, args.Timestamp, 1)})
	return Edited{Outcome{"message edited", sent.Warning}, args.Timestamp}, err
}

func react(c *sdk.Call, args struct {
	ToChat
	Target
	Emoji  string `json:"emoji" arg:"required,positional,text" help:"one emoji"`
	Remove bool   `json:"remove" default:"false" help:"take this reaction back"`
},
) (Outcome, error) {
	target, err := resolveTarget(c, args.ref())
	if err != nil {
		return Outcome{}, err
	}
	target.Emoji, target.IsRemove = args.Emoji, args.Remove
	status := "reaction sent"
	if args.Remove {
		status = "reaction removed"
	}
	return act(c, args.ToChat, signalcli.Reaction{To: args.typed(), Target: args.ref(), Emoji: args.Emoji, Remove: args.Remove}, echo{Reaction: target}, status)
}

func adminDelete(c *sdk.Call, args struct {
	ToGroup
	Target
},
) (Outcome, error) {
	target, err := resolveTarget(c, args.ref())
	if err != nil {
		return Outcome{}, err
	}
	return act(c, args.ToGroup, signalcli.AdminDelete{To: args.GroupID, Target: args.ref()}, echo{AdminDelete: target}, "message deleted by admin")
}

type messageInChat struct {
	ToChat
	Target
}

func pin(c *sdk.Call, args messageInChat) (Outcome, error) {
	target, err := resolveTarget(c, args.ref())
	if err != nil {
		return Outcome{}, err
	}
	return act(c, args.ToChat, signalcli.Pin{To: args.typed(), Target: args.ref()}, echo{Pin: target}, "message pinned")
}

func unpin(c *sdk.Call, args messageInChat) (Outcome, error) {
	target, err := resolveTarget(c, args.ref())
	if err != nil {
		return Outcome{}, err
	}
	return act(c, args.ToChat, signalcli.Unpin{To: args.typed(), Target: args.ref()}, echo{Unpin: target}, "message unpinned")
}

func sendReadReceipt(c *sdk.Call, args struct {
	Sender     string  `json:"sender" arg:"required,positional,recipient" help:"who wrote the messages"`
	Timestamps []int64 `json:"timestamps" arg:"required,rest" help:"the timestamp_ms of each"`
},
) (Outcome, error) {
	return act(c, ToPerson{args.Sender}, signalcli.Receipt{To: args.Sender, Timestamps: args.Timestamps}, echo{Reads: args.Timestamps}, "read receipt sent")
}

func setTyping(c *sdk.Call, args struct {
	ToPerson
	Stop bool `json:"stop" default:"false" help:"stop the indicator"`
},
) (Outcome, error) {
	return change(c, signalcli.Typing{To: args.Recipient, Stop: args.Stop}, "typing indicator sent")
}

// TimerSet is the result of set_expiration_timer.
type TimerSet struct {
	Outcome
	Seconds int `json:"seconds"`
}

func setExpirationTimer(c *sdk.Call, args struct {
	ToChat
	Seconds int `json:"expiration_seconds" arg:"required,positional" min:"0" max:"2147483647" help:"0 turns it off; a day is 86400"`
},
) (TimerSet, error) {
	chat, err := args.resolve(c)
	if err != nil {
		return TimerSet{}, err
	}
	var request signalcli.Change = signalcli.ContactChange{Who: args.typed(), Expiration: &args.Seconds}
	if chat.Group {
		request = signalcli.GroupChange{Group: args.typed(), Expiration: &args.Seconds}
	}
	sent, err := perform(c, chat, request, echo{SetsTimer: true, ExpiresIn: int64(args.Seconds)})
	return TimerSet{Outcome{"expiration timer set", sent.Warning}, args.Seconds}, err
}
