package slacklogin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/hostfns/slack/webapi"
	"github.com/skillhost/skillhost/sdk/abi"
)

// TokenStatus is how one token stands. It never holds the token.
type TokenStatus struct {
	Token webapi.Role `json:"token"`
	// Source is where the token is kept; empty if there is none.
	Source string `json:"source"`
	Works  bool   `json:"works"`
	Detail string `json:"detail"`
}

// Status asks Slack about each token. It fails, after describing all three, if
// one is broken or the app or bot token is missing.
func (s Session) Status(ctx context.Context) ([]TokenStatus, error) {
	api := s.client()
	var all []TokenStatus
	var failure error
	for _, role := range []webapi.Role{webapi.App, webapi.Bot, webapi.User} {
		detail, err := describe(ctx, api, role)
		status := TokenStatus{Token: role, Source: s.stored().Place(), Works: err == nil, Detail: detail}
		login, _ := api.Login() // describe has reported its error
		if ref, token, err := api.Setting(role); token != "" || err != nil {
			status.Source = string(ref)
		} else if expires := login.Tokens[role].Expires; !expires.IsZero() {
			status.Detail += "; is refreshed by " + expires.Local().Format(time.DateTime)
		}
		missing := errors.Is(err, hostfns.ErrNotSetUp)
		switch {
		case missing && role == webapi.User:
			status.Source, status.Detail, err = "", "none, so replies post as the bot and search is off", nil
		case missing:
			status.Source, status.Detail = "", "none"
		case err != nil:
			status.Detail = abi.AsError(err).Message
		}
		all, failure = append(all, status), cmp.Or(failure, err)
	}
	return all, failure
}

func describe(ctx context.Context, api *webapi.Client, role webapi.Role) (string, error) {
	if role == webapi.App {
		return "opens sockets", api.Call(ctx, role, "apps.connections.open", nil, nil)
	}
	bearer, err := api.Bearer(ctx, role)
	detail := fmt.Sprintf("%s (%s) in %s", bearer.Handle, bearer.User, bearer.TeamName)
	if len(bearer.Missing) > 0 {
		detail += "; lacks the scopes " + strings.Join(bearer.Missing, ", ")
	}
	return detail, err
}
