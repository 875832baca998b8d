package manual

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/skillhost/skillhost/internal/testhost"
)

func TestTheReferenceIsCurrent(t *testing.T) {
	testhost.Binary(t) // builds the skills
	pages, err := Pages(t.Context(), testhost.Root())
	if err != nil {
		t.Fatal(err)
	}
	committed, err := os.ReadFile(filepath.Join(testhost.Root(), ReferenceFile))
	if err != nil || !bytes.Equal(committed, Reference(pages)) {
		t.Errorf("%s is out of date; run scripts/reference", ReferenceFile)
	}
}

func TestHelpTextIsNoRoff(t *testing.T) {
	if got, want := escape(".so a\n.TH 'b' --c\\d"), `\&.so a`+"\n"+`\&.TH \(aqb\(aq \-\-c\ed`; got != want {
		t.Errorf("got %q", got)
	}
}
