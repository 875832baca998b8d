package movein

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/skillhost/skillhost/internal/limittest"
)

func TestAnOldFileIsBounded(t *testing.T) {
	limittest.Check(t, "An old tool's config or environment file: 1 MiB", "1024 KiB", 1<<20, func(n int) error {
		path := filepath.Join(t.TempDir(), "config")
		if err := os.WriteFile(path, bytes.Repeat([]byte("#"), n), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := ReadText(path)
		return err
	})
}
