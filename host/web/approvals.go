package web

import (
	"cmp"
	"mime"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/skillhost/skillhost/internal/display"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
)

// intentCard shows an intent whole, from the outbox's own copy.
type intentCard struct{ *gate.Intent }

// Heading names the recipients.
func (c intentCard) Heading() []string {
	var names []string
	for _, r := range c.Recipients {
		names = append(names, cmp.Or(r.Name, r.ID))
	}
	return names
}

// IsPicture reports whether a browser can show the file with no risk of running it.
func (intentCard) IsPicture(file gate.File) bool { return display.IsPicture(file.Type) }

// IsMessage is false for such things as leaving a group, whose button must not speak of sending.
func (c intentCard) IsMessage() bool { return c.Routine && (c.Text != "" || len(c.Files) > 0) }

// IsSlackReply reports whether the inbox has the message that this answers.
func (c intentCard) IsSlackReply() bool { return c.Skill == slackSkill && c.Announced }

// OtherFacts leaves out the first fact, the action, which a card has in its header.
func (c intentCard) OtherFacts() []gate.Detail { return c.Facts()[1:] }

func (d *dashboard) cardsIn(v *visit, states ...abi.State) (cards []intentCard, err error) {
	intents, err := d.host.Gateway.Pending(v.Context(), states...)
	for _, intent := range intents {
		cards = append(cards, intentCard{intent})
	}
	return cards, err
}

type approvalsView struct {
	// Waiting is oldest first, so that a new card never moves the one being read.
	Waiting   []intentCard
	Scheduled int
}

func (d *dashboard) approvalsPage(v *visit) (any, error) {
	waiting, err := d.cardsIn(v, abi.StateParked, abi.StateSending, abi.StateUnknown)
	return approvalsView{Waiting: waiting, Scheduled: v.pending[abi.StateScheduled]}, err
}

func (d *dashboard) approve(form url.Values) (string, error) {
	after, err := d.host.Gateway.Approve(d.ctx, form.Get("intent"), name)
	switch {
	case err != nil && after != nil && after.State == abi.StateParked:
		problem := abi.AsError(err)
		problem.Message = "Not sent, and still waiting: " + problem.Message
		return "", problem
	case err != nil:
		return "", err
	case after.State == abi.StateScheduled:
		return "Approved. It goes out on " + moment(after.NotBefore) + ".", nil
	case after.Local:
		return "The command has run.", nil
	case intentCard{after}.IsMessage():
		return strings.TrimSpace("Sent. " + after.Problem), nil
	default:
		return strings.TrimSpace("Done. " + after.Problem), nil
	}
}

func (d *dashboard) deny(form url.Values) (string, error) {
	after, err := d.host.Gateway.Deny(d.ctx, form.Get("intent"), name)
	if err == nil && after.State == abi.StateUnknown {
		return "Cleared from the list.", nil
	}
	if err == nil && !(intentCard{after}).IsMessage() {
		return "It will not be done.", nil
	}
	return "It will not be sent.", err
}

// serveAttachment gives the owner the very bytes that an approval would send.
func (d *dashboard) serveAttachment(w http.ResponseWriter, r *http.Request) {
	intent, err := d.host.Gateway.Intent(r.Context(), r.FormValue("intent"))
	n, numberErr := strconv.Atoi(r.FormValue("n"))
	if err != nil || numberErr != nil || n < 0 || n >= len(intent.Files) {
		http.NotFound(w, r)
		return
	}
	file := intent.Files[n]
	content, err := os.Open(file.Path)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	defer content.Close()
	w.Header().Set("Content-Type", "application/octet-stream")
	if display.IsPicture(file.Type) {
		w.Header().Set("Content-Type", file.Type)
	}
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": file.Name}))
	http.ServeContent(w, r, "", intent.Created, content)
}
