package signalcli

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
)

const (
	maxFiles = 32
	// maxInlineFile keeps a data: URI under the 20,000,000 characters that the daemon's JSON parser takes.
	maxInlineFile = 14_990_000
	// maxOutgoing bounds the files of one message together. It is Signal's limit for one.
	maxOutgoing = 100 << 20
)

// file adds a file that the host holds. A skill has no way to name a path for the daemon.
func (p *plan) file(handle abi.Handle) {
	file, err := p.call.File(handle)
	p.fail(err)
	p.Files = append(p.Files, file)
	var total int64
	for _, each := range p.Files {
		total += each.Size
	}
	p.need(file.Size > 0, "%s is empty, and Signal sends no empty file", file.Name)
	p.need(total <= maxOutgoing, "with %s, the files have %d bytes, and one message can carry %d MiB", file.Name, total, maxOutgoing>>20)
}

func (p *plan) avatar(handle abi.Handle) {
	if handle != 0 {
		p.file(handle)
		p.show("Picture", "the file below")
	}
}

// attach adds the files to a call: inline where they fit, since the daemon may
// not share our filesystem, and else as the path of a copy that only the host writes.
func (s *Service) attach(out payload, files []gate.File) (unstage func(), err error) {
	var references, staged []string
	unstage = func() {
		for _, dir := range staged {
			os.RemoveAll(dir)
		}
	}
	for _, file := range files {
		reference := file.Path
		switch {
		case file.Size <= maxInlineFile:
			reference, err = dataURI(file)
		case file.Path == "":
			reference, err = s.stage(file, &staged)
		}
		if err != nil {
			return unstage, fmt.Errorf("read %s: %w", file.Name, err)
		}
		references = append(references, reference)
	}
	switch {
	case len(references) == 0:
	case out.Method == "send":
		out.Params.with("attachment", references)
	default:
		out.Params.with("avatar", references[0])
	}
	return unstage, nil
}

// copyFile fails if the file is no longer the size that was checked.
func copyFile(to io.Writer, file gate.File) error {
	from, err := file.Reader()
	if err != nil {
		return err
	}
	defer from.Close()
	copied, err := io.Copy(to, io.LimitReader(from, file.Size+1))
	if err == nil && copied != file.Size {
		return errors.New("it changed while it was read")
	}
	return err
}

// dataURI must be exactly right, since the daemon opens an invalid one as a
// path. It takes one parameter, and reads a plus sign in it as a space.
func dataURI(file gate.File) (string, error) {
	mediaType, _, err := mime.ParseMediaType(file.Type)
	if err != nil || !strings.Contains(mediaType, "/") {
		mediaType = "application/octet-stream"
	}
	var data bytes.Buffer
	if err := copyFile(&data, file); err != nil {
		return "", err
	}
	name := strings.ReplaceAll(url.QueryEscape(file.Name), "+", "%20")
	return "data:" + mediaType + ";filename=" + name + ";base64," + base64.StdEncoding.EncodeToString(data.Bytes()), nil
}

// stage copies a draft's large file, which the outbox does not hold, and adds the copy's folder to staged.
func (s *Service) stage(file gate.File, staged *[]string) (string, error) {
	if err := home.Make(s.path(stagingDir)); err != nil {
		return "", err
	}
	sweep(s.path(stagingDir), "*")
	dir, err := os.MkdirTemp(s.path(stagingDir), "")
	if err != nil {
		return "", err
	}
	*staged = append(*staged, dir)
	path := filepath.Join(dir, filepath.Base(file.Name))
	to, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return "", err
	}
	return path, errors.Join(copyFile(to, file), to.Close())
}
