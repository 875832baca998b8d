package examples

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/internal/testhost"
)

func TestAGuestThatIsNotWrittenInGo(t *testing.T) {
	t.Parallel()
	host := testhost.New(t, "")
	module := filepath.Join(host.User, "notes.wasm")
	if output, err := exec.Command("wat/build", module).CombinedOutput(); err != nil {
		t.Fatalf("wat/build, which needs wat2wasm from the package wabt: %v\n%s", err, output)
	}
	host.Run("add", module, "--yes").Expect(0)
	type note struct {
		ID   int
		Text string
	}
	for i, text := range []string{"milk", `"quoted" é` + "\nline", strings.Repeat("long ", 100_000) + "end"} {
		if got := host.Pipe(text, "run", "notes", "add", "-", "--json").JSON[note](); got != (note{i + 1, text}) {
			t.Errorf("note %d came back as %d, %.80q", i+1, got.ID, got.Text)
		}
	}
}
