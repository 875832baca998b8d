package cli

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/mcp/token"
	"github.com/skillhost/skillhost/internal/nearest"
	"github.com/skillhost/skillhost/internal/when"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

// accessFlags are the limits that a token and "host mcp" have in common.
type accessFlags struct {
	skills           []string
	ceiling, expires string
	canApprove       bool
}

func addAccessFlags(cmd *cobra.Command, ceiling abi.Effect, defaultSkills string) *accessFlags {
	f, flags := new(accessFlags), cmd.Flags()
	flags.StringSliceVar(&f.skills, "skills", nil, `the skills that the client may use, or "*" (default `+defaultSkills+")")
	flags.StringVar(&f.ceiling, "ceiling", string(ceiling), "the most that it may do: read, draft or send")
	flags.BoolVar(&f.canApprove, "can-approve", false, "let it ask its own user to approve a send")
	flags.StringVar(&f.expires, "expires", "", "end its access after this `time`, such as 90d or 2027-12-31 (default never)")
	return f
}

// token returns the limits as a token that has no name or secret yet.
func (f *accessFlags) token(config *policy.Config, defaultSkills []string) (t token.Token, err error) {
	t.Ceiling, t.CanApprove = abi.Effect(strings.ToLower(strings.TrimSpace(f.ceiling))), f.canApprove
	switch {
	case !t.Ceiling.Grantable():
		return t, abi.Errorf(abi.Usage, "%q is not a ceiling; use read, draft or send", f.ceiling)
	case t.CanApprove && t.Ceiling != abi.Send:
		return t, abi.Errorf(abi.Usage, "--can-approve needs --ceiling send")
	case f.skills != nil && len(f.skills) == 0:
		return t, abi.Errorf(abi.Usage, "--skills names no skill")
	case f.skills == nil:
		t.Skills = defaultSkills
	}
	for _, name := range f.skills {
		if name = strings.ToLower(strings.TrimSpace(name)); name != token.AllSkills && config.Skills[name] == nil {
			return t, abi.Errorf(abi.Usage, "there is no skill %q%s", name, nearest.Hint(name, slices.Collect(maps.Keys(config.Skills))))
		}
		t.Skills = append(t.Skills, name)
	}
	if strings.EqualFold(f.expires, "never") {
		return t, nil
	}
	if span, spanErr := when.Span(f.expires); spanErr == nil {
		t.Expires = time.Now().Add(span)
	} else if t.Expires, err = timeFlag("expires", f.expires); err != nil {
		return t, abi.AsError(err).WithHint("for a span of months or years, give the days, as in 90d")
	}
	if t.Expired(time.Now()) {
		return t, abi.Errorf(abi.Usage, "--expires must lie in the future")
	}
	return t, nil
}
