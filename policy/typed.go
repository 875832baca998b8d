package policy

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/skillhost/skillhost/sdk/abi"
)

// Typed is the arguments that a person wrote, by role. --yes approves one send
// that is made of these and nothing else.
type Typed struct {
	Recipients []string
	Texts      []string
	Files      []string
	Times      []time.Time
	// Others holds the remaining strings. A send may use them as text, and need not.
	Others []string
}

// Outgoing is the parts of a send that a skill could tamper with.
type Outgoing struct {
	Recipients []abi.Recipient
	FreeText   []string
	Files      []string
	NotBefore  time.Time
}

// Covers says how a send differs from what was typed, if it does. resolved is
// what the service made of t.Recipients.
func (t *Typed) Covers(send Outgoing, resolved []abi.Recipient) error {
	text, typedText := normalTexts(send.FreeText), normalTexts(t.Texts)
	switch {
	case len(resolved) == 0 && len(send.Recipients) > 0:
		return errors.New("no argument names its recipient")
	case !subset(ids(send.Recipients), ids(resolved)) || !subset(ids(resolved), ids(send.Recipients)):
		return errors.New("its recipient is not the one you named")
	case !subset(typedText, text) || !subset(text, append(normalTexts(t.Others), typedText...)):
		return errors.New("its text is not what you typed")
	case !slices.Equal(slices.Sorted(slices.Values(send.Files)), slices.Sorted(slices.Values(t.Files))):
		return errors.New("its files are not the ones you named")
	case (len(t.Times) > 0 || !send.NotBefore.IsZero()) && !slices.ContainsFunc(t.Times, send.NotBefore.Equal):
		return errors.New("its time is not the one you gave")
	default:
		return nil
	}
}

// normalTexts ignores line endings and outer space, which the services change themselves.
func normalTexts(texts []string) []string {
	var normal []string
	for _, text := range texts {
		if text = strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)); text != "" {
			normal = append(normal, text)
		}
	}
	return normal
}

func ids(recipients []abi.Recipient) []string {
	all := make([]string, len(recipients))
	for i, r := range recipients {
		all[i] = r.ID
	}
	return all
}

func subset(part, whole []string) bool {
	return !slices.ContainsFunc(part, func(s string) bool { return !slices.Contains(whole, s) })
}
