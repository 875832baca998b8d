package signalcli

import (
	"bufio"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
	api "github.com/skillhost/skillhost/sdk/signalcli"
)

// maxDownload is the largest attachment that the daemon itself downloads.
const maxDownload = 150 << 20

// An id is a file name in the daemon's folder: its own random stem, and an extension that the sender chose.
var attachmentIDPattern = pattern(`^[A-Za-z0-9_-]{1,100}(\.[^/\\\x00]{0,120})?$`)

// attachmentPath is where an attachment is kept. Its last element is an id for the same path.
func (s *Service) attachmentPath(id string) (string, error) {
	name := strings.Map(func(r rune) rune {
		if r == '.' || r == '-' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' {
			return r
		}
		return '_'
	}, id)
	if !attachmentIDPattern(id) || !filepath.IsLocal(name) {
		return "", abi.Errorf(abi.Usage, "%q is not an attachment's id", id).WithHint("take one from a message's attachments")
	}
	return filepath.Join(s.path(attachmentDir), name), nil
}

// describeFile follows no link out of the folder.
func describeFile(path string) (api.File, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return api.File{}, err
	}
	if !info.Mode().IsRegular() {
		return api.File{}, fmt.Errorf("%s is not a regular file", path)
	}
	return api.File{Name: info.Name(), Path: path, Size: info.Size(), Modified: info.ModTime()}, nil
}

func (s *Service) fetchAttachment(ctx context.Context, id string) (api.File, error) {
	return s.keep(id, func(to io.Writer) error {
		sweep(s.path(attachmentDir), ".part-*")
		return s.download(ctx, id, to)
	})
}

// HasAttachment reports whether the host has a copy of an attachment.
func (s *Service) HasAttachment(id string) bool {
	path, err := s.attachmentPath(id)
	if err == nil {
		_, err = describeFile(path)
	}
	return err == nil
}

// KeepAttachment stores a file from an import as if the daemon had given it.
func (s *Service) KeepAttachment(id string, open func() (fs.File, error)) error {
	_, err := s.keep(id, func(to io.Writer) error {
		file, err := open()
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(to, file)
		return err
	})
	return err
}

// keep has an attachment written, unless it is there already.
func (s *Service) keep(id string, write func(to io.Writer) error) (api.File, error) {
	path, err := s.attachmentPath(id)
	if err != nil {
		return api.File{}, err
	}
	if file, err := describeFile(path); !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	dir := filepath.Dir(path)
	if err := home.Make(dir); err != nil {
		return api.File{}, err
	}
	part, err := os.CreateTemp(dir, ".part-*")
	if err != nil {
		return api.File{}, err
	}
	defer os.Remove(part.Name())
	if err := errors.Join(write(part), part.Sync(), part.Close()); err != nil {
		return api.File{}, err
	}
	if err := os.Rename(part.Name(), path); err != nil {
		return api.File{}, err
	}
	return describeFile(path)
}

// sweep removes the temporary files that a crash left behind.
func sweep(dir, glob string) {
	names, _ := fs.Glob(os.DirFS(dir), glob)
	for _, name := range names {
		path := filepath.Join(dir, name)
		if info, err := os.Lstat(path); err == nil && time.Since(info.ModTime()) > time.Hour {
			os.RemoveAll(path)
		}
	}
}

// download decodes the answer as it arrives. It is one JSON string of up to 200 MB.
func (s *Service) download(ctx context.Context, id string, to io.Writer) error {
	ctx, cancel := withLimit(ctx, s.waits.send)
	defer cancel()
	body, err := s.post(ctx, "getAttachment", params{}.with("id", id))
	if err != nil {
		return err
	}
	defer body.Close()
	decoder := json.NewDecoder(body)
	for {
		token, err := decoder.Token()
		switch {
		case err != nil:
			return unreadable(err)
		case token == "error":
			answer := new(rpcError)
			if err := decoder.Decode(answer); err != nil {
				return unreadable(err)
			}
			return s.explain(answer)
		case token == "data":
			return copyBase64String(to, bufio.NewReaderSize(io.MultiReader(decoder.Buffered(), body), 64<<10))
		}
	}
}

// copyBase64String decodes the next JSON string in from.
func copyBase64String(to io.Writer, from *bufio.Reader) error {
	if before, err := from.ReadSlice('"'); err != nil || strings.Trim(string(before), ": \t\r\n") != `"` {
		return unreadable(errors.New("it holds no data"))
	}
	copied, err := io.Copy(to, io.LimitReader(base64.NewDecoder(base64.StdEncoding, &untilQuote{from: from}), maxDownload+1))
	if copied > maxDownload {
		return fmt.Errorf("the attachment is larger than %d MiB", maxDownload>>20)
	}
	if err != nil {
		return fmt.Errorf("copy the attachment: %w", err)
	}
	return nil
}

// untilQuote reads up to a double quote, and fails if none comes.
type untilQuote struct {
	from    *bufio.Reader
	pending []byte
	done    bool
}

func (u *untilQuote) Read(p []byte) (int, error) {
	for len(u.pending) == 0 {
		if u.done {
			return 0, io.EOF
		}
		chunk, err := u.from.ReadSlice('"')
		switch {
		case err == nil:
			u.pending, u.done = chunk[:len(chunk)-1], true
		case errors.Is(err, bufio.ErrBufferFull):
			u.pending = chunk
		default:
			return 0, unreadable(io.ErrUnexpectedEOF)
		}
	}
	n := copy(p, u.pending)
	u.pending = u.pending[n:]
	return n, nil
}

func (s *Service) listAttachments(context.Context, api.Lookup) ([]api.File, error) {
	entries, err := os.ReadDir(s.path(attachmentDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	files := []api.File{}
	for _, entry := range entries {
		file, err := describeFile(filepath.Join(s.path(attachmentDir), entry.Name()))
		if err == nil && attachmentIDPattern(file.Name) {
			files = append(files, file)
		}
	}
	return files, nil
}

func (s *Service) removeAttachments(_ context.Context, ids []string) (struct{}, error) {
	var failures []error
	for _, id := range ids {
		// What is not an id was never fetched.
		if path, err := s.attachmentPath(id); err == nil {
			if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
				failures = append(failures, err)
			}
		}
	}
	return struct{}{}, errors.Join(failures...)
}

// openAttachment gives no handle, and no error, for a path outside the folder.
func (s *Service) openAttachment(call *hostfns.Call, typed string) (abi.Handle, error) {
	path := home.Resolve(s.path(attachmentDir), typed)
	if kept, err := s.attachmentPath(filepath.Base(path)); err != nil || kept != path {
		return 0, nil
	}
	file, err := describeFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, abi.Errorf(abi.Refused, "%v", err)
	}
	return call.AddFile(gate.File{
		Name: file.Name, Type: mime.TypeByExtension(filepath.Ext(path)), Size: file.Size, Source: typed,
		Open: func() (io.ReadCloser, error) { return os.OpenInRoot(filepath.Dir(path), file.Name) },
	})
}
