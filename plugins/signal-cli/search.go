package main

import (
	"strings"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/store"
)

// maxSearchWords bounds the work of one query.
const maxSearchWords = 100

var searchFeatures = sdk.Command(sdk.Spec{
	Name: "search_messages", Effect: sdk.Read, Summary: "Search the stored messages of all chats, newest first",
	Description: "Finds messages that have every whole word of the query, whatever the case and accents. There are no operators or wildcards. Marks nothing read.",
}, searchMessages)

type searchArgs struct {
	Query  string `json:"query" arg:"required,rest" help:"the words to find"`
	Sender string `json:"sender" help:"only messages from this person"`
	Limit  int    `json:"limit" default:"50" min:"1" max:"10000" alias:"n" help:"how many messages"`
	Offset int    `json:"offset" default:"0" min:"0" help:"how many matches to skip"`
}

// Found is a message that matches.
type Found struct {
	Message
	AsOf string `json:"as_of,omitempty" help:"when messages last arrived; set only while they do not"`
}

// Matches is the result of a search.
type Matches []Found

// Text lists the matches for people.
func (matches Matches) Text() string {
	messages := make(Messages, len(matches))
	for i, found := range matches {
		messages[i] = found.Message
	}
	return messages.Text()
}

// searchPlan splits a query into what the index can find, and marks such as ":)" that it cannot.
type searchPlan struct {
	Match string   `json:"match"`
	Marks []string `json:"marks"`
}

func planSearch(c *sdk.Call, args searchArgs) (*searchPlan, error) {
	words := strings.Fields(args.Query)
	if len(words) == 0 || len(words) > maxSearchWords {
		return nil, abi.Errorf(abi.Usage, "the query has %d words", len(words)).WithHint("give 1 to %d words to find", maxSearchWords)
	}
	// A word that is someone's number or UUID also matches what they sent.
	return store.Row[searchPlan](store.Use(c), `
		SELECT group_concat('(body:' || match_words(value) ||
			coalesce((SELECT ' OR author:' || id FROM parties WHERE number = value OR uuid = value), '') || ')', ' AND ') AS match,
			json_group_array(value) FILTER (WHERE match_words(value) IS NULL) AS "marks:json"
		FROM json_each(?)`, words)
}

func searchMessages(c *sdk.Call, args searchArgs) (sdk.Raw[Matches], error) {
	plan, err := planSearch(c, args)
	if err != nil {
		return nil, err
	}
	age, err := freshness(c)
	if err != nil {
		return nil, err
	}
	var sender int64
	if args.Sender != "" {
		if sender, err = findParty(c, args.Sender); err != nil || sender == 0 {
			return sdk.Raw[Matches]("[]"), err
		}
	}
	candidates := `SELECT s.rowid FROM search s CROSS JOIN messages x ON x.id = s.rowid WHERE search MATCH ?1 || iif(?2, ' AND author:' || ?2, '')`
	if plan.Match == "" {
		candidates = `SELECT x.id FROM messages x WHERE ?2 IN (0, x.author)`
	}
	answers, err := readHistory(c, store.SQL(`SELECT `+messageColumns+`, ?6 AS "as_of?"`+messageTables+`WHERE m.id IN (`+candidates+`
		AND (?3 IS '[]' OR NOT EXISTS (SELECT 1 FROM json_each(?3) WHERE NOT instr(x.body, value))) AND `+mayRead("+x.chat")+`
		ORDER BY 1 DESC LIMIT ?4 OFFSET ?5) ORDER BY m.id DESC`,
		plan.Match, sender, plan.Marks, args.Limit, args.Offset, orNull(age.AsOf)).As(store.AsRows))
	if err != nil {
		return nil, err
	}
	return answers[0], nil
}
