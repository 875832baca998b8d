package doctor

import (
	"testing"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

func TestOnlyAServiceInUseCanFail(t *testing.T) {
	down := abi.Errorf(abi.Unreachable, "nothing answers")
	for _, c := range []struct {
		service policy.Service
		finding string
		err     error
		want    Status
	}{
		{policy.Service{Kind: "cdp"}, "", down, Pass},
		{policy.Service{Kind: "cdp", Configured: true}, "", down, Fail},
		{policy.Service{Kind: "slack"}, "", hostfns.ErrNotSetUp, Pass},
		{policy.Service{Kind: "slack"}, "", down, Fail},
		{policy.Service{Kind: "slack"}, "works; warning: another connection", nil, Warn},
	} {
		if row := judge(&c.service, c.finding, c.err); row.Status != c.want || row.Fix == "" {
			t.Errorf("%+v: %+v", c, row)
		}
	}
}
