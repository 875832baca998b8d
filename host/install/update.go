package install

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/host/install/fetch"
	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/tomledit"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

// update is one skill on its way to a new version.
type update struct {
	*job
	grant  *policy.Skill
	origin string
	next   *skill.Skill
	// before is the pinned version's manifest, or nil if that no longer loads.
	before *abi.Manifest
}

// UpdateCommand returns "host update".
func UpdateCommand(app *shell.App) *cobra.Command {
	j := &job{app: app}
	cmd := &cobra.Command{
		Use: "update SKILL [SOURCE]", Short: "Review and pin a new version of an added skill", Args: cobra.RangeArgs(1, 2),
		Long: `Fetch a skill again, from where it came or from SOURCE, show what changed and pin
the new version. Each new permission is a question of its own, which --yes
answers with no. Grants that the new version does not ask for are taken away.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return (&update{job: j}).run(cmd.Context(), args[0], strings.Join(args[1:], ""))
		},
	}
	cmd.Flags().BoolVarP(&j.yes, "yes", "y", false, "take the new version, and grant nothing new")
	j.moduleFlags(cmd)
	return cmd
}

func (u *update) run(ctx context.Context, name, source string) error {
	if err := u.find(name, source); err != nil {
		return err
	}
	data, err := u.fetch(ctx, u.origin)
	if err != nil {
		return err
	}
	u.next, err = u.host.Candidate(ctx, u.grant, data)
	unchanged := err == nil && u.next.Digest == u.grant.SHA256 && u.before != nil
	if err == nil && !unchanged {
		err = u.host.Link(ctx, u.next)
	}
	if err != nil {
		return unusable(u.origin, err)
	}
	typed, err := u.apiOffers(u.next.Manifest)
	if err != nil {
		return err
	}
	if unchanged && len(typed) == 0 && source == "" {
		u.app.Printf("%s is up to date.", u.grant.Name)
		return u.host.Keep(u.next) // a plugin's tools can depend on its settings
	}
	asked, narrowed := u.newWants(), u.narrowedGrants()
	u.show(asked, typed, narrowed)
	if err := u.approve(ctx, "Update "+u.grant.Name+"?"); err != nil {
		return err
	}
	granted, declined, err := u.askEach(ctx, asked)
	if err != nil {
		return err
	}
	granted = append(granted, typed...)
	if err := u.askTrust(ctx, granted); err != nil {
		return err
	}
	if err := u.write(data, granted, narrowed); err != nil {
		return err
	}
	u.app.Printf("Updated %s.", u.grant.Name)
	for _, o := range declined {
		u.app.Notef("Not granted: %s = %q. To allow it, add that to the grants of [skills.%s].", o.Service, o.Level, u.grant.Name)
	}
	u.reportUntrusted(granted)
	u.reportLoad(u.grant.Name)
	return nil
}

func (u *update) find(name, source string) (err error) {
	if err := u.open(); err != nil {
		return err
	}
	current, err := u.host.Skill(name)
	if u.grant = u.host.Config().Skills[strings.ToLower(name)]; u.grant == nil {
		return err
	} else if err == nil {
		u.before = current.Manifest
	}
	if _, builtin := u.grant.Builtin(); builtin {
		return abi.Errorf(abi.Usage, "%s is built in, so it changes only with the host", u.grant.Name).WithHint("install a newer skillhost")
	}
	if source != "" {
		u.origin, err = fetch.Origin(source, "")
	} else {
		u.origin, err = fetch.Origin(cmp.Or(u.grant.Origin, u.sourceFile()), u.host.ConfigDir())
	}
	return err
}

func (u *update) sourceFile() string { return home.Resolve(u.host.ConfigDir(), u.grant.Source) }

func (u *update) granted(target string) abi.Effect {
	if service, ok := u.host.Config().Services[target]; ok {
		return u.grant.Granted(service)
	}
	return abi.Effect(u.grant.Grants[target])
}

// newWants lists what the new version could do and the old one could not.
func (u *update) newWants() (offers []offer) {
	for _, want := range wants(u.next.Manifest) {
		o, had := u.offerFor(want), u.granted(want.Service)
		if u.before != nil {
			had = levelIn(u.before, u.host.Config(), want.Service)
		}
		// A service that now means another place is news, whatever was asked before.
		moved := u.before != nil && slices.ContainsFunc(u.before.Services, func(w abi.Want) bool { return w.Service == want.Service && w.URL != want.URL })
		if !had.Covers(want.Level) || moved {
			offers = append(offers, o)
		}
	}
	return offers
}

// narrowedGrants maps each grant that is wider than the new version asks to
// what it asks, if anything. Left alone, a later version would get it unasked.
func (u *update) narrowedGrants() map[string]abi.Effect {
	narrowed := map[string]abi.Effect{}
	config := u.host.Config()
	for target, level := range u.grant.Grants {
		wanted := levelUsed(u.next.Manifest, config, target)
		// Of a service that is turned off, the kind is not known.
		if known := config.Services[target] != nil || strings.HasSuffix(target, ":*"); known && abi.Effect(level).Grantable() && !wanted.Covers(abi.Effect(level)) {
			narrowed[target] = wanted
		}
	}
	return narrowed
}

func (u *update) show(asked, typed []offer, narrowed map[string]abi.Effect) {
	u.showHead(u.next, u.origin)
	u.app.Printf("Replaces: %s", u.grant.SHA256)
	before, after := cmp.Or(u.before, new(abi.Manifest)), u.next.Manifest
	if u.before == nil {
		u.app.Printf("\nThe pinned version does not load, so this is compared with its grants.")
	}
	u.showList("New or changed commands", without(commandLines(after), commandLines(before)))
	u.showList("Commands that are gone or changed", without(commandLines(before), commandLines(after)))
	u.showList("While the daemon runs, it now also acts by itself", without(handlerLines(after), handlerLines(before)))
	u.showList("It no longer acts", without(handlerLines(before), handlerLines(after)))
	u.showList("It now also asks to", offerLines(slices.Concat(asked, typed)))
	var lines []string
	for _, target := range slices.Sorted(maps.Keys(narrowed)) {
		lines = append(lines, fmt.Sprintf("%s: from %s to %s", target, u.grant.Grants[target], cmp.Or(narrowed[target], "nothing")))
	}
	if u.showList("It asks for less, so these grants shrink", lines); len(asked)+len(typed)+len(lines) == 0 {
		u.app.Printf("\nIts permissions stay as they are.")
	}
	u.showSending(u.grant)
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(lines, func(line string) bool { return slices.Contains(others, line) })
}

func (u *update) askEach(ctx context.Context, asked []offer) (granted, declined []offer, err error) {
	for _, o := range grantable(asked) {
		if u.granted(o.Service).Covers(o.Level) {
			u.app.Notef("Your grant in skills.toml already covers %s.", o.Service)
		} else if agreed, err := u.ask(ctx, fmt.Sprintf("Let it %s\nGrant this?", o)); err != nil {
			return nil, nil, err
		} else if agreed {
			granted = append(granted, o)
		} else {
			declined = append(declined, o)
		}
	}
	return granted, declined, nil
}

func (u *update) write(data []byte, offers []offer, narrowed map[string]abi.Effect) (err error) {
	name := u.grant.Name
	keys := [][2]string{{"sha256", u.next.Digest}}
	// A block that points at the owner's own file goes on doing so.
	if u.origin != u.sourceFile() {
		source, err := u.keep(u.next, data)
		if err != nil {
			return err
		}
		keys = append(keys, [2]string{"source", source}, [2]string{"origin", u.origin})
	}
	if err := u.host.Keep(u.next); err != nil {
		return err
	}
	err = u.host.EditConfig(func(d *tomledit.Document) error {
		if d.String() != u.written.String() {
			return errChanged
		}
		for _, key := range keys {
			if err := d.Set(key[1], "skills", name, key[0]); err != nil {
				return err
			}
		}
		return writeGrants(d, name, offers, narrowed)
	})
	if err == nil && u.next.Digest != u.grant.SHA256 {
		u.dropCopy(name, u.grant.SHA256)
	}
	return err
}

func writeGrants(d *tomledit.Document, name string, offers []offer, narrowed map[string]abi.Effect) error {
	changes := map[string]policy.Level{}
	for target, level := range narrowed {
		changes[target] = policy.Level(level)
	}
	if err := writeServices(d, offers, changes); err != nil {
		return err
	}
	if len(changes) > 0 && !d.Has("skills", name, "grants") {
		return d.Set(changes, "skills", name, "grants")
	}
	for _, target := range slices.Sorted(maps.Keys(changes)) {
		if changes[target] == "" {
			d.Delete("skills", name, "grants", target)
		} else if err := d.Set(changes[target], "skills", name, "grants", target); err != nil {
			return err
		}
	}
	return nil
}
