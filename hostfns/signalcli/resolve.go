package signalcli

import (
	"cmp"
	"context"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
	api "github.com/skillhost/skillhost/sdk/signalcli"
)

const maxTypedName = 500

var (
	numberPattern   = pattern(`^\+[1-9][0-9]{6,14}$`)
	nationalPattern = pattern(`^\+[0-9]{7,15}$`)
	uuidPattern     = pattern(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	usernamePattern = pattern(`^[a-z_][a-z0-9_]{2,31}\.[0-9]{2,9}$`)
)

func pattern(expression string) func(string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
	return func(text string) bool { return compiled().MatchString(text) }
}

// target is a recipient, and how the daemon is told of them.
type target struct {
	abi.Recipient
	// wire is a group id, a UUID or a number in international form: nothing that the daemon would reinterpret.
	wire string
	self bool
}

// Resolve turns a number, UUID, username, group id or unique name into a recipient.
func (s *Service) Resolve(ctx context.Context, call *hostfns.Call, typed string) (abi.Recipient, error) {
	found, err := s.resolve(ctx, call, typed)
	return found.Recipient, err
}

func (s *Service) resolve(ctx context.Context, call *hostfns.Call, typed string) (target, error) {
	if len(typed) > maxTypedName {
		return target{}, abi.Errorf(abi.Usage, "a recipient's name can have at most %d bytes", maxTypedName)
	}
	id := normalID(typed)
	if slices.Contains([]string{api.Self, "me", "note to self"}, fold(id)) {
		owner, _ := s.account(ctx) // Note to Self works without knowing the number
		return selfTarget(owner), nil
	}
	found, err := s.find(ctx, call, id)
	if err != nil {
		return target{}, err
	}
	if !found.Group {
		if owner, _ := s.account(ctx); slices.Contains(found.IDs(), owner.Number) || found.ID == owner.UUID {
			return selfTarget(owner), nil
		}
	}
	if found.ID == id { // a number can pass to someone else, so an id that was given is kept
		return target{Recipient: found, wire: id}, nil
	}
	return target{Recipient: found, wire: daemonID(found)}, nil
}

func selfTarget(owner api.Account) target {
	r := recipientOf(entry{Number: owner.Number, UUID: owner.UUID})
	r.ID, r.Name = cmp.Or(r.ID, api.Self), "Note to Self"
	return target{Recipient: r, wire: owner.Number, self: true}
}

// normalID also reads the two usual ways to write an international number without a bare plus.
func normalID(typed string) string {
	id := string(policy.NormalID(typed))
	for _, spelling := range []string{strings.Replace(typed, "(0)", "", 1), "+" + strings.TrimPrefix(id, "00")} {
		number := string(policy.NormalID(spelling))
		if numberPattern(number) && (strings.Contains(typed, "+") || strings.HasPrefix(id, "00")) {
			return number
		}
	}
	return id
}

func isGroupID(id string) bool {
	decoded, err := base64.StdEncoding.DecodeString(id)
	return err == nil && (len(decoded) == 32 || len(decoded) == 16)
}

func (s *Service) find(ctx context.Context, call *hostfns.Call, id string) (abi.Recipient, error) {
	if id == "" {
		return abi.Recipient{}, abi.Errorf(abi.Usage, "the recipient is empty").WithHint("give a number, a username, or a contact's or group's name")
	}
	if book := s.heldBook(); time.Since(book.fetched) < bookLifetime {
		if found, ok := book.byID(id); ok {
			return found, nil
		}
	}
	book, err := s.currentBook(ctx, call)
	if err != nil {
		return abi.Recipient{}, err
	}
	if found, ok := book.byID(id); ok {
		return found, nil
	}
	if numberPattern(id) || uuidPattern(id) {
		return s.findStranger(ctx, id)
	}
	// A name can look like a username or a national number, so every reading counts.
	byUsername, err := s.findUsername(ctx, book, id)
	if err != nil {
		return abi.Recipient{}, err
	}
	var matches []abi.Recipient
	for _, match := range slices.Concat(book.byName(id), book.byNationalNumber(id, s.knownOwner().Number), byUsername) {
		matches = appendNew(matches, match)
	}
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return abi.Recipient{}, ambiguous(call, id, matches)
	case book.stale != nil:
		return abi.Recipient{}, book.stale
	default:
		return abi.Recipient{}, notFound(id)
	}
}

func (b *addressBook) byID(id string) (abi.Recipient, bool) {
	if person, ok := b.person(id); ok {
		return recipientOf(person), true
	}
	return b.group(id)
}

// findStranger names someone outside the address book, as far as the daemon can.
func (s *Service) findStranger(ctx context.Context, id string) (abi.Recipient, error) {
	found, err := s.fetchPerson(ctx, id)
	if err != nil && !abi.Is(err, abi.Unreachable) {
		return abi.Recipient{}, err
	}
	r := abi.Recipient{ID: id, Name: id}
	if len(found) == 1 && (found[0].Number == id || found[0].UUID == id) {
		r = recipientOf(entryOf(found[0]))
		if len(entryOf(found[0]).Saved) == 0 && found[0].Profile != nil {
			r.Name += ", not in your contacts" // anyone can take a contact's name for their profile
		}
	}
	return r, nil
}

func asUsername(id string) (string, bool) {
	username := strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(id), "u:"), "@")
	return username, usernamePattern(username)
}

// findUsername asks Signal, since a username can be given up and taken by someone else.
func (s *Service) findUsername(ctx context.Context, book *addressBook, typed string) ([]abi.Recipient, error) {
	username, ok := asUsername(typed)
	if !ok {
		return nil, nil
	}
	statuses, err := s.lookUp[[]api.UserStatus](ctx, "getUserStatus", params{}.with("username", []string{username}))
	if err != nil || len(statuses) != 1 || statuses[0].UUID == nil || !uuidPattern(*statuses[0].UUID) {
		return nil, err
	}
	if contact, ok := book.byID(*statuses[0].UUID); ok {
		return []abi.Recipient{contact}, nil
	}
	return []abi.Recipient{{ID: *statuses[0].UUID, Name: username}}, nil
}

func appendNew(recipients []abi.Recipient, next abi.Recipient) []abi.Recipient {
	if slices.ContainsFunc(recipients, func(r abi.Recipient) bool { return r.ID == next.ID }) {
		return recipients
	}
	return append(recipients, next)
}

func ambiguous(call *hostfns.Call, typed string, matches []abi.Recipient) error {
	labels := make([]string, len(matches))
	for i, match := range matches {
		labels[i] = "a chat that this skill may not see"
		if call.MayRead(match.IDs()...) {
			labels[i] = label(match)
		}
	}
	err := abi.Errorf(abi.Usage, "%q could be %s", typed, strings.Join(labels, " or ")).
		WithHint("give the full name, or the number or id in brackets")
	err.Data = []byte(api.Ambiguous)
	return err
}

func notFound(typed string) error {
	_, national := nationalDigits(typed)
	username, isUsername := asUsername(typed)
	switch {
	case isUsername:
		return abi.Errorf(abi.Usage, "nobody on Signal has the username %s", username)
	case isGroupID(typed):
		return abi.Errorf(abi.Usage, "signal-cli knows no group with the id %s", typed).
			WithHint("ids are case-sensitive; list_groups shows them")
	case national || strings.HasPrefix(typed, "+"):
		return abi.Errorf(abi.Usage, "%q is not a whole international number, nor a contact's", typed).
			WithHint("write it with its country code, like +1 202 555 0101")
	default:
		return abi.Errorf(abi.Usage, "no contact or group is named %q", typed).
			WithHint("list_contacts and list_groups show the names; a number or username works too")
	}
}
