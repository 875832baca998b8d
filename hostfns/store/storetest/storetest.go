// Package storetest gives a skill that runs under skilltest a real store.
package storetest

import (
	"testing"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/hostfns/store"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/skilltest"
	wire "github.com/skillhost/skillhost/sdk/store"
)

// New is skilltest.New with an empty store that has the skill's migrations.
func New(t testing.TB, skill *sdk.Skill) *skilltest.Host {
	t.Helper()
	return At(t, skill, t.TempDir())
}

// At is like New, but uses the store of the SKILLHOST_HOME at root, and makes it if need be.
func At(t testing.TB, skill *sdk.Skill, root string) *skilltest.Host {
	t.Helper()
	host := skilltest.New(t, skill)
	manifest, _ := skill.Manifest() // skilltest.New has checked it
	service := store.New(home.Under(root))
	call := &hostfns.Call{Skill: manifest.Name, Manifest: &manifest, Grant: &policy.Skill{StoreMiB: 1 << 20}}
	t.Cleanup(func() {
		call.Release()
		if err := service.Close(); err != nil {
			t.Errorf("close the store: %v", err)
		}
	})
	for _, op := range []string{wire.OpRun, wire.OpExport, wire.OpBegin, wire.OpCommit, wire.OpRollback} {
		host.HandleRaw(abi.StoreService, op, func(body []byte) ([]byte, error) {
			action, err := service.Prepare(t.Context(), call, op, body)
			if err != nil {
				return nil, err
			}
			return action.Run(t.Context())
		})
	}
	return host
}
