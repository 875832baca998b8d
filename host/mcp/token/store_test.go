package token

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
)

func newStore(t *testing.T) Store {
	dir := filepath.Join(t.TempDir(), "config")
	return Store{File: filepath.Join(dir, "tokens.json"), SecretFile: filepath.Join(dir, "secret")}
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func opens(s Store, secret string) bool {
	_, err := s.Authenticate(secret, time.Now())
	return err == nil
}

func TestSharedSecretIsReadAsPeopleSaveIt(t *testing.T) {
	s := newStore(t)
	ok(t, s.Prepare())
	first, err := s.Find(Default)
	ok(t, err)
	ok(t, s.Prepare())
	if !opens(s, first.Secret) || opens(s, first.Secret[1:]) {
		t.Fatal("the secret does not survive a second start, or a part of it opens")
	}
	ok(t, os.WriteFile(s.SecretFile, []byte("\uFEFFtyped by hand \r\n"), 0o600))
	if opens(s, first.Secret) || !opens(s, "typed by hand") {
		t.Error("the changed file was not read")
	}
	ok(t, os.WriteFile(s.SecretFile, []byte("\n"), 0o600))
	if opens(s, "") || s.Prepare() == nil {
		t.Error("an empty secret is accepted")
	}
}

func TestOldSecretIsInheritedOnce(t *testing.T) {
	old, s := newStore(t), newStore(t)
	ok(t, old.Prepare())
	inherited, _ := old.Find(Default)
	s.Inherit = old.SecretFile
	ok(t, s.Prepare())
	if !opens(s, inherited.Secret) {
		t.Fatal("the old secret does not open")
	}
	ok(t, os.Remove(s.SecretFile))
	ok(t, s.Prepare())
	if opens(s, inherited.Secret) {
		t.Error("deleting the secret brought the old one back")
	}
}

func TestLooseModesAreRefused(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	for _, name := range []string{"secret", "tokens.json", "."} {
		s := newStore(t)
		ok(t, s.Prepare())
		ok(t, os.Chmod(filepath.Join(filepath.Dir(s.File), name), 0o740))
		if err := s.Prepare(); err == nil || !strings.Contains(err.Error(), "mode 740") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestNamedTokensExpireAndAreRevoked(t *testing.T) {
	s := newStore(t)
	expires := time.Now().Add(time.Hour)
	phone, err := s.Create(Token{Name: "Phone", Expires: expires})
	ok(t, err)
	if got, err := s.Authenticate(phone.Secret, expires.Add(-time.Second)); err != nil || got.Name != "phone" {
		t.Fatalf("got %v, %v", got.Name, err)
	}
	if _, err := s.Authenticate(phone.Secret, expires); err == nil {
		t.Error("an expired token opens")
	}
	for _, name := range []string{"phone", "Default", "", "a b", strings.Repeat("a", maxNameLength+1)} {
		if _, err := s.Create(Token{Name: name}); err == nil {
			t.Errorf("created %q", name)
		}
	}
	shared, _ := s.Find(Default)
	ok(t, s.Revoke("PHONE"))
	ok(t, s.Revoke(Default))
	if opens(s, phone.Secret) || opens(s, shared.Secret) || s.Revoke("phone") == nil {
		t.Error("a revoked token remains")
	}
}

func TestATokenWhoseSecretWasBlankedOpensNothing(t *testing.T) {
	s := newStore(t)
	phone, err := s.Create(Token{Name: "phone"})
	ok(t, err)
	file, err := os.ReadFile(s.File)
	ok(t, err)
	ok(t, os.WriteFile(s.File, []byte(strings.Replace(string(file), phone.Secret, "", 1)), 0o600))
	if opens(s, "") {
		t.Error("an empty secret opens")
	}
}

func TestConcurrentWritersLoseNothing(t *testing.T) {
	s := newStore(t)
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() { _, _ = s.Create(Token{Name: fmt.Sprint("t", i)}) })
	}
	group.Wait()
	if tokens, err := s.List(); len(tokens) != 9 {
		t.Errorf("got %d tokens, %v", len(tokens), err)
	}
}
