package web

import (
	"strings"
	"time"

	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/usage"
	"github.com/skillhost/skillhost/sdk/abi"
)

// skillCard sets a skill's grant beside its use. It leaves out the skill's settings, which may be private.
type skillCard struct {
	usage.Skill
	Grant *policy.Skill
	// Manifest is nil if the skill does not load; Err then says why.
	Manifest *abi.Manifest
	Err      error
	Rows     []grantRow
}

type grantRow struct {
	usage.Service
	// Reason is the skill's own word on why it wants the service.
	Reason string
}

// ByEffect words counts of requests.
func (grantRow) ByEffect(counts map[abi.Effect]int) string {
	var parts []string
	for _, effect := range []abi.Effect{abi.Read, abi.Draft, abi.Send, abi.Never} {
		if counts[effect] > 0 {
			parts = append(parts, number(counts[effect])+" "+string(effect))
		}
	}
	return strings.Join(parts, ", ")
}

func (d *dashboard) skillsPage(*visit) (any, error) {
	log, err := d.host.Gateway.Audit()
	if err != nil {
		return nil, err
	}
	config := d.host.Config()
	report, err := usage.Report(log, config, time.Time{})
	var cards []skillCard
	for _, used := range report {
		card := skillCard{Skill: used, Grant: config.Skills[used.Name]}
		if loaded, err := d.host.Skill(used.Name); err == nil {
			card.Manifest = loaded.Manifest
		} else {
			card.Err = err
		}
		for _, service := range used.Services {
			card.Rows = append(card.Rows, grantRow{service, reasonFor(card.Manifest, config.Services[service.Name])})
		}
		cards = append(cards, card)
	}
	return cards, err
}

func reasonFor(manifest *abi.Manifest, service *policy.Service) string {
	if manifest == nil || service == nil {
		return ""
	}
	for _, want := range manifest.Services {
		if want.Service == service.Name || want.Service == service.Kind+":*" {
			return want.Reason
		}
	}
	return ""
}
