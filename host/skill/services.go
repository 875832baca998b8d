package skill

import (
	"fmt"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/hostfns/cdp"
	"github.com/skillhost/skillhost/hostfns/command"
	"github.com/skillhost/skillhost/hostfns/desktopdb"
	"github.com/skillhost/skillhost/hostfns/docs"
	"github.com/skillhost/skillhost/hostfns/files"
	"github.com/skillhost/skillhost/hostfns/httpapi"
	"github.com/skillhost/skillhost/hostfns/mcpclient"
	"github.com/skillhost/skillhost/hostfns/signalcli"
	"github.com/skillhost/skillhost/hostfns/slack"
	"github.com/skillhost/skillhost/hostfns/webhook"
	"github.com/skillhost/skillhost/policy/kinds"
)

// newService makes the service for each kind of settings.
func newService(env hostfns.Env, settings kinds.Settings) (hostfns.Service, error) {
	switch settings := settings.(type) {
	case *kinds.Command:
		return command.New(env, settings)
	case *kinds.MCP:
		return mcpclient.New(env, settings)
	case *kinds.Docs:
		return docs.New(env, settings)
	case *kinds.CDP:
		return cdp.New(env, settings)
	case *kinds.Files:
		return files.New(env, settings)
	case *kinds.SignalCLI:
		return signalcli.New(env, settings)
	case *kinds.DesktopDB:
		return desktopdb.New(env, settings)
	case *kinds.HTTP:
		return httpapi.New(env, settings)
	case *kinds.Slack:
		return slack.New(env, settings)
	case *kinds.Webhook:
		return webhook.New(env, settings)
	default:
		return nil, fmt.Errorf("this host has no service for %T", settings)
	}
}
