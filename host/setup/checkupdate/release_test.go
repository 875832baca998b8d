package checkupdate

import (
	"path/filepath"
	"testing"

	"github.com/skillhost/skillhost/sdk/abi"
)

func TestVersionsCompareByNumber(t *testing.T) {
	for newer, older := range map[string]string{"v0.14.10": "0.14.6", "0.14.4.1": "0.14.4", "1.0.0": "0.15.0-SNAPSHOT"} {
		a, _ := Parse(newer)
		b, err := Parse(older)
		if err != nil || !a.After(b) || b.After(a) || a.After(a) {
			t.Errorf("%s and %s compare wrongly: %v", newer, older, err)
		}
	}
	if _, err := Parse("v1.click here"); err == nil {
		t.Error("text passed for a version")
	}
}

func TestOnlyACertainFailureIsRetried(t *testing.T) {
	memory := Memory(filepath.Join(t.TempDir(), "state"))
	tries := 0
	for _, code := range []abi.Code{abi.Unreachable, abi.Unknown, abi.Unknown} {
		_, _ = memory.ReportOnce(Version{1}, func() error { tries++; return abi.Errorf(code, "no") })
	}
	if tries != 2 {
		t.Errorf("tried %d times", tries)
	}
}
