package web

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

const (
	maxForm = 64 << 10

	slackSkill   = "slack-draft"
	desktopSkill = "signal-desktop"
)

// action does what a form asks, and says what happened.
type action func(form url.Values) (done string, err error)

// notice is the result of an action. It has a Problem or else a Text.
type notice struct {
	Text    string
	Problem *abi.Error
}

// act runs an action and returns to the page of its form. An action outlasts
// its request, since closing a tab must not leave a send half done.
func (d *dashboard) act(do action) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxForm)
		if err := r.ParseForm(); err != nil {
			http.Error(w, "Nothing was done, since the form cannot be read or is over 64 KiB.", http.StatusBadRequest)
			return
		}
		session := sessionOf(r)
		if done, err := do(r.PostForm); done != "" || err != nil {
			d.notices.Store(session, &notice{done, problemOf(err)})
		}
		back := session.Base + "approvals"
		if from, err := url.Parse(r.Referer()); err == nil && strings.HasPrefix(from.Path, session.Base) {
			back = from.RequestURI()
		}
		http.Redirect(w, r, back, http.StatusSeeOther)
	}
}

func (d *dashboard) takeNotice(r *http.Request) *notice {
	stored, _ := d.notices.LoadAndDelete(sessionOf(r))
	taken, _ := stored.(*notice)
	return taken
}

// command is the action that runs a skill's command with the named fields of the form.
// It approves nothing: whatever the skill would send goes through the gate.
func (d *dashboard) command(skillName, command, done string, fields ...string) action {
	return func(form url.Values) (string, error) {
		args := map[string]string{}
		for _, field := range fields {
			if value := strings.TrimSpace(form.Get(field)); value != "" {
				args[field] = value
			}
		}
		result, err := invoke[struct{ Warning string }](d.ctx, d.host, abi.Send, skillName, command, args)
		return strings.TrimSpace(done + " " + result.Warning), err
	}
}

// invoke runs a skill's command, and decodes its result.
func invoke[Result, Args any](ctx context.Context, host *skill.Host, ceiling abi.Effect, skillName, command string, args Args) (result Result, err error) {
	encoded, err := json.Marshal(args)
	if err != nil {
		return result, err
	}
	outcome := host.Invoke(ctx, skill.Request{Skill: skillName, Command: command, Args: encoded, Caller: policy.Caller{Name: name, Ceiling: ceiling}})
	if outcome.Error != nil {
		return result, outcome.Error
	}
	if err := json.Unmarshal(outcome.Output, &result); err != nil {
		return result, abi.Errorf(abi.Failed, "%s answered %q in a form that the dashboard does not know: %v", skillName, command, err)
	}
	return result, nil
}

func (d *dashboard) hasSkill(name string) bool { return d.host.Config().Skills[name] != nil }
