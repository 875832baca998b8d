package secret

import (
	"os"
	"path/filepath"
	"testing"
)

func TestASecretFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	for editor, saved := range map[string]string{
		"plain": "key", "Notepad": "\uFEFFkey\r\n", "PowerShell": "\xff\xfek\x00e\x00y\x00\r\x00\n\x00",
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "token"), []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := Read("file:token", dir); got != "key" || err != nil {
			t.Errorf("%s: got %q, %v", editor, got, err)
		}
	}
}
