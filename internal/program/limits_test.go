package program

import (
	"bytes"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/policy/kinds"
)

func TestOnlyAProgramsLastWordsAreShown(t *testing.T) {
	p, err := New(t.Context(), kinds.Program{Command: []string{os.Args[0]}}, "", "")
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	limittest.Keeps(t, "What a failed program said: last 400 characters", 400, func(n int) int {
		return strings.Count(p.Explain(io.EOF, bytes.Repeat([]byte("é"), n)), "é")
	})
}
