package signalcli

import (
	"regexp"
	"slices"
	"unicode/utf16"
)

// ChallengeToken comes with every rate-limited row.
const ChallengeToken = "tok-1"

// target is one person that a call addresses, perhaps through a group.
type target struct {
	person  Person
	groupID string
}

func (d *Daemon) targets(p *params) ([]target, *rpcError) {
	p.accept("notify-self")
	ids, groupIDs := p.texts("recipient"), p.texts("group-id")
	for _, username := range p.texts("username") {
		ids = append(ids, "u:"+username)
	}
	if p.flag("note-to-self") {
		ids = append(ids, Me.Number)
	}
	if len(ids)+len(groupIDs) == 0 {
		return nil, userError("No recipients given")
	}
	var targets []target
	for _, id := range ids {
		person, err := d.account.person(id)
		if err != nil {
			return nil, err
		}
		targets = append(targets, target{person: *person})
	}
	for _, id := range groupIDs {
		group, err := d.account.group(id)
		if err != nil {
			return nil, err
		}
		if group.Left {
			return nil, userError("User is not a member in group: " + group.Name + " (" + id + ")")
		}
		targets = append(targets, d.otherMembers(group)...)
	}
	return targets, nil
}

func (d *Daemon) otherMembers(group *Group) []target {
	var targets []target
	for _, member := range group.Members {
		if current, err := d.account.person(member.ID()); err == nil && member.Number != Me.Number {
			targets = append(targets, target{person: *current, groupID: group.ID})
		}
	}
	return targets
}

// deliver hands content to each target whose sends work, and returns the result and the rows' types.
func (d *Daemon) deliver(targets []target, content Delivery) (object, []string) {
	content.Timestamp = d.nextTimestamp()
	var types []string
	rows := mapped(targets, func(t target) object {
		address := object{"uuid": orNull(t.person.UUID), "number": orNull(t.person.Number), "username": nil}
		row := object{"recipientAddress": address, "type": t.person.Failure}
		if t.groupID != "" {
			row["groupId"] = t.groupID
		}
		switch t.person.Failure {
		case "":
			row["type"] = "SUCCESS"
			content.To, content.GroupID = t.person, t.groupID
			d.deliveries = append(d.deliveries, content)
		case RateLimited.Failure:
			row["token"], row["retryAfterSeconds"] = ChallengeToken, 86400
		}
		types = append(types, t.person.Failure)
		return row
	})
	return object{"timestamp": content.Timestamp, "results": rows}, types
}

// sendTo delivers to the call's targets. It is an error only when nobody was reached.
func (d *Daemon) sendTo(p *params, content Delivery) (any, *rpcError) {
	targets, err := d.targets(p)
	if err != nil || p.err != nil {
		return nil, err
	}
	result, failures := d.deliver(targets, content)
	if len(failures) == 0 || slices.Contains(failures, "") {
		return result, nil
	}
	err = userError("Failed to send message")
	if kinds := slices.Compact(failures); len(kinds) == 1 {
		switch kinds[0] {
		case Untrusted.Failure:
			err = &rpcError{Code: codeUntrusted, Message: "Failed to send message due to untrusted identities"}
		case RateLimited.Failure:
			err = RateLimit.rpcError()
		}
	}
	err.Data = object{"response": result}
	return nil, err
}

func (d *Daemon) send(p *params) (any, *rpcError) {
	p.accept("no-urgent", "view-once", "voice-note", "quote-message", "preview-url", "preview-title", "preview-description")
	p.timestamp("edit-timestamp")
	content := Delivery{Method: "send", Text: p.text("message"), Styles: p.texts("text-style")}
	quoted, sticker := p.timestamp("quote-timestamp") != 0, p.texts("sticker")
	if quoted && p.text("quote-author") == "" {
		return nil, userError("Quote author parameter is missing")
	}
	checkSyntax(p, "mention", p.texts("mention"), `^\d+:\d+:.+$`)
	checkSyntax(p, "textStyle", content.Styles, `^\d+:\d+:(BOLD|ITALIC|SPOILER|STRIKETHROUGH|MONOSPACE)$`)
	checkSyntax(p, "sticker", sticker, `^([\da-f]{2})+:\d+$`)

	var err *rpcError
	if content.Files, err = d.readMessageFiles(p); err != nil {
		return nil, err
	}
	if content.Text == "" && len(content.Files)+len(sticker) == 0 && !quoted {
		return nil, userError("Sending empty message is not allowed, either a message, attachment or sticker must be given.")
	}
	return d.sendTo(p, content)
}

func checkSyntax(p *params, option string, values []string, pattern string) {
	for _, value := range values {
		if matched, _ := regexp.MatchString(pattern, value); !matched {
			p.fail(userError("Invalid " + option + " syntax (" + value + ")"))
		}
	}
}

// sendControl serves the methods that send something about a message or a chat.
func (d *Daemon) sendControl(method string, p *params) (any, *rpcError) {
	content := Delivery{Method: method}
	switch method {
	case "sendTyping":
		p.flag("stop")
	case "sendPollCreate":
		p.flag("no-multi")
		content.Text = p.text("question")
		checkPollOptions(p)
	case "sendPollVote":
		p.require("vote-count", "poll-author")
		p.integer("vote-count")
		p.numbers("option", false)
		fallthrough
	case "sendPollTerminate":
		p.require("poll-timestamp")
		p.timestamp("poll-timestamp")
	case "sendReaction":
		p.flag("remove")
		content.Text = p.text("emoji")
		readTarget(p)
	case "sendPinMessage":
		p.require("pin-duration")
		p.integer("pin-duration")
		readTarget(p)
	default:
		readTarget(p)
	}
	return d.sendTo(p, content)
}

func readTarget(p *params) {
	p.accept("target-author")
	p.require("target-timestamp")
	p.timestamp("target-timestamp")
}

func checkPollOptions(p *params) {
	options := p.texts("option")
	if len(options) < 2 || len(options) > 10 {
		p.fail(userError("Poll needs between 2 and 10 options"))
	}
	for _, option := range options {
		if units := len(utf16.Encode([]rune(option))); units < 1 || units > 100 {
			p.fail(userError("Poll options must have between 1 and 100 characters"))
		}
	}
}

// sendReceipt stringifies a list of recipients, and then reaches nobody.
func (d *Daemon) sendReceipt(p *params) (any, *rpcError) {
	p.numbers("target-timestamp", true)
	content := Delivery{Method: "sendReceipt", Text: p.text("type")}
	var targets []target
	if id, ok := p.get("recipient").(string); ok && p.err == nil {
		person, err := d.account.person(id)
		if err != nil {
			return nil, err
		}
		targets = []target{{person: *person}}
	}
	result, _ := d.deliver(targets, content)
	return result, nil
}
