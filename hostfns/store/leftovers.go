package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

// FTS5's secure-delete takes a word off the pages that it searches, and leaves it in two other places:
//
//   - Each page has a label in NAME_idx: as much of its first word as sets it apart from the word before.
//   - A merge that is under way keeps the labels, and some pages, of what it has already copied.
//
// So before a commit, the host mends the indexes that have changed. The formats are those that fts5_index.c describes.
const (
	// structureRow is the row of NAME_data that lists an index's segments.
	structureRow = 10
	// A page's row is its segment << segmentShift | its number. Rows with further bits hold no words.
	segmentShift = 37
	pageMask     = 1<<31 - 1
)

// noteWrite is the update hook. It remembers the rows that may be an index's.
func (c *conn) noteWrite(action sqlite3.AuthorizerActionCode, _, table string, row int64) {
	if index, ok := strings.CutSuffix(table, "_data"); ok && action == sqlite3.AUTH_INSERT && slices.Contains(c.indexes, index) {
		c.written[index] = append(c.written[index], row)
	}
}

// commit ends the open transaction, with no trace of a deleted word in it.
func (c *conn) commit() error {
	if len(c.indexes) > 0 && c.db.TxnState("main") == sqlite3.TXN_WRITE {
		defer clear(c.written)
		// A savepoint makes FTS5 write what it has gathered.
		if err := c.control("SAVEPOINT flush"); err != nil {
			return err
		}
		for index, rows := range c.written {
			slices.Sort(rows)
			if err := c.mendIndex(index, slices.Compact(rows)); err != nil {
				return fmt.Errorf("erase deleted words from %s: %w", index, err)
			}
		}
	}
	return c.control("COMMIT")
}

func (c *conn) mendIndex(index string, rows []int64) error {
	m := mender{conn: c, data: sqlite3.QuoteIdentifier(index + "_data"), labels: sqlite3.QuoteIdentifier(index + "_idx")}
	for _, row := range rows {
		if row == structureRow {
			m.dropMerged()
		} else if segment := row >> segmentShift; segment > 0 && row == segment<<segmentShift|row&pageMask {
			m.relabel(segment, row&pageMask)
		}
	}
	if m.err != nil || len(m.repairs) == 0 {
		return m.err
	}
	// Changing this setting makes every statement compile again, so it waits until there is work.
	_, err := c.db.Config(sqlite3.DBCONFIG_DEFENSIVE, false)
	if err == nil {
		err = c.script(strings.Join(m.repairs, ";"))
	}
	_, restoreErr := c.db.Config(sqlite3.DBCONFIG_DEFENSIVE, true)
	c.spent = c.spent || restoreErr != nil
	return errors.Join(err, restoreErr)
}

// mender gathers the SQL that one index needs.
type mender struct {
	*conn
	data, labels string
	repairs      []string
	err          error
}

// value returns the first value that a query gives, or nil. Blobs follow the numbers as its arguments.
func (m *mender) value(sql string, numbers []int64, blobs ...[]byte) []byte {
	stmt, err := m.prepared(sql)
	if err != nil {
		m.err = err
		return nil
	}
	for i, n := range numbers {
		err = errors.Join(err, stmt.BindInt64(i+1, n))
	}
	for i, blob := range blobs {
		err = errors.Join(err, stmt.BindBlob(len(numbers)+i+1, blob))
	}
	var value []byte
	if stmt.Step() {
		value = stmt.ColumnBlob(0, nil)
	}
	m.err = errors.Join(m.err, err, stmt.Reset(), stmt.ClearBindings())
	return value
}

func (m *mender) block(row int64) []byte {
	return m.value(`SELECT block FROM `+m.data+` WHERE id = ?`, []int64{row})
}

// relabel names a page after its first word, if its label came from another.
func (m *mender) relabel(segment, page int64) {
	word := firstWord(m.block(segment<<segmentShift | page))
	if word == nil {
		return
	}
	label := m.value(`SELECT iif(pgno >> 1 = ?, term) FROM `+m.labels+` WHERE segid = ? AND term <= ? ORDER BY term DESC LIMIT 1`, []int64{page, segment}, word)
	if !bytes.HasPrefix(word, label) {
		m.repairs = append(m.repairs, fmt.Sprintf(`UPDATE %s SET term = x'%x' WHERE segid = %d AND term = x'%x'`, m.labels, word, segment, label))
	}
}

// dropMerged removes what lies before the first page of each segment. One that has been copied whole starts at 0.
func (m *mender) dropMerged() {
	for segment, first := range firstPages(m.block(structureRow)) {
		if first == 1 {
			continue
		}
		if first == 0 {
			first = pageMask
		}
		if m.value(`SELECT iif(pgno >> 1 < ?, 'stale') FROM `+m.labels+` WHERE segid = ? ORDER BY term LIMIT 1`, []int64{first, segment}) != nil {
			m.repairs = append(m.repairs,
				fmt.Sprintf(`DELETE FROM %s WHERE segid = %d AND pgno >> 1 < %d`, m.labels, segment, first),
				fmt.Sprintf(`DELETE FROM %s WHERE id >= %d AND id < %d`, m.data, segment<<segmentShift, segment<<segmentShift|first))
		}
	}
}

// firstWord is nil for a page on which no word starts. Bytes 2 and 3 say where the list of the words' offsets is.
func firstWord(page []byte) []byte {
	if len(page) < 4 {
		return nil
	}
	offsets := varints(page).from(int64(binary.BigEndian.Uint16(page[2:])))
	if len(offsets) == 0 {
		return nil
	}
	word := varints(page).from(offsets.next())
	size := word.next()
	return word[:min(size, int64(len(word)))]
}

// firstPages reads a structure record, and gives the first page of each segment.
func firstPages(record varints) map[int64]int64 {
	record = record.from(4)
	record, extended := bytes.CutPrefix(record, []byte{0xFF, 0, 0, 1})
	levels := record.next()
	record.skip(2) // the counts of segments and of writes
	first := map[int64]int64{}
	for ; levels > 0 && len(record) > 0; levels-- {
		record.skip(1) // how many are being merged
		for segments := record.next(); segments > 0 && len(record) > 0; segments-- {
			segment := record.next()
			first[segment] = record.next()
			record.skip(1) // the last page
			if extended {
				record.skip(5)
			}
		}
	}
	return first
}

// varints is a run of SQLite's numbers: seven bits a byte, the highest first.
type varints []byte

func (v varints) from(offset int64) varints { return v[min(offset, int64(len(v))):] }

func (v *varints) next() (n int64) {
	for more := true; more && len(*v) > 0; *v = (*v)[1:] {
		n, more = (n<<7|int64((*v)[0]&0x7F))&(1<<55-1), (*v)[0] >= 0x80
	}
	return n
}

func (v *varints) skip(count int) {
	for range count {
		v.next()
	}
}
