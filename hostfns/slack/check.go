package slack

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/hostfns/presence"
	"github.com/skillhost/skillhost/hostfns/slack/webapi"
	"github.com/skillhost/skillhost/sdk/abi"
)

// Check implements hostfns.Checker. It opens no socket, since that would take
// a share of the daemon's events.
func (s *Service) Check(ctx context.Context) (string, error) {
	w, err := s.identify(ctx)
	if err != nil {
		return "", err
	}
	err = s.api.Call(ctx, webapi.App, "apps.connections.open", nil, nil)
	if errors.Is(err, hostfns.ErrNotSetUp) {
		return "", abi.Errorf(abi.Usage, "there is no app token, so no mentions or clicks arrive").WithHint(`run "host login slack"`)
	}
	if err != nil {
		return "", err
	}
	for _, role := range w.readers() {
		if missing := w.bearers[role].Missing; len(missing) > 0 {
			return "", abi.Errorf(abi.Usage, "the %s token lacks the scopes %s", role, strings.Join(missing, ", ")).
				WithHint(`paste the output of "host login slack --manifest" into the app's settings, then run "host login slack"`)
		}
	}
	finding := fmt.Sprintf("workspace %s, owner %s; replies post as ", w.bearers[webapi.Bot].TeamName, w.Owner)
	if w.UserToken {
		finding += "you"
	} else {
		finding += "the bot, since there is no user token"
	}
	if _, others, warned := strings.Cut(presence.Read(s.env.Home).Services[s.env.Name].Detail, warningMark); warned {
		finding += warningMark + others
	}
	return finding, nil
}

const warningMark = "; warning: "

func othersWarning(others int) string {
	if others <= 0 {
		return ""
	}
	return warningMark + fmt.Sprintf("Slack counts %d more connection(s) of this app, so something else may be receiving its events", others)
}
