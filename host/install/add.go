package install

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/host/install/fetch"
	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/internal/tomledit"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

type addition struct {
	job
	name, send string
	sendTo     []string
	adoptData  bool
}

type skillBlock struct {
	Source string                  `toml:"source"`
	SHA256 string                  `toml:"sha256"`
	Origin string                  `toml:"origin"`
	Grants map[string]policy.Level `toml:"grants,omitempty"`
	Send   policy.Mode             `toml:"send"`
	SendTo []policy.ID             `toml:"send_to,omitempty"`
}

// AddCommand returns "host add".
func AddCommand(app *shell.App) *cobra.Command {
	a := &addition{app: app}
	cmd := &cobra.Command{
		Use: "add SOURCE", Short: "Add a skill or an Extism plugin", Args: cobra.ExactArgs(1),
		Long: `Add a skill or an Extism plugin from a file, an HTTPS URL or an OCI reference.
It shows what the skill asks for, pins its SHA-256 and writes its block into
skills.toml. Sending stays off unless you pass --send.`,
		Example: `  host add ./weather.wasm
  host add https://example.org/digest.wasm --send confirm
  host add oci://registry.example/tools/time:1.2 --name time`,
		RunE: func(cmd *cobra.Command, args []string) error { return a.run(cmd.Context(), args[0]) },
	}
	cmd.Flags().StringVar(&a.name, "name", "", "add it under this `name`")
	cmd.Flags().StringVar(&a.send, "send", string(policy.ModeNever), "what becomes of its sends: never, confirm, ask or allow (the `mode`)")
	cmd.Flags().StringSliceVar(&a.sendTo, "send-to", nil, "let it send only to this `id`; repeat it for several")
	cmd.Flags().BoolVar(&a.adoptData, "adopt-data", false, "give it the data that another skill of this name left")
	cmd.Flags().BoolVarP(&a.yes, "yes", "y", false, "add it with what it asks for; this never trusts a web API")
	a.moduleFlags(cmd)
	return cmd
}

func (a *addition) run(ctx context.Context, source string) error {
	grant, err := a.grant()
	if err := cmp.Or(err, a.open()); err != nil {
		return err
	}
	if grant.Origin, err = fetch.Origin(source, ""); err != nil {
		return err
	}
	data, err := a.fetch(ctx, grant.Origin)
	if err != nil {
		return err
	}
	grant.Name = cmp.Or(strings.ToLower(strings.TrimSpace(a.name)), ownName(data), skill.NameFor(grant.Origin))
	if err := a.checkFree(grant, data); err != nil {
		return err
	}
	s, err := a.host.Candidate(ctx, grant, data)
	if err == nil {
		err = a.host.Link(ctx, s)
	}
	if err != nil {
		return unusable(grant.Origin, err)
	}
	offers, err := a.apiOffers(s.Manifest)
	if err != nil {
		return err
	}
	for _, want := range wants(s.Manifest) {
		if o := a.offerFor(want); len(a.apis) == 0 || o.place != anyAPI {
			offers = append(offers, o)
		}
	}
	a.show(s, offers)
	offers = grantable(offers)
	if err := a.approve(ctx, "Add "+s.Name+"?"); err != nil {
		return err
	}
	if err := a.askTrust(ctx, offers); err != nil {
		return err
	}
	if err := a.write(ctx, s, data, offers); err != nil {
		return err
	}
	a.app.Printf("Added %s to %s. \"host run %[1]s --help\" lists its commands.", s.Name, a.host.ConfigFile())
	a.reportUntrusted(offers)
	a.reportLoad(s.Name)
	return nil
}

// grant reads the flags into a block that has no name yet.
func (a *addition) grant() (*policy.Skill, error) {
	grant := policy.NewSkill("")
	if err := grant.Send.UnmarshalText([]byte(a.send)); err != nil {
		return nil, abi.Errorf(abi.Usage, "--send: %v", err)
	}
	for _, id := range a.sendTo {
		grant.SendTo = append(grant.SendTo, policy.NormalID(id))
	}
	if grant.Send == policy.ModeAllow && grant.SendTo == nil {
		return nil, abi.Errorf(abi.Usage, `--send allow needs --send-to: a recipient's id, or "*" for everyone`)
	}
	return grant, nil
}

// ownName returns the name in a module's manifest, if it has a valid one.
func ownName(module []byte) string {
	section, _ := policy.ManifestSection(bytes.NewReader(module), int64(len(module))) // a fault is reported when the module is loaded
	if m, err := policy.ParseManifest(section); err == nil {
		return m.Name
	}
	return ""
}

// checkFree keeps a new skill from the grants and data that go with another's name.
func (a *addition) checkFree(grant *policy.Skill, module []byte) error {
	name := grant.Name
	if err := checkName(name); err != nil {
		return err
	}
	switch last, hasData := a.leftData(name); {
	case inDefaults("skills", name):
		return abi.Errorf(abi.Usage, "%s is the name of a built-in skill, whose grants and data an added skill must not get", name).
			WithHint("choose another name with --name")
	case a.written.Has("skills", name):
		return abi.Errorf(abi.Usage, "%s already has a skill named %s", a.host.ConfigFile(), name).
			WithHint(`"host update %s SOURCE" replaces it; --name adds this one beside it`, name)
	case hasData && !a.adoptData && last.Origin != grant.Origin && last.SHA256 != skill.Digest(module):
		return abi.Errorf(abi.Usage, "another skill named %s left its data here", name).
			WithHint(`choose another --name, hand the data over with --adopt-data, or delete it with "host remove %s --delete-data"`, name)
	default:
		return nil
	}
}

func (a *addition) show(s *skill.Skill, offers []offer) {
	a.showHead(s, s.Grant.Origin)
	a.showList("Commands", commandLines(s.Manifest))
	a.showList("While the daemon runs, it acts by itself", handlerLines(s.Manifest))
	if a.showList("It asks to", offerLines(offers)); len(offers) == 0 {
		a.app.Printf("\nIt asks for nothing outside its sandbox.")
	}
	a.showSending(s.Grant)
}

func (a *addition) write(ctx context.Context, s *skill.Skill, data []byte, offers []offer) error {
	// A block that was deleted by hand leaves its sends and events behind.
	if _, _, err := a.voidWaiting(ctx, s.Name); err != nil {
		return err
	}
	// From here on the data is this skill's, so the last owner's claim to it ends.
	if err := os.Remove(a.lastOwnerFile(s.Name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	source, err := a.keep(s, data)
	if err := cmp.Or(err, a.host.Keep(s)); err != nil {
		return err
	}
	block := skillBlock{source, s.Digest, s.Grant.Origin, map[string]policy.Level{}, s.Grant.Send, s.Grant.SendTo}
	return a.host.EditConfig(func(d *tomledit.Document) error {
		if d.Has("skills", s.Name) {
			return errChanged
		}
		if err := writeServices(d, offers, block.Grants); err != nil {
			return err
		}
		return d.SetTable(block, "skills", s.Name)
	})
}
