package cdp

import (
	"context"
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/internal/display"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
	wire "github.com/skillhost/skillhost/sdk/cdp"
)

const (
	maxQueryBytes = 1000
	// maxNamed bounds the chats that one error lists.
	maxNamed = 20
)

// Resolve finds the one chat that a person means.
func (s *Service) Resolve(ctx context.Context, call *hostfns.Call, typed string) (abi.Recipient, error) {
	row, err := s.visit(call).resolve(ctx, typed)
	return recipientOf(row), err
}

func recipientOf(row wire.Row) abi.Recipient {
	return abi.Recipient{ID: row.ID, Name: row.Name, Aliases: []string{row.ServiceID}, Group: row.Group()}
}

// readable is resolve for a chat whose content the skill will see or change.
func (v *visit) readable(ctx context.Context, typed string) (wire.Row, error) {
	row, err := v.resolve(ctx, typed)
	if err == nil && !v.call.MayRead(row.ID, row.ServiceID) {
		err = v.outsideChats()
	}
	return row, err
}

func (v *visit) outsideChats() error {
	return abi.Errorf(abi.Refused, "that is not among the chats that %s may read", v.call.Skill).
		WithHint("the list is chats under [skills.%s] in skills.toml", v.call.Skill)
}

func (v *visit) resolve(ctx context.Context, typed string) (wire.Row, error) {
	if row, ok := v.resolved[typed]; ok {
		return row, nil
	}
	if folded(typed) == "" || len(typed) > maxQueryBytes {
		return wire.Row{}, abi.Errorf(abi.Usage, "a chat's name or id must have 1 to %d bytes", maxQueryBytes)
	}
	found, similar, err := v.lookUp(ctx, typed)
	switch {
	case err != nil:
		return wire.Row{}, err
	case len(found) > 1:
		return wire.Row{}, abi.Errorf(abi.Usage, "%q fits %d chats: %s", typed, len(found), named(found)).WithHint("give the id of the one you mean")
	case len(found) == 1:
		v.resolved[typed], v.resolved[found[0].ID] = found[0], found[0]
		return found[0], nil
	case v.call.LimitedToChats():
		return wire.Row{}, v.outsideChats()
	case len(similar) > 0:
		return wire.Row{}, abi.Errorf(abi.Usage, "no chat is called %q", typed).WithHint("Signal's search suggests %s", named(similar))
	default:
		return wire.Row{}, abi.Errorf(abi.Usage, "no chat is called %q or has that id", typed).WithHint("list the chats to see their names and ids")
	}
}

// lookUp widens its search until it is sure. A mounted name is not enough,
// because a second chat with that name may be out of sight.
func (v *visit) lookUp(ctx context.Context, typed string) (found, similar []wire.Row, err error) {
	mounted, err := v.candidates(ctx, wire.ChatQuery{})
	if found = withID(mounted, typed); err != nil || len(found) > 0 {
		return found, nil, err
	}
	if !looksLikeID(typed) {
		similar, err = v.candidates(ctx, wire.ChatQuery{Search: oneLine(typed)})
		if found = withName(append(mounted, similar...), typed); err != nil || len(found) > 0 {
			return found, nil, err
		}
	}
	all, err := v.candidates(ctx, wire.ChatQuery{Inbox: true})
	if found = withID(all, typed); err != nil || len(found) > 0 {
		return found, nil, err
	}
	archived, err := v.candidates(ctx, wire.ChatQuery{Archive: true})
	if found = withID(archived, typed); err != nil || len(found) > 0 {
		return found, nil, err
	}
	return withName(append(all, archived...), typed), similar, nil
}

// candidates lists the chats that the skill may know of.
func (v *visit) candidates(ctx context.Context, query wire.ChatQuery) ([]wire.Row, error) {
	list, err := v.list(ctx, chatQuery{ChatQuery: query})
	var rows []wire.Row
	for _, chat := range list.Chats {
		if v.call.MayRead(chat.ID, chat.ServiceID) || v.call.Grant.Names(chat.ID, chat.ServiceID) {
			rows = append(rows, chat.Row)
		}
	}
	return rows, err
}

func looksLikeID(typed string) bool {
	id := policy.NormalID(typed)
	return len(id) == 36 && strings.Count(string(id), "-") == 4 || len(id) == 44 && id[43] == '='
}

func withID(rows []wire.Row, typed string) []wire.Row {
	id := policy.NormalID(typed)
	return distinct(rows, func(row wire.Row) bool { return policy.NormalID(row.ID) == id || policy.NormalID(row.ServiceID) == id })
}

func withName(rows []wire.Row, typed string) []wire.Row {
	name := folded(typed)
	if exact := distinct(rows, func(row wire.Row) bool { return folded(row.Name) == name }); len(exact) > 0 {
		return exact
	}
	return distinct(rows, func(row wire.Row) bool { return strings.Contains(folded(row.Name), name) })
}

// distinct returns the rows that fit, each chat once.
func distinct(rows []wire.Row, fits func(wire.Row) bool) []wire.Row {
	var kept []wire.Row
	seen := map[string]bool{}
	for _, row := range rows {
		if fits(row) && !seen[row.ID] {
			seen[row.ID] = true
			kept = append(kept, row)
		}
	}
	return kept
}

// folded ignores case, spacing, invisible marks, the kind of apostrophe and how accents are encoded.
func folded(name string) string {
	visible := strings.Map(func(r rune) rune {
		switch {
		case unicode.In(r, unicode.Cf, unicode.Variation_Selector):
			return -1
		case r == '’':
			return '\''
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, name)
	return norm.NFC.String(oneLine(visible))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func named(rows []wire.Row) string {
	var names []string
	for _, row := range rows[:min(len(rows), maxNamed)] {
		names = append(names, fmt.Sprintf("%s (%s)", display.Line(row.Name), row.ID))
	}
	if len(rows) > maxNamed {
		names = append(names, fmt.Sprintf("and %d more", len(rows)-maxNamed))
	}
	return strings.Join(names, ", ")
}
