package skill

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/internal/limittest"
)

// doubling returns a schema whose every definition names the next one twice.
func doubling(levels int) string {
	var defs strings.Builder
	for i := range levels {
		fmt.Fprintf(&defs, `"d%d":{"allOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]},`, i, i+1)
	}
	return fmt.Sprintf(`{"type":"object","$ref":"#/$defs/d0","$defs":{%s"d%d":{}}}`, &defs, levels)
}

func nested(levels int) string {
	return `{"type":"object","not":` + strings.Repeat(`{"not":`, levels-2) + `{"type":"string"}` + strings.Repeat("}", levels-1)
}

func TestASchemaCannotHoldUpTheHost(t *testing.T) {
	limittest.Cap(t, "A schema, with its references written out: 200 levels")
	for _, schema := range []string{
		doubling(12), nested(200),
		`{"$id":"https://example.com/tree","type":"object","properties":{"$ref":{"type":"string"},"child":{"$ref":"#"}}}`,
	} {
		if _, err := parseSchema([]byte(schema)); err != nil {
			t.Errorf("%.80s: %v", schema, err)
		}
	}
	hidden := strings.Replace(doubling(40), `"$ref":"#/$defs/d0"`, `"$REF":"#/$defs/d0"`, 1)
	hidden = strings.TrimSuffix(hidden, "}") + `,"$defs":{}}`
	for schema, cause := range map[string]string{
		doubling(40): "written out",
		nested(201):  "written out",
		hidden:       "written out",
		`{"type":"object","$ref":"#a","$defs":{"x":{"$anchor":"a"}}}`: "does not point into",
		`{"type":"object","$defs":{"x":{"$id":"urn:a"}}}`:             "no $id below",
	} {
		if _, err := parseSchema([]byte(schema)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.80s: %v, want %q", schema, err, cause)
		}
	}
}

func TestASchemaHoldsOnlySoManyValues(t *testing.T) {
	limittest.Check(t, "A schema, with its references written out: 1,000,000 values", "1000000 values", 1_000_000, func(n int) error {
		return checkSchemaSize([]byte(`{"enum":[0` + strings.Repeat(",0", n-3) + `]}`))
	})
}
