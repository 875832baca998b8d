package sdk

import "github.com/skillhost/skillhost/sdk/internal/guest"

// exported is the skill that the module's one export serves.
var exported *Skill

func export(s *Skill) { exported = s }

//go:wasmexport skillhost_call
func skillhostCall() int32 {
	guest.Output(exported.Serve(guest.Input(), guest.Request))
	return 0
}

// Main does nothing inside the host, which calls the export.
func (*Skill) Main() {}
