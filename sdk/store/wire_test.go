package store

import (
	"testing"
	"time"
)

func TestArgumentsAreEncoded(t *testing.T) {
	got, err := encode([]Statement{SQL("?", nil, 7, `a"b`, []string{"c"}, time.UnixMilli(5), JSON(`{"d": 1}`), JSON(nil))})
	if want := `[{"sql":"?","shape":"result","args":[null,7,"a\"b",["c"],5,{"d": 1},null]}]`; string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}
