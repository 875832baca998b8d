package install

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/tomledit"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

// lastOwner says whose data a removed skill's folder holds.
type lastOwner struct {
	Version int    `json:"version"`
	Origin  string `json:"origin"`
	SHA256  string `json:"sha256"`
}

func (j *job) lastOwnerFile(name string) string {
	return filepath.Join(j.host.Home.Skill(name), "removed.json")
}

// noteOwner reads the file and not the config, which lacks a skill that is turned off.
func (j *job) noteOwner(name string) error {
	var file struct {
		Skills map[string]struct{ Source, Origin, SHA256 string }
	}
	if _, err := toml.Decode(j.written.String(), &file); err != nil {
		return err
	}
	block := file.Skills[name]
	last, _ := json.Marshal(lastOwner{1, cmp.Or(block.Origin, home.Resolve(j.host.ConfigDir(), block.Source)), policy.NormalDigest(block.SHA256)})
	return home.WriteFile(j.lastOwnerFile(name), last)
}

func (j *job) leftData(name string) (last lastOwner, found bool) {
	entries, _ := os.ReadDir(j.host.Home.Skill(name))
	data, _ := os.ReadFile(j.lastOwnerFile(name))
	_ = json.Unmarshal(data, &last) // data of an unknown owner matches no skill
	return last, len(entries) > 0
}

// RemoveCommand returns "host remove".
func RemoveCommand(app *shell.App) *cobra.Command {
	j := &job{app: app}
	var deleteData bool
	cmd := &cobra.Command{
		Use: "remove SKILL", Short: "Remove an added skill, and keep its data", Args: cobra.ExactArgs(1),
		Long: `Take a skill out of skills.toml, and void its waiting sends and events. Its data
stays, and is there again if you add the same skill again.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return j.remove(cmd.Context(), strings.ToLower(args[0]), deleteData)
		},
	}
	cmd.Flags().BoolVar(&deleteData, "delete-data", false, "delete its data too, also if the skill was removed earlier")
	cmd.Flags().BoolVarP(&j.yes, "yes", "y", false, "do not ask before deleting data")
	return cmd
}

func (j *job) remove(ctx context.Context, name string, deleteData bool) error {
	if err := cmp.Or(checkName(name), j.open()); err != nil {
		return err
	}
	_, hasData := j.leftData(name)
	configured := j.written.Has("skills", name)
	if inDefaults("skills", name) {
		return abi.Errorf(abi.Usage, "%s is built in, and cannot be removed", name).WithHint("to turn it off, set enabled = false under [skills.%s]", name)
	} else if !configured && (!hasData || !deleteData) {
		_, err := j.host.Skill(name)
		return err
	}
	if deleteData && hasData {
		if err := j.approve(ctx, "Delete all data of "+name+"? That cannot be undone."); err != nil {
			return err
		}
	}
	if configured {
		if err := j.unlist(ctx, name, hasData); err != nil {
			return err
		}
	}
	if dir := j.host.Home.Skill(name); hasData && deleteData {
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
		j.app.Printf("Deleted the data of %s.", name)
	} else if hasData {
		j.app.Printf("Its data stays in %s; \"host remove %s --delete-data\" deletes it.", dir, name)
	}
	return nil
}

// unlist edits the config first, so that the skill can park nothing after its sends are voided.
func (j *job) unlist(ctx context.Context, name string, hasData bool) error {
	if hasData {
		if err := j.noteOwner(name); err != nil {
			return err
		}
	}
	if err := j.host.EditConfig(func(d *tomledit.Document) error { d.Delete("skills", name); return nil }); err != nil {
		return err
	}
	sends, events, err := j.voidWaiting(ctx, name)
	if err := cmp.Or(err, os.RemoveAll(j.host.ModuleDir(name))); err != nil {
		return err
	}
	if j.app.Printf("Removed %s.", name); sends > 0 || events > 0 {
		j.app.Printf("Withdrew its waiting sends (%d) and dropped its waiting events (%d).", sends, events)
	}
	return nil
}

func (j *job) voidWaiting(ctx context.Context, name string) (sends int, events int64, err error) {
	pending, err := j.host.Gateway.Pending(ctx)
	if err != nil {
		return 0, 0, err
	}
	for _, intent := range pending {
		if intent.Skill != name || intent.State != abi.StateParked && intent.State != abi.StateScheduled {
			continue
		}
		if after, err := j.host.Gateway.Withdraw(ctx, intent.ID, j.app.Caller().Name); err == nil {
			sends++
		} else if after == nil || after.State == intent.State {
			return sends, 0, err
		}
	}
	spool, err := j.host.Gateway.Spool()
	if err == nil {
		events, err = spool.Forget(ctx, name)
	}
	return sends, events, err
}
