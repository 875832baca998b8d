package main

import (
	"time"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/store"
)

const localOnly = "Only this computer's copy goes, with its fetched attachments; phones and other people keep theirs. It cannot be undone."

var maintenanceFeatures = sdk.Group(
	sdk.Command(sdk.Spec{
		Name: "store_stats", Effect: sdk.Read, Summary: "Count the stored messages, and give the store's size and range of dates",
	}, storeStats),
	sdk.Command(erasing("delete_local_messages", "Delete one chat's messages from the local store"), deleteLocalMessages),
	sdk.Command(erasing("prune_store", "Delete old messages from the local store"), pruneStore),
	sdk.Command(erasing("clear_local_store", "Delete every message from the local store"), clearLocalStore),
)

func erasing(name, summary string) sdk.Spec {
	return sdk.Spec{Name: name, Summary: summary, Description: localOnly, Effect: sdk.Read, Writes: true, Destructive: true, Confirm: true, Long: true}
}

// Stats describes the store.
type Stats struct {
	TotalMessages  int64   `json:"total_messages"`
	UnreadMessages int64   `json:"unread_messages"`
	SizeBytes      int64   `json:"db_size_bytes"`
	Oldest         *string `json:"oldest"`
	Newest         *string `json:"newest"`
	Undecryptable  int64   `json:"undecryptable_messages" help:"how many messages signal-cli could not decrypt"`
	Notices
}

func storeStats(c *sdk.Call, _ struct{}) (Stats, error) {
	answers, err := readHistory(c, store.SQL(`
		SELECT coalesce(sum(messages), 0) AS total_messages, coalesce(sum(unread), 0) AS unread_messages,
			(SELECT page_count * page_size FROM pragma_page_count, pragma_page_size) AS db_size_bytes,
			local_time(min((SELECT min(id) FROM messages WHERE chat = t.id)) >> 20) AS oldest, local_time(max(last) >> 20) AS newest,
			(SELECT count(*) FROM problems WHERE NOT untrusted AND id NOT IN (SELECT id FROM messages)) AS undecryptable_messages
		FROM chats t WHERE messages > 0 AND `+mayRead("+t.id")).As(store.AsRow), untrustedSenders("true"))
	if err != nil {
		return Stats{}, err
	}
	stats, err := sdk.Raw[Stats](answers[0]).Decode()
	if err == nil {
		stats.Notices, err = noticesOf(c, answers[1])
	}
	return stats, err
}

// Erased says how many messages were deleted.
type Erased struct {
	Deleted int64  `json:"deleted"`
	Status  string `json:"status"`
}

// Pruned says how many old messages were deleted.
type Pruned struct {
	Deleted       int64 `json:"deleted"`
	OlderThanDays int64 `json:"older_than_days"`
}

func deleteLocalMessages(c *sdk.Call, args struct {
	Recipient string `json:"recipient" arg:"required,positional" help:"a person or a group"`
},
) (Erased, error) {
	chat, err := findChat(c, args.Recipient)
	if err != nil {
		return Erased{}, err
	}
	deleted, err := erase(c, `chat = ?1`, `chat = ?1`, chat)
	if err == nil && deleted > 0 {
		err = noteErased(c, chat, time.Now().UnixMilli())
	}
	return Erased{deleted, "deleted"}, err
}

func pruneStore(c *sdk.Call, args struct {
	Days int64 `json:"days" default:"180" min:"1" max:"36500" arg:"positional" help:"keep the messages of this many days"`
},
) (Pruned, error) {
	cutoff := max(time.Now().UnixMilli()-args.Days*24*60*60*1000, 0)
	deleted, err := erase(c, `id < ?1 << 20`, `send_at < ?1`, cutoff)
	if err == nil {
		err = noteErased(c, allChats, cutoff)
	}
	return Pruned{deleted, args.Days}, err
}

func clearLocalStore(c *sdk.Call, args struct {
	Confirm bool `json:"confirm" arg:"required" help:"must be true; the owner is asked as well"`
},
) (Erased, error) {
	if !args.Confirm {
		return Erased{}, abi.Errorf(abi.Usage, "nothing was deleted: confirm must be true")
	}
	deleted, err := erase(c, `?1`, `?1`, true)
	if err == nil {
		_, err = store.Use(c).Batch(store.SQL(`DELETE FROM problems`), store.SQL(`DELETE FROM meta`))
	}
	return Erased{deleted, "cleared"}, err
}
