package slacklogin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/skillhost/skillhost/hostfns/slack/webapi"
	"github.com/skillhost/skillhost/sdk/abi"
)

const (
	pasteHint    = `try again, or run "host login slack --paste", which needs no redirect`
	serveTimeout = 10 * time.Second
)

// Redirect is the app's redirect URL. Slack documents plain HTTP for the name localhost only.
func (s Session) Redirect() string {
	_, port, _ := net.SplitHostPort(s.Listen)
	return "http://localhost:" + port + CallbackPath
}

// OAuth installs the app through the browser, and stores the tokens.
func (s Session) OAuth(ctx context.Context) error {
	api := s.client()
	login, err := s.credentials(api)
	if err != nil {
		return err
	}
	attempt, err := beginAttempt(s.Home)
	if err != nil {
		return err
	}
	defer attempt.end()
	stop, err := s.listen(ctx, attempt)
	if err != nil {
		return err
	}
	defer stop()

	query := url.Values{
		"client_id": {login.ClientID}, "state": {attempt.state}, "redirect_uri": {s.Redirect()},
		"scope":      {strings.Join(webapi.Scopes(webapi.Bot), ",")},
		"user_scope": {strings.Join(webapi.Scopes(webapi.User), ",")},
	}
	site := strings.TrimSuffix(strings.TrimSuffix(s.Settings.URL, "/"), "/api")
	fmt.Fprintf(s.Out, "\nOpen this link on this computer, and choose Allow:\n\n%s/oauth/v2/authorize?%s\n\n", site, query.Encode())
	fmt.Fprintln(s.Out, `If Slack refuses the redirect, press Ctrl-C and run "host login slack --paste".`)
	code, err := attempt.code(ctx)
	if err != nil {
		return err
	}
	if err := api.Exchange(ctx, &login, code, s.Redirect()); err != nil {
		return err
	}
	return s.save(ctx, api, login)
}

// credentials takes each value from the environment or else asks, with the last login's as the default.
func (s Session) credentials(api *webapi.Client) (webapi.Login, error) {
	last, _ := api.Login() // a damaged one is about to be replaced
	_, appToken, err := api.Setting(webapi.App)
	if err != nil {
		return webapi.Login{}, err
	}
	login := webapi.Login{ClientID: os.Getenv("SLACK_CLIENT_ID"), ClientSecret: os.Getenv("SLACK_CLIENT_SECRET"), Tokens: map[webapi.Role]webapi.Token{}}
	if login.ClientID == "" {
		s.explain(`On the app's "Basic Information" page, find the credentials, and generate an app-level token with the scope connections:write.`)
	}
	var pasted string
	for _, field := range []struct {
		label       string
		value       *string
		given, last string
	}{
		{"Client ID", &login.ClientID, login.ClientID, last.ClientID},
		{"Client Secret", &login.ClientSecret, login.ClientSecret, last.ClientSecret},
		{"App-level token (xapp-...)", &pasted, appToken, last.Tokens[webapi.App].Access},
	} {
		if field.given != "" {
			continue
		}
		if field.last != "" {
			field.label += " [Enter keeps the stored one]"
		}
		typed, err := s.Ask(field.label)
		if err != nil && !errors.Is(err, io.EOF) {
			return login, err
		}
		if *field.value = cmp.Or(strings.Trim(typed, "\"' \t\r\n\uFEFF"), field.last); *field.value == "" {
			return login, abi.Errorf(abi.Usage, "no %s was given", field.label).WithHint(pasteHint)
		}
	}
	login.Tokens[webapi.App] = webapi.Token{Access: pasted}
	return login, nil
}

// listen serves the callback, unless this home's daemon holds the port and does.
func (s Session) listen(ctx context.Context, a attempt) (stop func(), err error) {
	_, port, _ := net.SplitHostPort(s.Listen)
	address := net.JoinHostPort("127.0.0.1", port)
	listener, err := net.Listen("tcp", address)
	if err != nil {
		if daemonAnswers(ctx, address, a) {
			return func() {}, nil
		}
		return nil, abi.Errorf(abi.Failed, "cannot wait for Slack's redirect: %v", err).
			WithHint(`stop the program that has this port, or run "host login slack --paste"`)
	}
	mux := http.NewServeMux()
	mux.Handle("GET "+CallbackPath, Callback(s.Home))
	server := &http.Server{Handler: mux, ReadHeaderTimeout: serveTimeout}
	go func() { _ = server.Serve(listener) }()
	return func() {
		ctx, cancel := context.WithTimeout(ctx, time.Second) // lets the browser get its page
		defer cancel()
		_ = server.Shutdown(ctx)
		_ = server.Close()
	}, nil
}

func daemonAnswers(ctx context.Context, address string, a attempt) bool {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+CallbackPath+"?state="+a.state, nil)
	if err != nil {
		return false
	}
	resp, err := (&http.Client{Timeout: serveTimeout}).Do(req)
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 100))
	return strings.TrimSpace(string(body)) == filepath.Base(a.base)
}
