package repos

import (
	"context"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/tomledit"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
)

func tableOf(id string) []string { return []string{"skills", Skill, "config", "repositories", id} }

// Add writes a repository, and its Anchor service if wanted, to skills.toml.
// If its folder is there already, Add returns that entry and false.
func Add(host *skill.Host, repo Repo, withAnchor bool) (Repo, bool, error) {
	configured, err := Configured(host.Config())
	if err != nil {
		return repo, false, err
	}
	for _, other := range configured {
		if sameFolder(home.Resolve(host.ConfigDir(), other.Path), repo.Path) {
			return other, false, nil
		}
	}
	if withAnchor {
		repo.Anchor = "anchor-" + repo.ID
	}
	err = host.EditConfig(func(config *tomledit.Document) error {
		if config.Has(tableOf(repo.ID)...) {
			return abi.Errorf(abi.Usage, "another repository already has the id %q", repo.ID).WithHint(`choose one with "host repos add PATH --id ID"`)
		}
		entry := struct {
			Path   string `toml:"path"`
			GitHub string `toml:"github_repo,omitempty"`
			Anchor string `toml:"anchor,omitempty"`
		}{repo.Path, repo.GitHub, repo.Anchor}
		if err := config.SetTable(entry, tableOf(repo.ID)...); err != nil || !withAnchor {
			return err
		}
		return AnchorServer(repo.Path).Add(config, repo.Anchor)
	})
	return repo, err == nil, err
}

func sameFolder(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

// MapChannel makes mentions in a channel draw on a repository, and returns the repository.
func MapChannel(ctx context.Context, host *skill.Host, id, typed string) (Repo, error) {
	channel, err := channelID(ctx, host, typed)
	if err != nil {
		return Repo{}, err
	}
	var repo Repo
	err = host.EditConfig(func(config *tomledit.Document) error {
		found, err := Configured(host.Config(), id) // read under the lock, so that no other change is lost
		if err != nil {
			return err
		}
		if repo = found[0]; slices.Contains(repo.Channels, channel) {
			return nil
		}
		repo.Channels = append(repo.Channels, channel)
		return config.Set(repo.Channels, append(tableOf(repo.ID), "channels")...)
	})
	return repo, err
}

// channelID reads an id or a link by itself, and asks Slack for a name.
func channelID(ctx context.Context, host *skill.Host, typed string) (string, error) {
	id := strings.TrimSpace(typed)
	_, path, isLink := strings.Cut(id, "/archives/")
	if _, inBrowser, ok := strings.Cut(id, "/client/"); ok { // app.slack.com/client/TEAM/CHANNEL
		_, path, isLink = strings.Cut(inBrowser, "/")
	}
	if isLink {
		if id = path[:strings.IndexAny(path+"/", "/?#")]; kinds.IsSlackChannel(id) {
			return id, nil
		}
	}
	// In capitals, the name "general" looks like an id too; a digit in second place tells them apart.
	if id = strings.ToUpper(id); kinds.IsSlackChannel(id) && len(id) >= 9 && unicode.IsDigit(rune(id[1])) {
		return id, nil
	}
	service, err := host.Gateway.Service("slack")
	resolver, ok := service.(hostfns.Resolver)
	if err != nil || !ok {
		return "", abi.Errorf(abi.Usage, "%q is not a channel's id, and there is no Slack service to look it up", typed)
	}
	found, err := resolver.Resolve(ctx, &hostfns.Call{Skill: "the app"}, typed)
	if err == nil && !kinds.IsSlackChannel(found.ID) {
		return "", abi.Errorf(abi.Usage, "%q is a person, not a channel", typed)
	}
	return found.ID, err
}
