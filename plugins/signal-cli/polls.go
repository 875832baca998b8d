package main

import (
	"slices"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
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
	if err := checkVote(c, poll, args.Votes); err != nil {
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

// checkVote fails if the store shows that the poll cannot take this vote. signal-cli keeps no polls, and would send it.
func checkVote(c *sdk.Call, target *echoTarget, votes []int) error {
	found, err := store.Row[Message](store.Use(c), `SELECT `+messageColumns+messageTables+
		`WHERE m.id IN (SELECT ? << 20 | id FROM parties WHERE uuid = ? OR number = ?) AND NOT m.stub AND `+mayRead("+m.chat"),
		target.Timestamp, target.AuthorUUID, target.AuthorNumber)
	if found == nil {
		return err
	}
	switch poll := found.Poll; {
	case poll == nil:
		return abi.Errorf(abi.Usage, "message %d has no poll", target.Timestamp).WithHint("get_conversation shows the poll's timestamp_ms")
	case poll.Closed:
		return abi.Errorf(abi.Usage, "the poll is closed, so no vote counts")
	case slices.ContainsFunc(votes, func(vote int) bool { return vote >= len(poll.Options) }):
		return abi.Errorf(abi.Usage, "the poll has %d options", len(poll.Options)).WithHint("count them from 0 to %d", len(poll.Options)-1)
	case len(votes) > 1 && !poll.MultiSelect:
		return abi.Errorf(abi.Usage, "the poll takes one choice, not %d", len(votes)).WithHint("give one option")
	default:
		return nil
	}
}

func terminatePoll(c *sdk.Call, args messageInChat) (Outcome, error) {
	return act(c, args.ToChat, signalcli.ClosePoll{To: args.typed(), Timestamp: args.Timestamp}, echo{ClosePoll: targetOf(address{}, args.Timestamp)}, "poll terminated")
}
