// Package nearest finds the name that someone probably meant.
package nearest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Name returns the candidate closest to typed, or "" if there are none.
func Name(typed string, candidates []string) string {
	if len(candidates) == 0 {
		return ""
	}
	// Only a name's start is compared, so that a huge one costs nothing.
	typed = strings.ToLower(typed[:min(len(typed), 100)])
	return slices.MinFunc(slices.Sorted(slices.Values(candidates)), func(a, b string) int {
		return levenshtein.ComputeDistance(typed, a) - levenshtein.ComputeDistance(typed, b)
	})
}

// Hint ends a message about an unknown name with the nearest known one, if there is any.
func Hint(typed string, candidates []string) string {
	if name := Name(typed, candidates); name != "" {
		return fmt.Sprintf("; the nearest is %q", name)
	}
	return ""
}
