package secret

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/zalando/go-keyring"

	"github.com/skillhost/skillhost/internal/home"
)

func TestStored(t *testing.T) {
	for name, tc := range map[string]struct {
		keyringError     error
		try, wantKeyring bool
	}{
		"keyring":        {nil, true, true},
		"no keyring":     {errors.New("no session bus"), true, false},
		"file asked for": {nil, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			keyring.MockInitWithError(tc.keyringError)
			stored := Named(home.Under(t.TempDir()), "slack")
			if err := stored.Save("hunter2", tc.try); err != nil {
				t.Fatal(err)
			}
			var got string
			if err := stored.Load(&got); err != nil || got != "hunter2" || stored.Revision() == 0 {
				t.Fatalf("loaded %q, %v", got, err)
			}
			onDisk, _ := os.ReadFile(stored.path)
			if strings.Contains(string(onDisk), "hunter2") == tc.wantKeyring {
				t.Errorf("the file holds %s", onDisk)
			}
			if err := stored.Delete(); err != nil {
				t.Fatal(err)
			}
			if _, err := keyring.Get(keyringService, stored.path); err == nil {
				t.Error("the keyring still has it")
			}
			if err := stored.Load(&got); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("after Delete: %v", err)
			}
		})
	}
}
