package main

import (
	"bytes"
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

// The parts of a search, whose arguments are the words, the sender, the limit, the offset and as_of.
const (
	// indexQuery is NULL if the index can find none of the words. One that is someone's number or UUID also matches what they sent.
	indexQuery = `(SELECT group_concat('(body:' || match_words(value) ||
		coalesce((SELECT ' OR author:' || id FROM parties WHERE number = value OR uuid = value), '') || ')', ' AND ') FROM json_each(?1))`
	// unindexedWords are marks such as ":)".
	unindexedWords = `SELECT 1 FROM json_each(?1) WHERE match_words(value) IS NULL`

	fromIndex = `SELECT x.id FROM search s CROSS JOIN messages x ON x.id = 0x7FFFFFFFFFFFFFFF - s.rowid
		WHERE search MATCH coalesce(` + indexQuery + ` || iif(?2, ' AND author:' || ?2, ''), '""')`
	fromAll = `SELECT x.id FROM messages x WHERE ?2 IN (0, x.author)`
)

func searchMessages(c *sdk.Call, args searchArgs) (sdk.Raw[Matches], error) {
	words := strings.Fields(args.Query)
	if len(words) == 0 || len(words) > maxSearchWords {
		return nil, abi.Errorf(abi.Usage, "the query has %d words", len(words)).WithHint("give 1 to %d words to find", maxSearchWords)
	}
	age, err := freshness(c)
	if err != nil {
		return nil, err
	}
	var sender int64
	if args.Sender != "" {
		found, err := findParty(c, args.Sender)
		if found.Group {
			return nil, abi.Errorf(abi.Usage, "%q is a group, and sender takes a person", args.Sender).WithHint("leave it out; each match names its group")
		}
		if sender = found.ID; err != nil || sender == 0 {
			return sdk.Raw[Matches]("[]"), err
		}
	}
	matches := func(candidates, newestFirst string) store.Statement {
		return store.SQL(`SELECT `+messageColumns+`, ?5 AS "as_of?"`+messageTables+`WHERE m.id IN (`+candidates+`
			AND (NOT EXISTS (`+unindexedWords+`) OR NOT EXISTS (`+unindexedWords+` AND NOT instr(x.body, value))) AND `+mayRead("+x.chat")+`
			ORDER BY `+newestFirst+` LIMIT ?3 OFFSET ?4) ORDER BY m.id DESC`, words, sender, args.Limit, args.Offset, orNull(age.AsOf)).As(store.AsRows)
	}
	answers, err := readHistory(c, matches(fromIndex, "s.rowid"), store.SQL(`SELECT `+indexQuery, words).As(store.AsValue))
	if err == nil && string(answers[1]) == "null" {
		answers, err = readHistory(c, matches(fromAll, "x.id DESC"))
	}
	if err != nil {
		return nil, err
	}
	// The key cannot stand unescaped inside a string, so this counts the matches.
	if c.WantsText() && bytes.Count(answers[0], []byte(`"timestamp_ms":`)) == args.Limit {
		c.Progressf("There may be more matches; --offset %d shows older ones.", args.Offset+args.Limit)
	}
	return answers[0], nil
}
