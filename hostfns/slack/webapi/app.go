package webapi

import (
	"context"
	"slices"
)

// Scopes lists what the host needs of a role's token.
func Scopes(role Role) []string {
	reading := []string{
		"channels:history", "groups:history", "im:history", "mpim:history",
		"channels:read", "groups:read", "im:read", "mpim:read",
	}
	if role == User {
		return append(reading, "chat:write", "search:read")
	}
	return append(reading, "app_mentions:read", "chat:write", "commands", "im:write", "users:read")
}

// Bearer is who a bot or user token belongs to.
type Bearer struct {
	Team     string `json:"team_id"`
	TeamName string `json:"team"`
	URL      string `json:"url"`
	User     string `json:"user_id"`
	Handle   string `json:"user"`
	// Missing lists the needed scopes that the token lacks.
	Missing []string `json:"-"`
}

// Inspect asks Slack about a token that is meant for role.
func (c *Client) Inspect(ctx context.Context, role Role, token string) (Bearer, error) {
	var bearer Bearer
	has, err := c.CallWith(ctx, token, "auth.test", nil, &bearer)
	if len(has) > 0 {
		bearer.Missing = slices.DeleteFunc(Scopes(role), func(scope string) bool { return slices.Contains(has, scope) })
	}
	return bearer, err
}

// Bearer is Inspect for the role's own token.
func (c *Client) Bearer(ctx context.Context, role Role) (Bearer, error) {
	var bearer Bearer
	err := c.withToken(ctx, role, func(token string) (err error) {
		bearer, err = c.Inspect(ctx, role, token)
		return err
	})
	return bearer, err
}
