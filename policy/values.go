package policy

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/skillhost/skillhost/internal/when"
	"github.com/skillhost/skillhost/sdk/abi"
)

// Level is a grant's value: an effect, or "none" to take a default grant away.
type Level abi.Effect

// UnmarshalText reads a level in any letter case.
func (l *Level) UnmarshalText(text []byte) error {
	*l = Level(strings.ToLower(strings.TrimSpace(string(text))))
	if !abi.Effect(*l).Grantable() && *l != "none" {
		return fmt.Errorf(`%q is not a level; write "read", "draft", "send" or "none"`, text)
	}
	return nil
}

// Mode says what becomes of a skill's sends.
type Mode string

// The modes.
const (
	ModeNever   Mode = "never"   // refused
	ModeConfirm Mode = "confirm" // sent with --yes; parked when no person is typing
	ModeAsk     Mode = "ask"     // always parked
	ModeAllow   Mode = "allow"   // routine sends to send_to go out unasked
)

// UnmarshalText reads a mode in any letter case.
func (m *Mode) UnmarshalText(text []byte) error {
	switch *m = Mode(strings.ToLower(strings.TrimSpace(string(text)))); *m {
	case ModeNever, ModeConfirm, ModeAsk, ModeAllow:
		return nil
	default:
		return fmt.Errorf(`%q is not a send mode; write "never", "confirm", "ask" or "allow"`, text)
	}
}

// ID is a recipient's or chat's id in normal form.
type ID string

// Everyone matches every id.
const Everyone ID = "*"

// UnmarshalTOML reads an id as people type it.
func (id *ID) UnmarshalTOML(value any) error {
	text, ok := value.(string)
	if !ok {
		// TOML reads +12025550101 as a number, and drops the sign.
		return fmt.Errorf(`%v must be in quotes, as in "+12025550101"`, value)
	}
	*id = NormalID(text)
	return nil
}

// NormalID drops the punctuation of a phone number and lower-cases a UUID.
// Other ids stay as they are: a group's is case-sensitive and may start with "+".
func NormalID(id string) ID {
	// Contact apps wrap a copied number in direction marks.
	id = strings.TrimFunc(id, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
	bare := strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.Is(unicode.Pd, r) || strings.ContainsRune("().", r) {
			return -1
		}
		return r
	}, id)
	if digits, ok := strings.CutPrefix(bare, "+"); ok && strings.Trim(digits, "0123456789") == "" {
		return ID(bare)
	}
	if len(id) == 36 && len(bare) == 32 && strings.Trim(bare, "0123456789abcdefABCDEF") == "" {
		return ID(strings.ToLower(id))
	}
	return ID(id)
}

// PublicHost is a name under which a tunnel reaches the MCP server, in lower case and with the tunnel's port, if it has one.
type PublicHost string

// UnmarshalText also reads a whole URL.
func (h *PublicHost) UnmarshalText(text []byte) error {
	entry := strings.ToLower(strings.TrimSpace(string(text)))
	if !strings.Contains(entry, "://") {
		entry = "https://" + entry
	}
	parsed, err := url.Parse(entry)
	if err != nil || parsed.Hostname() == "" {
		return fmt.Errorf(`%q is not a host name; write it like "mcp.example.org"`, text)
	}
	*h = PublicHost(parsed.Host)
	return nil
}

// Name leaves out the port.
func (h PublicHost) Name() string {
	return strings.TrimSuffix((&url.URL{Host: string(h)}).Hostname(), ".")
}

// Limit allows Count sends in any span of Window.
type Limit struct {
	Count        int
	Window       time.Duration
	PerRecipient bool
	// Text is the limit as the owner wrote it.
	Text string
}

// MaxWindow is the longest span that a limit can count over.
const MaxWindow = 7 * 24 * time.Hour

// Limits is send_limit, such as "20/m" or "100/d, 5/h per recipient".
type Limits []Limit

// UnmarshalText reads the limits.
func (l *Limits) UnmarshalText(text []byte) error {
	*l = nil
	for part := range strings.SplitSeq(strings.ToLower(string(text)), ",") {
		limit := Limit{Text: strings.Join(strings.Fields(part), " ")}
		rate, perRecipient := strings.CutSuffix(limit.Text, " per recipient")
		count, span, _ := strings.Cut(strings.ReplaceAll(rate, " ", ""), "/")
		if strings.IndexFunc(span, unicode.IsDigit) != 0 {
			span = "1" + span
		}
		var countErr, spanErr error
		limit.PerRecipient = perRecipient
		limit.Count, countErr = strconv.Atoi(count)
		limit.Window, spanErr = when.Span(span)
		if countErr != nil || spanErr != nil || limit.Count < 1 || limit.Window <= 0 || limit.Window > MaxWindow {
			return fmt.Errorf(`%q is not a limit; write it like "20/m" or "100/d, 5/h per recipient", over at most a week`, text)
		}
		*l = append(*l, limit)
	}
	return nil
}

// String returns the limits as they are written.
func (l Limits) String() string {
	texts := make([]string, len(l))
	for i, limit := range l {
		texts[i] = limit.Text
	}
	return strings.Join(texts, ", ")
}

// NormalDigest spells a SHA-256 as people paste it in plain lower-case hex.
func NormalDigest(typed string) string {
	return strings.TrimPrefix(strings.ToLower(strings.TrimSpace(typed)), "sha256:")
}
