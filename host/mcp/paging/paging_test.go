package paging

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/internal/limittest"
)

const budget = 10_000

// randomValue marks each of its leaves with ☃, which survives any quoting.
func randomValue(random *rand.Rand, depth int) string {
	parts := make([]string, 1+random.IntN(5))
	kind := random.IntN(3)
	if depth == 0 || kind == 0 {
		return `"` + strings.Repeat(`☃\"<\n\u0001é\u2028`, random.IntN(1<<random.IntN(12))) + `"`
	}
	for i := range parts {
		parts[i] = randomValue(random, depth-1)
		if kind == 1 {
			parts[i] = fmt.Sprintf(`"%s%d":%s`, strings.Repeat("k", random.IntN(maxKeyLength+2)), i, parts[i])
		}
	}
	if kind == 1 {
		return "{" + strings.Join(parts, ",") + "}"
	}
	return "[" + strings.Join(parts, ",") + "]"
}

func marksInAllPages(t *testing.T, page Page) int {
	if !json.Valid(page.JSON) || !Fits(page.JSON, budget) || len(page.Omissions) > maxDepth+1 {
		t.Fatalf("a page of %d bytes with %d omissions is invalid or too long", len(page.JSON), len(page.Omissions))
	}
	marks := strings.Count(string(page.JSON), "☃")
	for _, o := range page.Omissions {
		marks += marksInAllPages(t, o.Rest(budget))
	}
	return marks
}

func TestPagesAreValidBoundedAndLoseNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for i := range 60 {
		value := randomValue(random, 4)
		if i%10 == 0 {
			value = strings.Repeat("[", maxDepth) + value + strings.Repeat("]", maxDepth)
		}
		if got, want := marksInAllPages(t, Cut([]byte(value), budget)), strings.Count(value, "☃"); got != want {
			t.Fatalf("value %d: the pages hold %d of %d marks", i, got, want)
		}
	}
}

func TestCountsCharactersUpToTheVeryLimit(t *testing.T) {
	limittest.Cap(t)
	text := func(n int) []byte { return []byte(`"` + strings.Repeat("é", n) + `"`) }
	if page := Cut(text(budget-2), budget); page.Omissions != nil {
		t.Error("a value that fits was cut")
	}
	if page := Cut(text(budget-1), budget); len(page.Omissions) != 1 || page.Omissions[0].Left != 1 {
		t.Errorf("got %+v", page.Omissions)
	}
}

func TestKeepsSmallMembersAndWholeItems(t *testing.T) {
	item := `{"body":"` + strings.Repeat("x", 988) + `"}`
	page := Cut([]byte(`{"messages":[`+strings.Repeat(item+",", 29)+item+`],"total":30}`), budget)
	o := page.Omissions[0]
	if !strings.HasPrefix(string(page.JSON), `{"total":30,"messages":[`) || o.Path != "$.messages" || o.Shown != 9 || o.Left != 21 {
		t.Errorf("got %.40s with %+v", page.JSON, page.Omissions)
	}
}
