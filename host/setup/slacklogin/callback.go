package slacklogin

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/sdk/abi"
)

// CallbackPath is where Slack sends the browser back to.
const CallbackPath = "/slack/oauth/callback"

const (
	loginLifetime = 10 * time.Minute
	answerVersion = 1
	answerPoll    = 50 * time.Millisecond
)

// attempt is one login that waits for the browser. It lives in files named
// after its OAuth state, so that whichever process holds the port can answer it.
type attempt struct {
	state, base string
}

type answer struct {
	Version int    `json:"version"`
	Code    string `json:"code,omitempty"`
	Error   string `json:"error,omitempty"`
}

func attemptFor(dirs home.Dirs, state string) attempt {
	sum := sha256.Sum256([]byte(state))
	return attempt{state, filepath.Join(dirs.Run, "login", hex.EncodeToString(sum[:]))}
}

func beginAttempt(dirs home.Dirs) (attempt, error) {
	a := attemptFor(dirs, rand.Text())
	return a, home.WriteFile(a.waitingFile(), nil)
}

func (a attempt) waitingFile() string { return a.base + ".waiting" }
func (a attempt) answerFile() string  { return a.base + ".answer" }

func (a attempt) waiting() bool {
	info, err := os.Stat(a.waitingFile())
	return err == nil && time.Since(info.ModTime()) < loginLifetime
}

func (a attempt) end() {
	_ = os.Remove(a.waitingFile())
	_ = os.Remove(a.answerFile())
}

// code waits for the browser to come back.
func (a attempt) code(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, loginLifetime)
	defer cancel()
	for {
		var got answer
		if data, err := os.ReadFile(a.answerFile()); err == nil && json.Unmarshal(data, &got) == nil {
			if got.Code == "" {
				return "", abi.Errorf(abi.Failed, "Slack did not install the app: %q", got.Error).WithHint("log in again, and choose Allow")
			}
			return got.Code, nil
		}
		select {
		case <-ctx.Done():
			return "", abi.Errorf(abi.Failed, "the browser did not come back from Slack").WithHint(pasteHint)
		case <-time.After(answerPoll):
		}
	}
}

// Callback serves CallbackPath for any "host login slack" that waits in this
// home. It needs no session: only that login knows the state.
func Callback(dirs home.Dirs) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, text := answerCallback(attemptFor(dirs, r.URL.Query().Get("state")), r)
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.WriteHeader(status)
		fmt.Fprintln(w, text)
	})
}

func answerCallback(a attempt, r *http.Request) (status int, text string) {
	const notNow = "This page works only during \"host login slack\", when Slack sends you back here.\n" +
		"Close this tab, run that command in a terminal, and open the link that it prints."
	got := answer{answerVersion, r.URL.Query().Get("code"), r.URL.Query().Get("error")}
	switch {
	case !a.waiting():
		return http.StatusBadRequest, notNow
	case got.Code == "" && got.Error == "":
		return http.StatusAccepted, filepath.Base(a.base) // the login, checking who holds the port
	case os.Remove(a.waitingFile()) != nil: // a state works once
		return http.StatusBadRequest, notNow
	}
	data, _ := json.Marshal(got)
	if home.WriteFile(a.answerFile(), data) != nil {
		return http.StatusInternalServerError, "skillhost could not pass Slack's answer on. Run \"host doctor\"."
	}
	return http.StatusOK, "skillhost has Slack's answer. Close this tab, and see the result in your terminal."
}
