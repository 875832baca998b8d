package repos

import (
	"strings"
	"testing"
	"time"

	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/kinds"
)

func TestIndexingIsBoundedInTime(t *testing.T) {
	anchor := &policy.Service{Settings: &kinds.MCP{Command: []string{"true"}}}
	indexer := Indexer{config: &policy.Config{Services: map[string]*policy.Service{"anchor": anchor}}}
	limittest.Waits(t, "Indexing one repository: 2 hours", "it took over 2 hours", 2*time.Hour, func(t *testing.T, span time.Duration) error {
		_, err := indexer.Index(limittest.Stall(t.Context(), span), Repo{Anchor: "anchor", Path: t.TempDir()}, false)
		return err
	})
}

func TestAnIDIsCut(t *testing.T) {
	limittest.Keeps(t, "An id made from a repository's name: first 56 characters", 56, func(n int) int { return len(idFor(strings.Repeat("n", n))) })
}
