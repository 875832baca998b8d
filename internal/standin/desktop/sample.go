package desktop

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
	"time"
)

// Owner is the name of the account's owner, as mentions show it.
const Owner = "Morgan Owner"

// The ids of the chats in Sample, in the order of the list.
const (
	Alice       = idPrefix + "000000000001" // pinned; has every kind of message
	BookClub    = idPrefix + "000000000002" // pinned group; 2 unread, one a mention
	Bob         = idPrefix + "000000000003" // 1 unread
	BusyTown    = idPrefix + "000000000004" // group; 150 unread
	Cara        = idPrefix + "000000000005" // marked unread
	Dan         = idPrefix + "000000000006" // muted; 2 unread
	Eve         = idPrefix + "000000000007" // has the owner's draft
	Fay         = idPrefix + "000000000008" // typing
	Rex         = idPrefix + "000000000009" // message request; 1 unread
	TownNotices = idPrefix + "00000000000a" // only admins can send
	Sam1        = idPrefix + "00000000000b" // "Sam Same"
	Sam2        = idPrefix + "00000000000c" // also "Sam Same"; changed safety number
	NoteToSelf  = idPrefix + "00000000000d"
	OldTeam     = idPrefix + "00000000000e" // a group that the owner left
	Bo          = idPrefix + "00000000000f" // blocked
	Hal         = idPrefix + "000000000010" // 300 messages, "history 1" to "history 300"
	Zoe         = idPrefix + "000000000011" // last, after 60 generated chats; 1 unread
	Archie      = idPrefix + "000000000012" // archived
)

const (
	idPrefix = "019d0000-0000-7000-8000-"
	// messageGap is long enough that neighbouring messages do not collapse.
	messageGap = 5 * time.Minute
)

// Sample returns made-up chats that cover every kind of row, message and barrier.
func Sample() Scenario {
	neighbours := []string{"Alice Archer", "Bob Baker", "Alan Abbot"}
	chats := []Chat{
		{ID: Alice, Name: "Alice Archer", Pinned: true, Messages: everyKindOfMessage()},
		{ID: BookClub, Name: "Book Club 📚", Members: neighbours, Pinned: true, Unread: 2, Messages: groupTalk()},
		{ID: Bob, Name: "Bob Baker", Unread: 1, Messages: says("Lunch was great", "Are we still on for Friday?")},
		{ID: BusyTown, Name: "Busy Town", Members: neighbours, Unread: 150, Messages: numbered("busy", 150, neighbours)},
		{ID: Cara, Name: "Cara Marked", MarkedUnread: true, Messages: says("Remind me about the tickets")},
		{ID: Dan, Name: "Dan Muted", Muted: true, Unread: 2, Messages: says("Look at this", "And this")},
		{ID: Eve, Name: "Eve Draft", Draft: "my half-written reply", Messages: says("What do you think?")},
		{ID: Fay, Name: "Fay Typing", Typing: true, Messages: says("One moment")},
		{ID: Rex, Name: "Rex Request", Barrier: MessageRequest, Unread: 1, Messages: says("Hi, we met at the fair")},
		{ID: TownNotices, Name: "Town Notices", Members: neighbours, Barrier: AdminsOnly, Messages: numbered("notice", 1, neighbours)},
		{ID: Sam1, Name: "Sam Same", Messages: says("Sam from work here")},
		{ID: Sam2, Name: "Sam Same", Barrier: SafetyNumberChanged, Messages: says("Sam from the choir here")},
		{ID: NoteToSelf, Name: "Note to Self", NoteToSelf: true, Messages: []Message{{Outgoing: true, Text: "Buy oat milk"}}},
		{ID: OldTeam, Name: "Old Team", Members: neighbours, Barrier: Left, Messages: numbered("farewell", 1, neighbours)},
		{ID: Bo, Name: "Bo Blocked", Barrier: Blocked, Messages: says("Cheap watches")},
		{ID: Hal, Name: "Hal History", Messages: numbered("history", 300, nil)},
	}
	chats = append(chats, generatedChats(60, 1)...)
	chats = append(chats,
		Chat{ID: Zoe, Name: "Zoë Zimmer", Unread: 1, Messages: says("Greetings from the bottom of the list")},
		Chat{ID: Archie, Name: "Archie Archived", Archived: true, Messages: says("Alice said to archive me")},
	)
	groups := Folder{Name: "Groups", ChatIDs: []string{BookClub, BusyTown, TownNotices, OldTeam}}
	return Scenario{Chats: complete(chats), Folders: []Folder{groups}, Delays: QuickDelays()}
}

// Generated returns read chats named "Contact 0001" and up, each with the
// messages "message 1" and up.
func Generated(chats, messagesEach int) Scenario {
	return Scenario{Chats: complete(generatedChats(chats, messagesEach)), Delays: QuickDelays()}
}

func generatedChats(count, messagesEach int) []Chat {
	chats := make([]Chat, count)
	for i := range chats {
		chats[i] = Chat{
			ID:       fmt.Sprintf("%s1%011x", idPrefix, i+1),
			Name:     fmt.Sprintf("Contact %04d", i+1),
			Messages: numbered("message", messagesEach, nil),
		}
	}
	return chats
}

// complete gives each chat its service id, and each message an id and a time
// that keeps the chats in their order. A message from the same group member as
// the one before follows it closely, so the two collapse.
func complete(chats []Chat) []Chat {
	now := time.Now()
	for i := range chats {
		chat := &chats[i]
		chat.ServiceID = "5e000000-0000-4000-8000-" + strings.TrimPrefix(chat.ID, idPrefix)
		if chat.Members != nil {
			groupID := sha256.Sum256([]byte(chat.ID))
			chat.ServiceID = base64.StdEncoding.EncodeToString(groupID[:])
		}
		at := now.Add(-time.Duration(i+1) * messageGap)
		for j := len(chat.Messages) - 1; j >= 0; j-- {
			message := &chat.Messages[j]
			message.ID = fmt.Sprintf("019e0000-0000-7000-8000-%06x%06x", i+1, j+1)
			message.SentAt = at.UnixMilli()
			if j > 0 && message.Author != "" && message.Author == chat.Messages[j-1].Author {
				at = at.Add(-time.Second)
			} else {
				at = at.Add(-messageGap)
			}
		}
	}
	return chats
}

func says(texts ...string) []Message {
	messages := make([]Message, len(texts))
	for i, text := range texts {
		messages[i].Text = text
	}
	return messages
}

// numbered returns "word 1" and up. Authors, if any, take turns of four messages.
func numbered(word string, count int, authors []string) []Message {
	messages := make([]Message, count)
	for i := range messages {
		messages[i].Text = fmt.Sprintf("%s %d", word, i+1)
		if len(authors) > 0 {
			messages[i].Author = authors[i/4%len(authors)]
		}
	}
	return messages
}

func everyKindOfMessage() []Message {
	return []Message{
		{Text: "Good morning"},
		{Text: "Shopping:\nbread\n\nand jam", Outgoing: true, Status: Read},
		{Text: "Sunny ☀️ with the family 👨‍👩‍👧 today"},
		{Text: "Enjoy it", Outgoing: true, Quote: &Quote{Author: "Alice Archer", Text: "Good morning"}},
		{Text: "In the end the gardener did it", Spoiler: "the gardener"},
		{Text: strings.Repeat("A long story goes on. ", 200) + "The end."},
		{Text: "The view from here", Attachments: []Attachment{{Kind: Image}}},
		{Outgoing: true, Attachments: []Attachment{{Kind: File, Name: "route.pdf", Size: 48_000}}},
		{Attachments: []Attachment{{Kind: Voice}}},
		{Text: "I booked the hut", Outgoing: true, Reactions: []Reaction{{Emoji: "❤️", Count: 1}}},
		{Text: "We leave at nine", Edited: true},
		{Deleted: true},
		{Text: "Alice Archer set the disappearing message time to 1 week.", Notice: true},
		{Text: "https://example.org/hut", LinkTitle: "The mountain hut"},
		{Attachments: []Attachment{{Kind: ViewOnce}}},
		{Attachments: []Attachment{{Kind: Sticker}}},
		{Text: "No signal up here", Outgoing: true, Status: Failed},
		{Text: "Back on Sunday", Disappearing: true},
		{Text: "See you then", Outgoing: true},
	}
}

func groupTalk() []Message {
	const alice, bob, alan = "Alice Archer", "Bob Baker", "Alan Abbot"
	return []Message{
		{Text: "Alice Archer added Alan Abbot.", Notice: true},
		{Author: alice, Text: "I finished the book"},
		{Author: alice, Text: "What an ending"},
		{Author: alice, Text: "Who picks the next one?"},
		{
			Author: bob, Text: "Alan does", Quote: &Quote{Author: alice, Text: "Who picks the next one?"},
			Reactions: []Reaction{{Emoji: "👍", Count: 2}, {Emoji: "😂", Count: 1, Mine: true}},
		},
		{Outgoing: true, Text: "Fine by me"},
		{Author: alan, Poll: &Poll{Question: "Which one?", Options: []PollOption{{"Emma", 2}, {"Dracula", 0}}}},
		{Author: bob, Text: "@" + Owner + " can you host?", Mentions: []string{Owner}},
		{Author: alice, Text: "Thursday at 7 then"},
	}
}
