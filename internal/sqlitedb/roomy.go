package sqlitedb

import "github.com/ncruces/go-sqlite3/vfs"

// maxRoom is the most that a log is lengthened by. Up to there it doubles, so a short run writes little.
const maxRoom = 256 << 10

var room [maxRoom]byte

// roomyLog is a write-ahead log that keeps zeros ahead of its last frame, where SQLite's
// reading stops. Most commits then overwrite, and their sync need not record a new length.
type roomyLog struct{ vfs.File }

// WriteAt is called only under the database's write lock, so no other process adds frames meanwhile.
func (l roomyLog) WriteAt(data []byte, offset int64) (int, error) {
	length, err := l.Size()
	if err != nil {
		return 0, err
	}
	written, err := l.File.WriteAt(data, offset)
	if end := offset + int64(written); err == nil && end > length {
		_, _ = l.File.WriteAt(room[:min(end, maxRoom)], end) // a disk too full for this may still take the commit
	}
	return written, err
}
