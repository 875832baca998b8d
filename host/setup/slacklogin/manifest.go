package slacklogin

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"net/url"
	"strings"

	"github.com/skillhost/skillhost/hostfns/slack/webapi"
)

//go:embed manifest.json
var manifestTemplate string

// Manifest returns the Slack app's manifest as JSON.
func Manifest(redirect string) string {
	fill := func(value any) string {
		data, _ := json.Marshal(value) // strings always encode
		return string(data)
	}
	return strings.NewReplacer(
		`"REDIRECT"`, fill(redirect),
		`"BOT_SCOPES"`, fill(webapi.Scopes(webapi.Bot)),
		`"USER_SCOPES"`, fill(webapi.Scopes(webapi.User)),
	).Replace(manifestTemplate)
}

// createLink opens Slack's form for a new app with the manifest filled in.
func createLink(redirect string) string {
	var compact bytes.Buffer
	_ = json.Compact(&compact, []byte(Manifest(redirect))) // a test parses the manifest
	return "https://api.slack.com/apps?new_app=1&manifest_json=" + strings.ReplaceAll(url.QueryEscape(compact.String()), "+", "%20")
}
