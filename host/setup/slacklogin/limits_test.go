package slacklogin

import (
	"testing"
	"time"

	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/limittest"
)

func TestALoginWaitsOnlySoLong(t *testing.T) {
	limittest.Waits(t, "`host login slack`: 10 minutes", "did not come back", 10*time.Minute, func(t *testing.T, span time.Duration) error {
		login := attemptFor(home.Under(t.TempDir()), "state")
		time.AfterFunc(span, func() { _ = home.WriteFile(login.answerFile(), []byte(`{"code":"c"}`)) })
		_, err := login.code(t.Context())
		return err
	})
}
