package store

import "strconv"

// RewriteShare says when [DB.RewritingIndex] pays: taking one row's words out
// of an index costs as much as rewriting this many rows'. The first
// grows with the index, so a lower figure makes a large deletion worse than linear.
const RewriteShare = 400

// RewritingIndex is for deleting many rows of an FTS5 table. It lets work only
// mark their words as deleted, and then writes the index anew without them.
// Call it inside [DB.Transaction], and fail that if it fails.
func (db DB) RewritingIndex(table string, work func() error) error {
	command := `INSERT INTO ` + table + ` (` + table + `, rank) VALUES (?, ?)`
	if _, err := db.Exec(command, "secure-delete", 0); err != nil {
		return err
	}
	if err := work(); err != nil {
		return err
	}
	// A negative count of pages starts a merge of the whole index. One that changes under two rows found nothing left to do.
	changes := SQL(`SELECT total_changes()`).As(AsValue)
	for pages := -500; ; pages = 500 {
		answers, err := db.Batch(changes, SQL(command, "merge", pages), changes)
		if err != nil {
			return err
		}
		before, _ := strconv.Atoi(string(answers[0]))
		if after, _ := strconv.Atoi(string(answers[2])); after-before < 2 {
			break
		}
	}
	_, err := db.Exec(command, "secure-delete", 1)
	return err
}
