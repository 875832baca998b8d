// Package token keeps the credentials of MCP clients: the shared secret, and
// named tokens with limits of their own.
package token

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"slices"
	"strings"
	"time"

	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

const (
	// Default is the name under which the shared secret is listed and audited.
	Default = "default"
	// AllSkills in a list of skills stands for every skill, present and future.
	AllSkills = "*"

	maxNameLength = 40
)

// Access is what one client may do. The zero value permits nothing.
type Access struct {
	Skills  []string   `json:"skills"`
	Ceiling abi.Effect `json:"ceiling"`
	// CanApprove lets the client ask its own user about a send parked under confirm.
	CanApprove bool `json:"can_approve"`
}

// Reaches reports whether the client may call the skill.
func (a Access) Reaches(skill string) bool {
	return slices.Contains(a.Skills, skill) || slices.Contains(a.Skills, AllSkills)
}

// Caller returns the access as policy sees it, under a name for the audit log.
func (a Access) Caller(name string) policy.Caller {
	return policy.Caller{Name: name, Ceiling: a.Ceiling, CanApprove: a.CanApprove}
}

// Token is a secret and what it opens.
type Token struct {
	Name string `json:"name"`
	Access
	Created time.Time `json:"created,omitzero"`
	Expires time.Time `json:"expires,omitzero"` // zero for never
	Secret  string    `json:"secret,omitempty"`
}

// CallerName is how the audit log and the outbox name the token.
func (t Token) CallerName() string { return "token:" + t.Name }

// Expired reports whether the token has stopped working.
func (t Token) Expired(now time.Time) bool { return !t.Expires.IsZero() && !now.Before(t.Expires) }

// opens compares digests, so that the time taken tells neither content nor length.
func (t Token) opens(presented string) bool {
	want, got := sha256.Sum256([]byte(t.Secret)), sha256.Sum256([]byte(presented))
	return subtle.ConstantTimeCompare(want[:], got[:]) == 1 && t.Secret != ""
}

func newSecret() string { return "skh_" + rand.Text() + rand.Text() }

func checkName(name string) error {
	if name == Default {
		return abi.Errorf(abi.Usage, "%q is the name of the shared secret", name).WithHint("choose another name")
	}
	const letters = "abcdefghijklmnopqrstuvwxyz0123456789-_."
	if name == "" || len(name) > maxNameLength || strings.Trim(name, letters) != "" {
		return abi.Errorf(abi.Usage, "%q cannot be a token's name", name).
			WithHint("use up to %d letters, digits, dots, hyphens and underscores", maxNameLength)
	}
	return nil
}
