package service

import (
	"context"
	"os"
	"os/exec"
	"strconv"

	"github.com/skillhost/skillhost/host/daemon"
	"github.com/skillhost/skillhost/sdk/abi"
)

// logs shows the journal if the service writes there, and else the file of "host start" and launchd.
func (s session) logs(ctx context.Context, lines uint, follow bool) error {
	words, path := s.journal, daemon.LogPath(s.dirs)
	fromFile := words == nil || !s.exists() || s.checkHome() != nil
	if fromFile {
		if _, err := os.Stat(path); err != nil {
			s.app.Printf("The daemon has no log yet. It will write to %s.", path)
			return nil
		}
		words = []string{"tail"}
	}
	words = append(words, "-n", strconv.FormatUint(uint64(lines), 10))
	if follow {
		words = append(words, "-f")
	}
	if fromFile {
		words = append(words, path)
	}
	show := exec.CommandContext(ctx, words[0], words[1:]...)
	show.Stdout, show.Stderr = s.app.Stdout, s.app.Stderr
	if err := show.Run(); err != nil && ctx.Err() == nil {
		return abi.Errorf(abi.Failed, "%s: %v", words[0], err)
	}
	return nil
}
