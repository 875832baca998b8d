package sqlitedb

import (
	"encoding/binary"
	"net/url"
	"path/filepath"

	"github.com/ncruces/go-sqlite3/util/vfsutil"
	"github.com/ncruces/go-sqlite3/vfs"
)

const (
	// PageSize is that of every database.
	PageSize = 4096
	// MaxPages keeps the first byte of a page number under 2, so that a page
	// which starts with one is never taken for a page of a b-tree.
	MaxPages = 1<<25 - 1

	erasingName = "erasing"
	// mapEvery is the distance between auto_vacuum's pointer maps, the first of which is page 2.
	mapEvery = PageSize/5 + 1
)

func init() { vfs.Register(erasingName, erasingVFS{vfs.Find("").(vfs.VFSFilename)}) }

// URI names a database whose side files get its mode, and whose pages keep no
// old copies of rows. Its connections must keep to [PageSize] and [MaxPages].
func URI(path string) string {
	options := url.Values{"modeof": {path}, "vfs": {erasingName}}
	return "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?" + options.Encode()
}

// erasingVFS closes a gap in secure_delete. When SQLite moves rows between
// pages, it leaves copies in the pages' unused middle, and these outlast the rows.
type erasingVFS struct{ vfs.VFSFilename }

func (e erasingVFS) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	file, opened, err := e.VFSFilename.OpenFilename(name, flags)
	switch {
	case err != nil:
	case flags&vfs.OPEN_MAIN_DB != 0:
		file = &erasingFile{File: file}
	case flags&vfs.OPEN_WAL != 0: // it is emptied whole, so it needs no erasing
		file = roomyLog{file}
	}
	return file, opened, err
}

type erasingFile struct {
	vfs.File
	page [PageSize]byte
}

func (f *erasingFile) WriteAt(page []byte, offset int64) (int, error) {
	if len(page) == PageSize && offset%PageSize == 0 {
		if from, to := unused(page, offset/PageSize+1); from < to && to <= PageSize {
			copy(f.page[:], page)
			clear(f.page[from:to])
			page = f.page[:]
		}
	}
	return f.File.WriteAt(page, offset)
}

// unused gives the span between the cell pointers and the cells, on a page that can hold text.
func unused(page []byte, number int64) (from, to int) {
	const indexInterior, indexLeaf, tableLeaf = 2, 10, 13
	switch {
	case page[0] == indexLeaf || page[0] == tableLeaf:
		from = 8
	case page[0] == indexInterior && number%mapEvery != 2:
		from = 12
	default:
		return 0, 0
	}
	return from + 2*int(binary.BigEndian.Uint16(page[3:])), int(binary.BigEndian.Uint16(page[5:]))
}

func (f *erasingFile) Unwrap() vfs.File               { return f.File }
func (f *erasingFile) SharedMemory() vfs.SharedMemory { return vfsutil.WrapSharedMemory(f.File) }
func (f *erasingFile) LockState() vfs.LockLevel       { return vfsutil.WrapLockState(f.File) }
func (f *erasingFile) HasMoved() (bool, error)        { return vfsutil.WrapHasMoved(f.File) }
func (f *erasingFile) SizeHint(size int64) error      { return vfsutil.WrapSizeHint(f.File, size) }
