package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skillhost/skillhost/plugins/slack-draft/agent"
	"github.com/skillhost/skillhost/plugins/slack-draft/text"
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/store"
)

const (
	maxProfileValue  = 4000
	maxProfileValues = 100
	editExamples     = 3
)

// Changes count as drafts, so that a token that may only read cannot steer the agent.
var profileFeatures = sdk.Group(
	command(sdk.Spec{Name: "profile", Aliases: []string{"profile show"}, Summary: "Show what the agent is told about you", Effect: sdk.Read},
		(*desk).showProfile),
	command(sdk.Spec{
		Name: "profile edit", Summary: "Change your role, tone and writing notes", Effect: sdk.Draft,
		Description: "What you set here lies over the profile in skills.toml until --reset.",
	}, (*desk).editProfile),
	command(sdk.Spec{Name: "profile examples add", Summary: "Add an example of how you write", Effect: sdk.Draft}, (*desk).addExample),
)

type profileArgs struct {
	Role        string `json:"role" help:"Your role"`
	Tone        string `json:"tone" help:"The tone of your replies"`
	Format      string `json:"format" help:"The form of your replies"`
	Uncertainty string `json:"uncertainty" help:"How you say that you are unsure"`
	Escalation  string `json:"escalation" help:"How you raise something urgent"`
	Note        string `json:"note" help:"Add a note on your writing"`
	Team        string `json:"team" help:"Add a team"`
	System      string `json:"system" help:"Add a system that you own"`
	Remove      string `json:"remove" help:"Take away a value, note or example that a command added"`
	Reset       bool   `json:"reset" help:"Forget all that commands added and your edits taught"`
}

// setting is a value that a command laid over the config's profile.
type setting struct {
	Field string `json:"field"`
	Value string `json:"value"`
}

func fieldsOf(p *agent.Profile) (single map[string]*string, lists map[string]*[]string) {
	return map[string]*string{"role": &p.Role, "tone": &p.Tone, "format": &p.Style.Format, "uncertainty": &p.Uncertainty, "escalation": &p.Escalation},
		map[string]*[]string{"note": &p.Style.Notes, "example": &p.Style.Examples, "team": &p.Teams, "system": &p.OwnedSystems}
}

func (d *desk) profile() (agent.Profile, error) {
	p := d.config.Profile
	single, lists := fieldsOf(&p)
	settings, err := store.Rows[setting](d.db, `SELECT field, value FROM profile ORDER BY id`)
	for _, s := range settings {
		if list, isList := lists[s.Field]; isList {
			*list = append(slices.Clip(*list), s.Value)
		} else {
			*single[s.Field] = s.Value
		}
	}
	return p, err
}

// profileFor adds what the owner's edits teach. Their wording stays in its channel.
func (d *desk) profileFor(channel string) (agent.Profile, error) {
	p, err := d.profile()
	if err != nil {
		return p, err
	}
	learned, err := store.Rows[setting](d.db, `
		SELECT * FROM (SELECT 'note' AS field, value || iif(count(*) > 1, ' (' || count(*) || ' times)', '') AS value
			FROM (SELECT hints FROM edits ORDER BY edited DESC LIMIT ?1), json_each(hints) GROUP BY value ORDER BY count(*) DESC, 2)
		UNION ALL
		SELECT * FROM (SELECT 'example', wording FROM edits WHERE channel = ?2 AND wording IS NOT NULL ORDER BY edited DESC LIMIT ?3)`,
		editsKept, channel, editExamples)
	_, lists := fieldsOf(&p)
	for _, s := range learned {
		*lists[s.Field] = append(slices.Clip(*lists[s.Field]), text.Clip(d.config.redact(s.Value), maxProfileValue))
	}
	return p, err
}

func (d *desk) editProfile(args profileArgs) (shownProfile, error) {
	var first []store.Statement
	if args.Reset {
		first = append(first, store.SQL(`DELETE FROM profile`), store.SQL(`DELETE FROM edits`))
	}
	if args.Remove != "" {
		removed, err := d.db.Exec(`DELETE FROM profile WHERE value = ?`, tidy(args.Remove))
		if err != nil || removed.Changes == 0 {
			return shownProfile{}, cmp.Or[error](err, abi.Errorf(abi.Usage, "no command added %q", args.Remove).WithHint("it may come from skills.toml"))
		}
	}
	return d.saveSettings(first, setting{"role", args.Role}, setting{"tone", args.Tone}, setting{"format", args.Format},
		setting{"uncertainty", args.Uncertainty}, setting{"escalation", args.Escalation},
		setting{"note", args.Note}, setting{"team", args.Team}, setting{"system", args.System})
}

type exampleArgs struct {
	Text string `json:"text" arg:"required,rest,stdin" help:"A message as you would write it"`
}

func (d *desk) addExample(args exampleArgs) (shownProfile, error) {
	if tidy(args.Text) == "" {
		return shownProfile{}, abi.Errorf(abi.Usage, "the example is empty")
	}
	return d.saveSettings(nil, setting{"example", args.Text})
}

func tidy(typed string) string {
	return strings.TrimSpace(strings.ReplaceAll(strings.TrimPrefix(typed, "\uFEFF"), "\r\n", "\n"))
}

func (d *desk) saveSettings(changes []store.Statement, settings ...setting) (shownProfile, error) {
	single, _ := fieldsOf(&agent.Profile{})
	for _, s := range settings {
		if s.Value = tidy(s.Value); s.Value == "" {
			continue
		}
		if text.Length(s.Value) > maxProfileValue {
			return shownProfile{}, abi.Errorf(abi.Usage, "the %s is over %d characters", s.Field, maxProfileValue)
		}
		changes = append(changes,
			store.SQL(`DELETE FROM profile WHERE field = ? AND (? OR value = ?)`, s.Field, single[s.Field] != nil, s.Value),
			store.SQL(`INSERT INTO profile (field, value) VALUES (?, ?)`, s.Field, s.Value))
	}
	err := d.db.Transaction(func() error {
		if _, err := d.db.Batch(changes...); err != nil {
			return err
		}
		count, err := store.Value[int](d.db, `SELECT count(*) FROM profile`)
		if count > maxProfileValues {
			return abi.Errorf(abi.Usage, "the profile holds at most %d values", maxProfileValues).WithHint(`take one away with "profile edit --remove TEXT"`)
		}
		return err
	})
	if err != nil {
		return shownProfile{}, err
	}
	return d.showProfile(struct{}{})
}

func (d *desk) showProfile(struct{}) (shownProfile, error) {
	p, err := d.profileFor("")
	return shownProfile(p), err
}

type shownProfile agent.Profile

// Text lists the profile.
func (p shownProfile) Text() string {
	table := sdk.Table{{"role", p.Role}, {"tone", p.Tone}, {"format", p.Style.Format}, {"uncertainty", p.Uncertainty}, {"escalation", p.Escalation}}
	_, lists := fieldsOf((*agent.Profile)(&p))
	for _, field := range []string{"team", "system", "note", "example"} {
		for _, value := range *lists[field] {
			table.Add(field, value)
		}
	}
	return table.String()
}
