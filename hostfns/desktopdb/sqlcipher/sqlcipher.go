// Package sqlcipher reads a SQLCipher 4 database, with its write-ahead log,
// while another program may be writing it. Pages are decrypted in memory as
// SQLite asks for them. Nothing is written, copied or locked.
package sqlcipher

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs/readervfs"
)

// maxAttempts bounds how often a read starts again because the database changed under it.
const maxAttempts = 50

var (
	// ErrWrongKey means that the first page does not pass its check.
	ErrWrongKey = errors.New("the key does not open the database, or it is not a SQLCipher 4 file")
	// ErrBusy means that the database changed during every attempt to read it.
	ErrBusy = errors.New("the database keeps changing while it is read")
)

// Database is an encrypted file and its key. It is not safe for concurrent use.
type Database struct {
	path string
	key  []byte
	wal  walIndex
}

// New takes a raw 32-byte key. It opens nothing yet.
func New(path string, key []byte) *Database { return &Database{path: path, key: key} }

// Read runs query on one committed state of the database. Without locks that
// can be known only afterwards, so query runs again if anything was committed
// meanwhile, and only its last run counts.
func (d *Database) Read(ctx context.Context, query func(*sqlite3.Conn) error) error {
	for attempt := range maxAttempts {
		before, _, err := d.observe()
		if err != nil {
			return err
		}
		queryErr := d.attempt(ctx, query)
		after, logChanged, err := d.observe()
		if err != nil {
			return err
		}
		if !logChanged && os.SameFile(before, after) && before.ModTime().Equal(after.ModTime()) {
			return queryErr
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Duration(attempt) * 10 * time.Millisecond):
		}
	}
	return ErrBusy
}

// observe brings the log's index up to date.
func (d *Database) observe() (main fs.FileInfo, logChanged bool, err error) {
	log, closeLog, err := d.openLog()
	if err != nil {
		return nil, false, err
	}
	defer closeLog()
	if logChanged, err = d.wal.update(log); err != nil {
		return nil, false, err
	}
	main, err = os.Stat(d.path)
	return main, logChanged, err
}

// openLog reads a missing log as an empty one.
func (d *Database) openLog() (log io.ReaderAt, closeLog func(), err error) {
	file, err := os.Open(d.path + "-wal")
	if errors.Is(err, fs.ErrNotExist) {
		return strings.NewReader(""), func() {}, nil
	}
	return file, func() { file.Close() }, err
}

func (d *Database) attempt(ctx context.Context, query func(*sqlite3.Conn) error) error {
	main, err := os.Open(d.path)
	if err != nil {
		return err
	}
	defer main.Close()
	info, err := main.Stat()
	if err != nil {
		return err
	}
	log, closeLog, err := d.openLog()
	if err != nil {
		return err
	}
	defer closeLog()
	pages, err := newPlaintext(d.key, main, info.Size(), log, &d.wal)
	if err != nil {
		return err
	}
	return pages.run(ctx, query)
}

// plaintext is the decrypted database, as a file for SQLite to read.
type plaintext struct {
	main, log io.ReaderAt
	wal       *walIndex
	size      int64
	codec     *codec
	page      [pageSize]byte
	// err keeps the cause that SQLite would report as a bare I/O error.
	err error
}

func newPlaintext(key []byte, main io.ReaderAt, size int64, log io.ReaderAt, wal *walIndex) (*plaintext, error) {
	p := &plaintext{main: main, log: log, wal: wal, size: cmp.Or(int64(wal.pages)*pageSize, size)}
	if err := p.load(1); err != nil {
		return nil, err
	}
	var err error
	if p.codec, err = newCodec(key, p.page[:saltSize]); err != nil {
		return nil, err
	}
	return p, p.codec.decrypt(&p.page, 1)
}

// load reads a page's ciphertext.
func (p *plaintext) load(number uint32) error {
	from, offset := p.main, int64(number-1)*pageSize
	if inLog, ok := p.wal.frames[number]; ok {
		from, offset = p.log, inLog
	}
	if n, err := from.ReadAt(p.page[:], offset); n < pageSize {
		// Not wrapped: SQLite would take io.EOF for a page of zeros.
		return fmt.Errorf("page %d of the database cannot be read: %s", number, err.Error())
	}
	return nil
}

func (p *plaintext) Size() (int64, error) { return p.size, nil }

func (p *plaintext) ReadAt(to []byte, offset int64) (n int, err error) {
	for n < len(to) {
		at := offset + int64(n)
		if at >= p.size {
			return n, io.EOF
		}
		number := uint32(at/pageSize) + 1
		if err = p.load(number); err == nil {
			err = p.codec.decrypt(&p.page, number)
		}
		if err != nil {
			p.err = err
			return n, err
		}
		n += copy(to[n:], p.page[at%pageSize:])
	}
	return n, nil
}

func (p *plaintext) run(ctx context.Context, query func(*sqlite3.Conn) error) error {
	name := rand.Text()
	readervfs.Create(name, p)
	defer readervfs.Delete(name)
	// A sort that spilled into a temporary file would put plaintext on disk.
	conn, err := sqlite3.OpenContext(ctx, "file:"+name+"?vfs=reader&mode=ro&_pragma=temp_store(memory)")
	if err == nil {
		conn.SetInterrupt(ctx)
		err = errors.Join(query(conn), conn.Close())
	}
	return cmp.Or(p.err, err)
}
