package store

import (
	"encoding/json"
	"reflect"
	"testing"
)

func TestArgumentsAreEncodedAsEncodingJSONWould(t *testing.T) {
	for _, arg := range []any{
		nil, -1, int64(1) << 60, true, "", "plain <a>", `a"b`, `a\b`, "a\nb", "é\xff", (*string)(nil), new("x"),
		[]string(nil), []string{}, []string{""}, []string{"a", "b"}, []string{"a", `","`},
	} {
		ours, err := appendArg(nil, arg)
		theirs, _ := json.Marshal(arg)
		var got, want any
		if err != nil || json.Unmarshal(ours, &got) != nil || json.Unmarshal(theirs, &want) != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%#v became %s (%v), want %s", arg, ours, err, theirs)
		}
	}
}
