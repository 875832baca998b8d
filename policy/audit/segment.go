package audit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
)

// segmentBytes keeps a segment small enough to scan in a few milliseconds.
const segmentBytes = 512 << 10

// The files of a segment share its number, which is that of its first record.
const (
	recordsExt = ".jsonl"
	summaryExt = ".summary"
	tornExt    = ".torn"
)

func (l *Log) recordsDir() string { return filepath.Join(l.dir, "records") }

func (l *Log) path(number uint64, ext string) string {
	return filepath.Join(l.recordsDir(), fmt.Sprintf("%012d%s", number, ext))
}

// segments lists the segment numbers, oldest first.
func (l *Log) segments() ([]uint64, error) { return l.numbered(recordsExt) }

func (l *Log) numbered(ext string) ([]uint64, error) {
	entries, err := os.ReadDir(l.recordsDir())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var numbers []uint64
	for _, entry := range entries {
		if digits, ok := strings.CutSuffix(entry.Name(), ext); ok {
			if number, err := strconv.ParseUint(digits, 10, 64); err == nil {
				numbers = append(numbers, number)
			}
		}
	}
	return numbers, nil
}

// readSegment reads a missing segment as empty: it was pruned, or Verify will miss it.
func (l *Log) readSegment(number uint64) ([]byte, error) {
	data, err := os.ReadFile(l.path(number, recordsExt))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// segmentLength is -1 for a missing segment.
func (l *Log) segmentLength(number uint64) (int64, error) {
	info, err := os.Stat(l.path(number, recordsExt))
	if errors.Is(err, fs.ErrNotExist) {
		return -1, nil
	}
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func writeSynced(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}

// syncFile creates the file if it is missing.
func syncFile(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func syncDir(path string) error {
	if runtime.GOOS == "windows" { // which cannot sync a folder, and journals names itself
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
