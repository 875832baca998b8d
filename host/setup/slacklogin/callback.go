package slacklogin

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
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

// The page carries its own style, since a login serves it with no dashboard around it.
const (
	callbackStyle = `:root{color-scheme:light dark;font:15px/1.5 system-ui,sans-serif}body{background:light-dark(#f6f7f9,#0f1116)}` +
		`main{max-width:28rem;margin:16vh auto;padding:2.4rem 1.5rem;border:1px solid light-dark(#e2e5ea,#2b303b);border-radius:12px;` +
		`background:light-dark(#fff,#181b22);text-align:center}h1{margin:0;font-size:1.3rem}p{margin:.8rem 0 0;color:light-dark(#5c6575,#9ba3b3)}`
	callbackPage = `<!doctype html><html lang="en"><meta name="viewport" content="width=device-width"><title>Slack login · skillhost</title>` +
		`<style>` + callbackStyle + `</style><main><h1>%s</h1><p>%s</p></main></html>`
)

func callbackPolicy() string {
	sum := sha256.Sum256([]byte(callbackStyle))
	return "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
}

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
		if status != http.StatusAccepted {
			heading, rest, _ := strings.Cut(text, "\n")
			text = fmt.Sprintf(callbackPage, heading, rest)
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy", callbackPolicy())
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.WriteHeader(status)
		fmt.Fprintln(w, text)
	})
}

// answerCallback returns a heading, and on a second line the next step. It repeats nothing of the request.
func answerCallback(a attempt, r *http.Request) (status int, text string) {
	const notNow = "This page works only during \"host login slack\"\n" +
		"Slack sends you back here at the end of that login. Close this tab, run that command in a terminal, and open the link that it prints."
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
		return http.StatusInternalServerError, "skillhost could not pass Slack's answer on\nRun \"host doctor\"."
	}
	return http.StatusOK, "skillhost has Slack's answer\nClose this tab, and see the result in your terminal."
}
