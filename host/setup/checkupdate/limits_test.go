package checkupdate

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skillhost/skillhost/internal/limittest"
)

func TestTheQuestionsAreBounded(t *testing.T) {
	const release = `{"tag_name":"v1.0"}`
	defer func(usual http.RoundTripper) { http.DefaultTransport = usual }(http.DefaultTransport)
	latest := func(t *testing.T, span time.Duration, size int) error {
		http.DefaultTransport = limittest.Slow(t, span, fmt.Sprint(strings.Repeat(" ", size-len(release)), release))
		_, err := Latest(t.Context(), "http://127.0.0.1:0")
		return err
	}
	limittest.Check(t, "`host check-update`: 4 MiB", "did not describe a release", 4<<20, func(n int) error { return latest(t, 0, n) })
	limittest.Waits(t, "`host check-update`: 1 minute", "cannot ask", time.Minute, func(t *testing.T, span time.Duration) error {
		return latest(t, span, len(release))
	})
	program := filepath.Join(t.TempDir(), "signal-cli")
	if err := os.WriteFile(program, []byte("#!/bin/sh\necho signal-cli 1.0\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	limittest.Waits(t, "`host check-update`: 1 minute", "deadline", time.Minute, func(t *testing.T, span time.Duration) error {
		_, err := Installed(limittest.Stall(t.Context(), span), program)
		return err
	})
}
