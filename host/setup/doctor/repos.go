package doctor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/skillhost/skillhost/host/setup/repos"
	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/internal/home"
)

// repositories checks each folder and its index. Anchor's server has its row among the services.
func repositories(_ context.Context, host *skill.Host) []Row {
	if host.Config().Skills[repos.Skill] == nil {
		return nil
	}
	configured, err := repos.Configured(host.Config())
	if err != nil {
		return []Row{failed("repositories", err, fixConfig)}
	}
	if len(configured) == 0 {
		return []Row{{Check: "repositories", Status: Pass, Unused: true, Finding: "none, so Anchor is not in use", Fix: `run "host repos add PATH"`}}
	}
	var rows []Row
	for _, repo := range configured {
		rows = append(rows, repository(host, repo))
	}
	return rows
}

func repository(host *skill.Host, repo repos.Repo) Row {
	check, path := "repo "+repo.ID, home.Resolve(host.ConfigDir(), repo.Path)
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return Row{Check: check, Status: Fail, Finding: "there is no folder " + path, Fix: "clone it there, or correct its path in skills.toml"}
	}
	if repo.Anchor == "" {
		return passed(check, "%s, without Anchor", path)
	}
	if _, err := repo.Server(host.Config()); err != nil {
		return failed(check, err, "correct anchor in skills.toml, or remove that key")
	}
	if _, err := os.Stat(filepath.Join(path, ".anchor", "index.sqlite")); err != nil {
		return Row{Check: check, Status: Warn, Finding: "Anchor has no index in " + path, Fix: fmt.Sprintf(`run "host repos index %s"`, repo.ID)}
	}
	return passed(check, "%s, with an Anchor index", path)
}
