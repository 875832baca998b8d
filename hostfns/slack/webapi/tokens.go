package webapi

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"net/url"
	"strings"
	"time"

	"github.com/skillhost/skillhost/internal/secret"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
)

// Role says whose token makes a call.
type Role string

// The roles.
const (
	App  Role = "app" // opens sockets and nothing else
	Bot  Role = "bot"
	User Role = "user" // the owner
)

const (
	oauthMethod   = "oauth.v2.access"
	refreshMargin = 5 * time.Minute
)

// Token is an access token. Refresh and Expires are set if it rotates.
type Token struct {
	Access  string    `json:"access,omitempty"`
	Refresh string    `json:"refresh,omitempty"`
	Expires time.Time `json:"expires,omitzero"`
}

// Login is what "host login slack" stores.
type Login struct {
	// URL is the Web API that issued the tokens. They are sent to no other.
	URL          string         `json:"url"`
	Owner        string         `json:"owner"`
	ClientID     string         `json:"clientId,omitempty"`
	ClientSecret string         `json:"clientSecret,omitempty"`
	Tokens       map[Role]Token `json:"tokens"`
}

// Login returns the stored login as of now, or an empty one.
func (c *Client) Login() (Login, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	revision := c.stored.Revision()
	if revision == c.revision {
		return c.login, nil
	}
	var login Login
	if err := c.stored.Load(&login); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Login{}, abi.Errorf(abi.Usage, "the Slack login: %v", err)
	}
	if strings.TrimSuffix(login.URL, "/") != strings.TrimSuffix(c.settings.URL, "/") {
		login = Login{}
	}
	c.revision, c.login = revision, login
	return login, nil
}

// Revision changes when the stored login does.
func (c *Client) Revision() int64 { return c.stored.Revision() }

// Setting returns the role's entry in skills.toml and the token behind it. An
// unset variable is no error here, since the stored login may have the token.
func (c *Client) Setting(role Role) (kinds.Secret, string, error) {
	ref := map[Role]kinds.Secret{App: c.settings.AppToken, Bot: c.settings.BotToken, User: c.settings.UserToken}[role]
	token, err := secret.Read(ref, c.configDir)
	if err != nil && strings.HasPrefix(string(ref), "file:") {
		return ref, "", abi.Errorf(abi.Usage, "Slack's %s_token: %v", role, err)
	}
	return ref, token, nil
}

// Token returns the role's token. Without one, its error wraps hostfns.ErrNotSetUp.
func (c *Client) Token(ctx context.Context, role Role) (string, error) { return c.token(ctx, role, "") }

// token refreshes a token that is about to expire, or is the rejected one.
func (c *Client) token(ctx context.Context, role Role, rejected string) (string, error) {
	ref, configured, err := c.Setting(role)
	if err != nil || configured != "" {
		return configured, err
	}
	login, err := c.Login()
	if err != nil {
		return "", err
	}
	token := login.Tokens[role]
	switch {
	case token.Access == "" && ref != "" && role != User:
		return "", abi.Errorf(abi.Usage, "Slack's %s_token is %s, which is not set", role, ref).
			WithHint("set it where the host runs, or " + loginHint)
	case token.Access == "":
		return "", missingToken(role)
	case token.Refresh == "" || token.Access != rejected && time.Until(token.Expires) > refreshMargin:
		return token.Access, nil
	}
	return c.refresh(ctx, role, token)
}

// refresh spends a refresh token. Each works once, so processes take turns,
// and a cancelled call must not lose the answer.
func (c *Client) refresh(ctx context.Context, role Role, old Token) (string, error) {
	failed := func(err error) (string, error) {
		cause := abi.AsError(err)
		cause.Message = "refresh Slack's " + string(role) + " token: " + cause.Message
		return "", cause
	}
	unlock, err := c.stored.Lock(ctx)
	if err != nil {
		return failed(err)
	}
	defer unlock()
	var login Login
	if err := c.stored.Load(&login); err != nil {
		return failed(err)
	}
	if now := login.Tokens[role]; now.Access != old.Access {
		return now.Access, nil
	}
	var reply issued
	args := url.Values{"grant_type": {"refresh_token"}, "refresh_token": {old.Refresh}}
	if err := c.oauth(context.WithoutCancel(ctx), login, args, &reply); err != nil {
		return failed(err)
	}
	login.Tokens[role] = reply.token()
	if err := c.stored.Save(login, c.stored.InKeyring()); err != nil {
		return failed(err)
	}
	return reply.Access, nil
}

type issued struct {
	Access    string `json:"access_token"`
	Refresh   string `json:"refresh_token"`
	ExpiresIn int    `json:"expires_in"`
}

func (i issued) token() Token {
	token := Token{Access: i.Access, Refresh: i.Refresh}
	if i.ExpiresIn > 0 {
		token.Expires = time.Now().Add(time.Duration(i.ExpiresIn) * time.Second)
	}
	return token
}

func (c *Client) oauth(ctx context.Context, login Login, args url.Values, out any) error {
	args.Set("client_id", login.ClientID)
	args.Set("client_secret", login.ClientSecret)
	_, err := c.CallWith(ctx, "", oauthMethod, args, out)
	return err
}

// Exchange trades an OAuth code for the owner's id and the bot and user tokens, and puts them in login.
func (c *Client) Exchange(ctx context.Context, login *Login, code, redirect string) error {
	var reply struct {
		issued
		User struct {
			ID string `json:"id"`
			issued
		} `json:"authed_user"`
	}
	if err := c.oauth(ctx, *login, url.Values{"code": {code}, "redirect_uri": {redirect}}, &reply); err != nil {
		return err
	}
	login.Owner, login.Tokens[Bot], login.Tokens[User] = reply.User.ID, reply.token(), reply.User.token()
	return nil
}

// Scrub blanks the workspace's secrets, and any others given, in what Slack sent.
func (c *Client) Scrub(data []byte, secrets ...string) []byte {
	login, _ := c.Login() // without it, none of its tokens was sent
	secrets = append(secrets, login.ClientSecret)
	for _, role := range []Role{App, Bot, User} {
		_, configured, _ := c.Setting(role)
		secrets = append(secrets, configured, login.Tokens[role].Access, login.Tokens[role].Refresh)
	}
	for _, value := range secrets {
		if value != "" && bytes.Contains(data, []byte(value)) {
			data = bytes.ReplaceAll(data, []byte(value), []byte("[secret]"))
		}
	}
	return data
}
