package token

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/secret"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
)

const fileVersion = 1

// Store reads its files at every use, so a change takes effect at once.
type Store struct {
	// File holds the named tokens.
	File string
	// SecretFile holds the shared secret, which may send through Skills.
	SecretFile string
	Skills     []string
	// Inherit, if it names a file, supplies the very first shared secret.
	Inherit string
}

type tokenFile struct {
	Version int     `json:"version"`
	Tokens  []Token `json:"tokens"`
}

// Prepare makes the shared secret if there is none, and fails if others could
// read either file.
func (s Store) Prepare() error {
	return s.update(func(tokens []Token) ([]Token, error) {
		if _, err := s.shared(); !errors.Is(err, fs.ErrNotExist) {
			return tokens, err
		}
		value, err := s.firstSecret()
		if err != nil {
			return nil, err
		}
		if err := home.WriteFile(s.SecretFile, []byte(value+"\n")); err != nil {
			return nil, err
		}
		return tokens, CheckPrivate(s.SecretFile)
	})
}

// firstSecret inherits only before the token file exists, so that deleting the
// secret later never brings the old one back.
func (s Store) firstSecret() (string, error) {
	if _, err := os.Stat(s.File); err == nil || s.Inherit == "" {
		return newSecret(), nil
	}
	value, err := readSecret(s.Inherit)
	if errors.Is(err, fs.ErrNotExist) {
		return newSecret(), nil
	}
	return value, err
}

// List returns the shared secret, if it exists, and the named tokens. When one
// file is unusable it returns the other's tokens beside the error.
func (s Store) List() ([]Token, error) {
	tokens, namedErr := s.named()
	shared, err := s.shared()
	if err == nil {
		tokens = slices.Insert(tokens, 0, shared)
	} else if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return tokens, errors.Join(err, namedErr)
}

// Find returns the token with a name.
func (s Store) Find(name string) (Token, error) {
	tokens, err := s.List()
	if i := index(tokens, name); i >= 0 {
		return tokens[i], nil
	}
	if err == nil {
		err = unknown(name)
	}
	return Token{}, err
}

// Authenticate returns the live token with the presented secret. An error is
// fit for the owner's log, not for the client.
func (s Store) Authenticate(presented string, now time.Time) (Token, error) {
	tokens, err := s.List()
	for _, t := range tokens {
		switch {
		case !t.opens(presented):
		case t.Expired(now):
			return Token{}, fmt.Errorf("the token %s has expired", t.Name)
		default:
			return t, nil
		}
	}
	if err == nil {
		err = errors.New("no token has that secret")
	}
	return Token{}, err
}

// Create stores t with a new secret, and returns it.
func (s Store) Create(t Token) (Token, error) {
	t.Name = strings.ToLower(t.Name)
	if err := checkName(t.Name); err != nil {
		return Token{}, err
	}
	if err := s.Prepare(); err != nil {
		return Token{}, err
	}
	t.Created, t.Secret = time.Now().Truncate(time.Second), newSecret()
	return t, s.update(func(tokens []Token) ([]Token, error) {
		if index(tokens, t.Name) >= 0 {
			return nil, abi.Errorf(abi.Usage, "a token named %s exists", t.Name).
				WithHint("choose another name, or first run: host token revoke %s", t.Name)
		}
		return append(tokens, t), nil
	})
}

// Revoke removes a named token. The shared secret is replaced by a new one.
func (s Store) Revoke(name string) error {
	return s.update(func(tokens []Token) ([]Token, error) {
		if strings.EqualFold(name, Default) {
			return tokens, home.WriteFile(s.SecretFile, []byte(newSecret()+"\n"))
		}
		i := index(tokens, name)
		if i < 0 {
			return nil, unknown(name)
		}
		return slices.Delete(tokens, i, i+1), nil
	})
}

func index(tokens []Token, name string) int {
	return slices.IndexFunc(tokens, func(t Token) bool { return strings.EqualFold(t.Name, name) })
}

func unknown(name string) error {
	return abi.Errorf(abi.Usage, "there is no token named %q", name).WithHint("see: host token list")
}

func (s Store) shared() (Token, error) {
	value, err := readSecret(s.SecretFile)
	return Token{Name: Default, Skills: s.Skills, Ceiling: abi.Send, Secret: value}, err
}

func readSecret(path string) (string, error) {
	if err := CheckPrivate(path); err != nil {
		return "", err
	}
	return secret.Read(kinds.Secret("file:"+path), "")
}

func (s Store) named() ([]Token, error) {
	if err := CheckPrivate(s.File); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(s.File)
	if err != nil {
		return nil, err
	}
	var file tokenFile
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &file); err != nil {
		return nil, abi.Errorf(abi.Usage, "%s is damaged: %v", s.File, err).WithHint("restore it, or delete it and create the tokens again")
	}
	if file.Version != fileVersion {
		return nil, abi.Errorf(abi.Usage, "%s has format %d, not %d", s.File, file.Version, fileVersion).WithHint("use a newer skillhost")
	}
	return file.Tokens, nil
}

// closeFolder makes a config folder that the owner made by hand private, while
// it holds no secret yet. One that others can write to, such as /tmp, is not ours to change.
func (s Store) closeFolder() {
	folder := filepath.Dir(s.File)
	info, err := os.Stat(folder)
	if _, tokensErr := os.Stat(s.File); err == nil && info.Mode().Perm()&0o002 == 0 && errors.Is(tokensErr, fs.ErrNotExist) {
		_ = os.Chmod(folder, 0o700) // CheckPrivate reports a folder that stays open
	}
}

// update rewrites the token file under a lock, so that no revocation is lost to another writer.
func (s Store) update(change func([]Token) ([]Token, error)) error {
	if err := home.Make(filepath.Dir(s.File)); err != nil {
		return err
	}
	s.closeFolder()
	lock := flock.New(s.File+".lock", flock.SetPermissions(0o600))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()
	before, err := s.named()
	if err != nil {
		return err
	}
	tokens, err := change(slices.Clone(before))
	if err != nil || (before != nil && len(tokens) == len(before)) {
		return err
	}
	data, err := json.MarshalIndent(tokenFile{fileVersion, append([]Token{}, tokens...)}, "", "  ")
	if err != nil {
		return err
	}
	return home.WriteFile(s.File, append(data, '\n'))
}

// CheckPrivate fails if the file is missing, or if it or its folder is open to other users.
func CheckPrivate(path string) error {
	for _, p := range []string{path, filepath.Dir(path)} {
		info, err := os.Stat(p)
		if err != nil {
			return err
		}
		// Windows has access lists in place of modes; a profile folder's is private.
		if mode := info.Mode().Perm(); mode&0o077 != 0 && runtime.GOOS != "windows" {
			return abi.Errorf(abi.Usage, "%s has mode %03o, so other users may reach an MCP secret", p, mode).
				WithHint("run: chmod go-rwx %q", p)
		}
	}
	return nil
}
