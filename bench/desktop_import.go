package main

import (
	"fmt"
	"path/filepath"
	"time"

	"github.com/skillhost/skillhost/bench/measure"
	"github.com/skillhost/skillhost/internal/standin/desktopdb"
	"github.com/skillhost/skillhost/internal/standin/signalcli"
)

func init() { register("desktop-import", desktopImport) }

// desktopImport times whole runs of the command over a database that the real SQLCipher wrote and still has open.
func desktopImport(b *Bench) error {
	const messages = 200_000
	profile, err := desktopdb.Create(filepath.Join(b.Dir, "Signal"))
	if err != nil {
		return err
	}
	b.Cleanup(func() { _ = profile.Close() })
	if err := profile.Generate(messages, time.Now().AddDate(0, -1, 0).UnixMilli()); err != nil {
		return err
	}
	daemon, err := signalcli.Start(signalcli.Options{})
	if err != nil {
		return err
	}
	b.Cleanup(daemon.Close)
	home, err := b.NewHome(fmt.Sprintf("[services.signal-cli]\nurl = %q\naccount = %q\n[services.signal-desktop-db]\npath = %q\n",
		daemon.URL(), signalcli.Me.Number, profile.Dir))
	if err != nil {
		return err
	}
	if err := home.Work("", "run", "signal-cli", "store_stats")(); err != nil { // compiles the skill
		return err
	}

	for _, run := range []struct {
		name, command, want string
		limit               Figure
	}{
		{"import 200,000 Desktop messages", "import_desktop", fmt.Sprintf("Imported %d of %[1]d ", messages), Took(30 * time.Second)},
		{"import them again, adding none", "import_desktop", fmt.Sprintf("Imported 0 of %d ", messages), Figure{}},
	} {
		took, err := measure.Once(home.Work(run.want, "run", "signal-cli", run.command))
		if err != nil {
			return err
		}
		b.Report(Row{Name: run.name, Ours: Took(took), Limit: run.limit})
	}
	return nil
}
