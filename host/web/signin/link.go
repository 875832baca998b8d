// Package signin says who may use the dashboard: a browser that has opened a
// one-time link, which only someone with the owner's files can make.
package signin

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"time"

	"github.com/skillhost/skillhost/internal/home"
)

// LinkPath is where links lead. The query's "code" is the secret.
const LinkPath = "/signin"

const linkLifetime = 10 * time.Minute

// Link signs one browser in.
type Link struct {
	URL string
	// File is an owner-only page that leads to URL. The link is good while it exists.
	File string
}

func linkDir(dirs home.Dirs) string { return filepath.Join(dirs.Run, "dashboard") }

func linkFile(dirs home.Dirs, code string) string {
	sum := sha256.Sum256([]byte(code))
	return filepath.Join(linkDir(dirs), hex.EncodeToString(sum[:])+".html")
}

// NewLink makes a link to the dashboard at origin, and clears away those that have expired.
func NewLink(dirs home.Dirs, origin string) (Link, error) {
	earlier, _ := os.ReadDir(linkDir(dirs))
	for _, entry := range earlier {
		if path := filepath.Join(linkDir(dirs), entry.Name()); !fresh(path) {
			_ = os.Remove(path)
		}
	}
	code := rand.Text()
	link := Link{URL: origin + LinkPath + "?code=" + code, File: linkFile(dirs, code)}
	const page = `<!doctype html><title>skillhost</title><meta http-equiv="refresh" content="0;url=%s">`
	return link, home.WriteFile(link.File, fmt.Appendf(nil, page, html.EscapeString(link.URL)))
}

// Redeem uses a link up, and reports whether it was good.
func Redeem(dirs home.Dirs, code string) bool {
	path := linkFile(dirs, code)
	return fresh(path) && os.Remove(path) == nil
}

func fresh(path string) bool {
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()).Abs() < linkLifetime
}
