package token

import (
	"strings"
	"testing"

	"github.com/skillhost/skillhost/internal/limittest"
)

func TestANameIsBounded(t *testing.T) {
	limittest.Check(t, "A tool's name; a token's name: 40", "cannot be a token's name", 40, func(n int) error { return checkName(strings.Repeat("n", n)) })
}
