package store

import (
	"crypto/sha256"
	"fmt"
	"testing"
)

// Stored indexes depend on this. If newer tables change the digest, make words.go undo the difference.
func TestEveryCharacterIsReadAsStoredIndexesHaveIt(t *testing.T) {
	digest := sha256.New()
	for r := range rune(0x34000) { // no letter or symbol comes later
		_, _ = fmt.Fprintln(digest, classOf(r), fold("A"+string(r)+"\u0301"))
	}
	if got := fmt.Sprintf("%.8x", digest.Sum(nil)); got != "fb82772cd250c273" {
		t.Errorf("the classes and folded forms have the digest %s", got)
	}
}
