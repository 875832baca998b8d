// Package files is the service for one folder. It hands out the regular files
// under it as handles, and nothing else.
package files

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"mime"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
	client "github.com/skillhost/skillhost/sdk/files"
)

// Service serves one folder.
type Service struct{ dir string }

// New returns the service. The folder need not exist yet.
func New(env hostfns.Env, settings *kinds.Files) (*Service, error) {
	return &Service{dir: home.Resolve(env.ConfigDir, settings.Path)}, nil
}

// Prepare knows one operation, which is a read.
func (s *Service) Prepare(_ context.Context, call *hostfns.Call, op string, body []byte) (hostfns.Action, error) {
	if op != client.OpOpen {
		return hostfns.Action{}, hostfns.UnknownOp(op)
	}
	typed, err := hostfns.Decode[string](body)
	return hostfns.Action{Effect: abi.Read, ChatsChecked: true, Run: func(context.Context) ([]byte, error) {
		file, err := s.File(typed, call.Caller.Dir)
		if err != nil {
			return nil, err
		}
		handle, err := call.AddFile(file)
		return hostfns.Reply(client.File{Handle: handle, Name: file.Name, Type: file.Type, Size: file.Size}, err)
	}}, err
}

// Check says whether the folder is there.
func (s *Service) Check(context.Context) (string, error) {
	if info, err := os.Stat(s.dir); errors.Is(err, fs.ErrNotExist) {
		return "", errors.Join(hostfns.ErrNotSetUp, abi.Errorf(abi.Usage, "there is no folder %s", s.dir).WithHint("create it to send files"))
	} else if err != nil || !info.IsDir() {
		return "", abi.Errorf(abi.Usage, "%s is not a readable folder", s.dir).WithHint("correct path in skills.toml")
	}
	return "files are sent from " + s.dir, nil
}

// File finds a file by the path that a person typed in the folder cwd, which may be empty.
func (s *Service) File(typed, cwd string) (gate.File, error) {
	name, err := s.locate(typed, cwd)
	if err != nil {
		return gate.File{}, err
	}
	// Opening checks again, since the file may be swapped before the outbox copies it.
	open := func() (*os.File, fs.FileInfo, error) { return s.open(typed, name) }
	file, info, err := open()
	if err != nil {
		return gate.File{}, err
	}
	kind, _, _ := strings.Cut(mime.TypeByExtension(filepath.Ext(name)), ";")
	return gate.File{
		Name: filepath.Base(typed), Type: cmp.Or(kind, "application/octet-stream"), Size: info.Size(), Source: typed,
		Open: func() (io.ReadCloser, error) {
			file, _, err := open()
			return file, err
		},
	}, file.Close()
}

// locate turns a typed path into a name under the folder. A relative path
// starts at the shell's folder if a file is there, as in any command, and else at ours.
func (s *Service) locate(typed, cwd string) (string, error) {
	if slices.Contains(strings.Split(filepath.ToSlash(typed), "/"), "..") {
		return "", s.refuse(typed, `has ".." in it`)
	}
	if typed == "" || os.IsPathSeparator(typed[len(typed)-1]) {
		return "", s.refuse(typed, "names a folder")
	}
	path := home.Resolve(s.dir, typed)
	if fromShell := home.Resolve(cwd, typed); cwd != "" {
		if _, err := os.Lstat(fromShell); err == nil {
			path = fromShell
		}
	}
	real, _ := filepath.EvalSymlinks(s.dir) // a missing folder is reported on opening
	for _, dir := range []string{s.dir, real} {
		if name, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(name) {
			return name, nil
		}
	}
	return "", s.refuse(typed, "is outside the folder")
}

func (s *Service) open(typed, name string) (*os.File, fs.FileInfo, error) {
	root, err := os.OpenRoot(s.dir)
	if err != nil {
		return nil, nil, abi.Errorf(abi.Usage, "the folder %s cannot be opened: %v", s.dir, errors.Unwrap(err)).WithHint("create it, and copy the file there")
	}
	defer root.Close()
	// Looking first leaves devices unopened.
	info, err := root.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil, abi.Errorf(abi.Usage, "there is no file %q in %s", name, s.dir).WithHint("copy the file there")
	case err != nil:
		return nil, nil, s.refuse(typed, "cannot be reached inside the folder ("+errors.Unwrap(err).Error()+")")
	case !info.Mode().IsRegular():
		return nil, nil, s.refuse(typed, "is not a regular file")
	}
	file, err := root.OpenFile(name, os.O_RDONLY|noWait, 0)
	if err != nil {
		return nil, nil, abi.Errorf(abi.Failed, "%q cannot be read: %v", typed, errors.Unwrap(err))
	}
	if info, err = file.Stat(); err != nil || !info.Mode().IsRegular() || links(file, info) != 1 {
		_ = file.Close()
		return nil, nil, s.refuse(typed, "is a hard link, so it may be a file from elsewhere")
	}
	return file, info, nil
}

func (s *Service) refuse(typed, why string) error {
	return abi.Errorf(abi.Refused, "%q %s; only regular files under %s can be sent", typed, why, s.dir).WithHint("copy the file there")
}
