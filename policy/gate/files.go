package gate

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/sdk/abi"
)

// Limits of one intent's files.
const (
	MaxFiles      = 32
	MaxFilesBytes = 256 << 20
)

func (o *Outbox) filesDir(id string) string { return filepath.Join(o.dir, "files", id) }

// filePath keeps the file's name, since Signal Desktop shows it to the recipient.
func (o *Outbox) filePath(intent *Intent, n int) string {
	name := intent.Files[n].Name
	if !filepath.IsLocal(name) || name == "." || len(name) > 255 || strings.ContainsAny(name, "/\\\x00") {
		name = "file"
	}
	return filepath.Join(o.filesDir(intent.ID), strconv.Itoa(n), name)
}

// copyFiles gives the intent its own copies, so that changing a file later changes nothing.
func (o *Outbox) copyFiles(intent *Intent) error {
	tooMuch := abi.Errorf(abi.Refused, "one send can carry at most %d files of %d MiB in all", MaxFiles, MaxFilesBytes>>20)
	room := int64(MaxFilesBytes)
	for n := range intent.Files {
		file := &intent.Files[n]
		if n == MaxFiles || file.Size > room {
			return tooMuch
		}
		file.Path = o.filePath(intent, n)
		if err := copyFile(file, room+1); err != nil {
			return fmt.Errorf("copy %s into the outbox: %w", file.Name, err)
		}
		if room -= file.Size; room < 0 {
			return tooMuch
		}
	}
	return nil
}

func copyFile(file *File, most int64) error {
	source, err := file.Open()
	if err != nil {
		return err
	}
	defer source.Close()
	if err := home.Make(filepath.Dir(file.Path)); err != nil {
		return err
	}
	target, err := os.OpenFile(file.Path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	sum := sha256.New()
	file.Size, err = io.Copy(io.MultiWriter(target, sum), io.LimitReader(source, most))
	file.SHA256, file.Open = hex.EncodeToString(sum.Sum(nil)), nil
	return errors.Join(err, target.Sync(), target.Close())
}

// CheckFiles makes sure that the copies are still what the owner approved.
func (i *Intent) CheckFiles() error {
	for _, file := range i.Files {
		sum := sha256.New()
		copied, err := os.Open(file.Path)
		if err == nil {
			_, err = io.Copy(sum, copied)
			_ = copied.Close()
		}
		if err != nil || hex.EncodeToString(sum.Sum(nil)) != file.SHA256 {
			return abi.Errorf(abi.Failed, "not sent: the outbox's copy of a file is missing or damaged").WithHint("send it anew")
		}
	}
	return nil
}

func (o *Outbox) removeFiles(intent *Intent) error {
	if len(intent.Files) == 0 {
		return nil
	}
	return os.RemoveAll(o.filesDir(intent.ID))
}
