package signin

import (
	"errors"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/limittest"
)

func TestALinkAndASessionExpire(t *testing.T) {
	limittest.Lasts(t, "A link: within 10 minutes", 10*time.Minute, func(t *testing.T, span time.Duration) bool {
		dirs := home.Under(t.TempDir())
		link, err := NewLink(dirs, "")
		if err := errors.Join(err, os.Chtimes(link.File, time.Time{}, time.Now())); err != nil { // the disk has the real clock
			t.Fatal(err)
		}
		time.Sleep(span)
		_, code, _ := strings.Cut(link.URL, "=")
		return Redeem(dirs, code)
	})
	limittest.Lasts(t, "A session: 7 days", 7*24*time.Hour, func(t *testing.T, span time.Duration) bool {
		session := new(Sessions).Begin(t.Context(), httptest.NewRecorder())
		time.Sleep(span)
		return !session.ended()
	})
}
