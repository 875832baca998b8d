package mcp

import (
	"bytes"
	"testing"

	"github.com/skillhost/skillhost/host/worker"
	"github.com/skillhost/skillhost/internal/limittest"
)

func TestNoResultOverflowsTheStack(t *testing.T) {
	limittest.Cap(t)
	limittest.Check(t, "Nesting of a result: 10,000 levels", "10,000 levels", 10_000, func(n int) error {
		_, err := compact(append(bytes.Repeat([]byte("["), n), bytes.Repeat([]byte("]"), n)...))
		return err
	})
	if _, err := compact(bytes.Repeat([]byte("["), worker.MaxPayload)); err == nil {
		t.Error("the deepest result that a skill can give passed")
	}
}
