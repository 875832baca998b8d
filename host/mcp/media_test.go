package mcp

import (
	"strings"
	"testing"
)

func TestOnlyHarmlessMediaLeaveJSON(t *testing.T) {
	const picture = `{"type":"image","mimeType":"image/png","data":"AAAA"}`
	for parts, want := range map[string]int{
		picture + `,{"type":"text","text":"a map","data":null}`:                        2,
		`{"type":"audio","mimeType":"audio/wav","data":"AAAA"}`:                        1,
		`{"type":"text","text":"no picture"}`:                                          0,
		`{"type":"image","mimeType":"image/svg+xml","data":"AAAA"}`:                    0,
		`{"type":"image","mimeType":"image/png","data":"not base64"}`:                  0,
		picture + `,{"type":"resource_link","uri":"https://a.example/leak"}`:           0,
		picture + `,{"type":"text","text":"` + strings.Repeat("a", MaxResult+1) + `"}`: 0,
		strings.Replace(picture, "AAAA", strings.Repeat("A", maxMedia), 1):             0,
	} {
		if got := mediaIn([]byte(`{"content":[` + parts + `]}`)); len(got) != want {
			t.Errorf("%.100s has %d parts, want %d", parts, len(got), want)
		}
	}
}
