package skill

import (
	"testing"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/policy/audit"
	"github.com/skillhost/skillhost/sdk/abi"
)

func TestAMalformedRequestIsRefusedAndAudited(t *testing.T) {
	t.Setenv(home.Variable, t.TempDir())
	dirs, err := home.Locate()
	if err != nil {
		t.Fatal(err)
	}
	host, err := Open(Options{Home: dirs})
	if err != nil {
		t.Fatal(err)
	}
	defer host.Close()
	reply := host.server(&hostfns.Call{Skill: "rogue"}, func(error) {})(t.Context(), []byte("no header"))
	if _, err := abi.SplitReply(reply); !abi.Is(err, abi.Refused) {
		t.Errorf("the answer is %v", err)
	}
	log, err := host.Gateway.Audit()
	if err != nil {
		t.Fatal(err)
	}
	if page, err := log.Query(audit.Filter{Decision: audit.Refused}, 0, 10); len(page.Records) != 1 || page.Records[0].Reason != "malformed" {
		t.Errorf("on record: %+v, %v", page, err)
	}
}
