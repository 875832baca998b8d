// Package docs is the service that lets skills read folders of documents. A
// folder is open only because the owner configured it or typed its path.
package docs

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
	wire "github.com/skillhost/skillhost/sdk/docs"
)

const recordVersion = 1

// record is how a typed folder is remembered: one file, for one skill.
type record struct {
	Version int `json:"version"`
	wire.Folder
}

// Service serves the folders.
type Service struct {
	env      hostfns.Env
	settings *kinds.Docs
}

// New returns the service.
func New(env hostfns.Env, settings *kinds.Docs) (*Service, error) {
	return &Service{env, settings}, nil
}

// Prepare classifies every request as a read.
func (s *Service) Prepare(_ context.Context, call *hostfns.Call, op string, body []byte) (hostfns.Action, error) {
	var run func() ([]byte, error)
	var err error
	var id string
	switch op {
	case wire.OpFolders:
		run = func() ([]byte, error) { return hostfns.Reply(s.folders(call.Skill)) }
	case wire.OpAdd:
		var asked wire.Folder
		if asked, err = hostfns.Decode[wire.Folder](body); err == nil && !ownerTyped(call, asked.Path) {
			err = abi.Errorf(abi.Refused, "only you can add a folder, by typing its path").
				WithHint("run \"host run %s %s PATH\" in a terminal", call.Skill, wire.AddCommand)
		}
		run = func() ([]byte, error) { return hostfns.Reply(s.add(call, asked)) }
	case wire.OpRemove:
		id, err = hostfns.Decode[string](body)
		run = func() ([]byte, error) { return nil, s.remove(call.Skill, id) }
	case wire.OpFiles:
		id, err = hostfns.Decode[string](body)
		run = func() ([]byte, error) {
			return s.inFolder(call.Skill, id, func(t tree) ([]byte, error) { return hostfns.Reply(t.files()) })
		}
	case wire.OpRead:
		var ref wire.Ref
		ref, err = hostfns.Decode[wire.Ref](body)
		run = func() ([]byte, error) {
			return s.inFolder(call.Skill, ref.Folder, func(t tree) ([]byte, error) { return t.read(ref.Path) })
		}
	default:
		err = hostfns.UnknownOp(op)
	}
	return hostfns.Action{Effect: abi.Read, ChatsChecked: true, Run: func(context.Context) ([]byte, error) { return run() }}, err
}

func ownerTyped(call *hostfns.Call, path string) bool {
	var typed map[string]any
	return call.Caller.CommandLine && call.Command == wire.AddCommand && path != "" &&
		json.Unmarshal(call.Arguments, &typed) == nil && typed["path"] == path
}

func (s *Service) recordFile(skill, id string) string {
	return filepath.Join(s.env.Dir(), skill, id+".json")
}

func (s *Service) configured() []wire.Folder {
	folders := []wire.Folder{}
	for _, id := range slices.Sorted(maps.Keys(s.settings.Folders)) {
		folder := s.settings.Folders[id]
		folders = append(folders, wire.Folder{ID: id, Path: home.Resolve(s.env.ConfigDir, folder.Path), Repo: folder.Repo, Configured: true})
	}
	return folders
}

func (s *Service) folders(skill string) ([]wire.Folder, error) {
	folders := s.configured()
	dir := filepath.Join(s.env.Dir(), skill)
	entries, err := os.ReadDir(dir)
	if err != nil && !os.IsNotExist(err) {
		return nil, err
	}
	for _, entry := range entries {
		id, isRecord := strings.CutSuffix(entry.Name(), ".json")
		if _, shadowed := s.settings.Folders[id]; shadowed || !isRecord {
			continue
		}
		var stored record
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil || json.Unmarshal(data, &stored) != nil || stored.Version != recordVersion {
			return nil, abi.Errorf(abi.Failed, "this version of skillhost cannot read %s", filepath.Join(dir, entry.Name())).
				WithHint("delete that file and add the folder again")
		}
		folders = append(folders, stored.Folder)
	}
	return folders, nil
}

func (s *Service) add(call *hostfns.Call, asked wire.Folder) (wire.Folder, error) {
	folder := wire.Folder{Path: home.Resolve(call.Caller.Dir, asked.Path), Repo: asked.Repo}
	folder.ID = slug(cmp.Or(asked.ID, filepath.Base(folder.Path)))
	if _, err := s.open(folder); err != nil {
		return folder, err
	}
	known, err := s.folders(call.Skill)
	if err != nil {
		return folder, err
	}
	for _, other := range known {
		switch {
		case other.Path == folder.Path && (other.Configured || asked.ID != "" && other.ID != folder.ID):
			return folder, abi.Errorf(abi.Usage, "that folder is already there, as %q", other.ID)
		case other.Path == folder.Path:
			folder.ID, folder.Repo = other.ID, cmp.Or(folder.Repo, other.Repo)
		}
	}
	taken := func(other wire.Folder) bool { return other.ID == folder.ID && other.Path != folder.Path }
	if folder.ID == "" || slices.ContainsFunc(known, taken) {
		return folder, abi.Errorf(abi.Usage, "the id %q is empty or belongs to another folder", folder.ID).WithHint("choose one with --id")
	}
	data, _ := json.Marshal(record{recordVersion, folder}) // strings always encode
	return folder, home.WriteFile(s.recordFile(call.Skill, folder.ID), data)
}

func slug(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
	return strings.Join(words, "-")
}

func (s *Service) find(skill, id string) (wire.Folder, error) {
	folders, err := s.folders(skill)
	if i := slices.IndexFunc(folders, func(f wire.Folder) bool { return strings.EqualFold(f.ID, id) }); i >= 0 {
		return folders[i], nil
	}
	return wire.Folder{}, cmp.Or[error](err, abi.Errorf(abi.Usage, "there is no docs folder %q", id))
}

func (s *Service) remove(skill, id string) error {
	folder, err := s.find(skill, id)
	if err != nil {
		return err
	}
	if folder.Configured {
		return abi.Errorf(abi.Usage, "%q comes from skills.toml", id).WithHint("delete [services.%s.folders.%s] there", s.env.Name, id)
	}
	return os.Remove(s.recordFile(skill, folder.ID))
}

func (s *Service) inFolder(skill, id string, use func(tree) ([]byte, error)) ([]byte, error) {
	folder, err := s.find(skill, id)
	if err != nil {
		return nil, err
	}
	t, err := s.open(folder)
	if err != nil {
		return nil, err
	}
	return use(t)
}

// Check lists every folder of every skill.
func (s *Service) Check(context.Context) (string, error) {
	folders := s.configured()
	skills, _ := os.ReadDir(s.env.Dir()) // missing until a folder is added
	for _, skill := range skills {
		own, err := s.folders(skill.Name())
		if err != nil {
			return "", err
		}
		folders = append(folders, own[len(s.settings.Folders):]...)
	}
	if len(folders) == 0 {
		return "", fmt.Errorf("no folders: %w", hostfns.ErrNotSetUp)
	}
	documents := 0
	for _, folder := range folders {
		t, err := s.open(folder)
		if err != nil {
			return "", err
		}
		files, err := t.files()
		if err != nil {
			return "", err
		}
		documents += len(files)
	}
	return fmt.Sprintf("folders: %d, documents: %d", len(folders), documents), nil
}
