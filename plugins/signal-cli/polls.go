package main

import (
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/signalcli"
	"github.com/skillhost/skillhost/sdk/store"
)

var pollFeatures = sdk.Group(
	sdk.Command(sending("create_poll", "Ask a question with 2 to 10 options in a chat", "The votes show in the poll's message, in get_conversation."), createPoll),
	sdk.Command(sending("vote_poll", "Vote in a poll", "It replaces the owner's earlier vote."), votePoll),
	sdk.Command(destroying("terminate_poll", "Close a poll that the owner created", "Nobody can vote afterwards."), terminatePoll),
)

func createPoll(c *sdk.Call, args struct {
	ToChat
	Question    string   `json:"question" arg:"required,positional,text" help:"the question"`
	Options     []string `json:"options" arg:"required,rest,text" help:"the answers, each up to 100 characters"`
	MultiSelect bool     `json:"multi_select" default:"false" help:"let people choose several"`
},
) (Sent, error) {
	chat, err := args.resolve(c)
	if err != nil {
		return Sent{}, err
	}
	sent, err := perform(c, chat, signalcli.Poll{To: args.typed(), Question: args.Question, Options: args.Options, Multiple: args.MultiSelect},
		echo{Poll: &echoPoll{args.Question, args.Options, args.MultiSelect}})
	return Sent{Outcome{"poll created", sent.Warning}, sent.Timestamp, chat}, err
}

func votePoll(c *sdk.Call, args struct {
	ToChat
	Target
	Votes []int `json:"votes" arg:"required,rest" help:"the chosen options, counted from 0"`
},
) (Outcome, error) {
	poll, err := resolveTarget(c, args.ref())
	if err != nil {
		return Outcome{}, err
	}
	// Of a person's votes, the one with the highest count stands.
	earlier, err := store.Value[int](store.Use(c), `
		SELECT max(rank) FROM marks WHERE kind = 'vote' AND actor = 1
		AND message IN (SELECT ? << 20 | id FROM parties WHERE uuid = ? OR number = ?)`, args.Timestamp, poll.AuthorUUID, poll.AuthorNumber)
	if err != nil {
		return Outcome{}, err
	}
	poll.Options, poll.VoteCount = args.Votes, earlier+1
	return act(c, args.ToChat, signalcli.Vote{To: args.typed(), Poll: args.ref(), Options: args.Votes, Count: poll.VoteCount}, echo{Vote: poll}, "vote sent")
}

func terminatePoll(c *sdk.Call, args messageInChat) (Outcome, error) {
	return act(c, args.ToChat, signalcli.ClosePoll{To: args.typed(), Timestamp: args.Timestamp}, echo{ClosePoll: targetOf(address{}, args.Timestamp)}, "poll terminated")
}
