package repos

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skillhost/skillhost/host/setup/toolservers"
	"github.com/skillhost/skillhost/internal/program"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

const (
	defaultIndexLimit = 200
	indexTimeout      = 2 * time.Hour
	tokenVariable     = "GH_TOKEN"
	statusTool        = "anchor_index_status"
)

// AnchorServer is the usual block of the server that answers for the repository in a folder.
func AnchorServer(dir string) toolservers.Block {
	return toolservers.Block{Command: []string{"anchor", "serve"}, Cwd: dir, Timeout: "20s", ReadTools: []string{"anchor_get_context", statusTool}}
}

// Indexer runs Anchor. It is the only holder of the GitHub token.
type Indexer struct {
	config    *policy.Config
	configDir string
	token     string
}

// NewIndexer takes the token from the environment, or else from gh. Without one, Anchor says what it needs.
func NewIndexer(ctx context.Context, config *policy.Config, configDir string) Indexer {
	token := cmp.Or(os.Getenv(tokenVariable), os.Getenv("GITHUB_TOKEN"))
	if token == "" {
		output, _ := gh(ctx, "auth", "token", "--hostname", "github.com")
		token = strings.TrimSpace(string(output))
	}
	return Indexer{config, configDir, token}
}

// Index builds or, with sync, updates a repository's index, and returns what Anchor said.
func (x Indexer) Index(ctx context.Context, repo Repo, sync bool) (string, error) {
	server, err := repo.Server(x.config)
	if err != nil {
		return "", err
	}
	spec := server.Program
	launcher := spec.Command
	if at := slices.Index(launcher, "serve"); at > 0 {
		launcher = launcher[:at]
	}
	spec.Command = slices.Concat(launcher, repo.indexArguments(sync))
	ctx, cancel := context.WithTimeoutCause(ctx, indexTimeout, fmt.Errorf("it took over %.0f hours", indexTimeout.Hours()))
	defer cancel()
	process, err := program.New(ctx, spec, x.configDir, repo.Path)
	if err != nil {
		return "", err
	}
	defer process.Close()
	if x.token != "" {
		process.SetSecret(tokenVariable, x.token)
	}
	var output bytes.Buffer
	process.Stdout = &output
	if err := process.Run(); err != nil {
		return "", abi.Errorf(abi.Failed, "%s", process.Explain(cmp.Or(context.Cause(ctx), err), output.Bytes()))
	}
	return strings.TrimSpace(process.Mask(output.String())), nil
}

// indexArguments always holds --no-code, without which Anchor also indexes the working tree.
func (r Repo) indexArguments(sync bool) []string {
	args := []string{"index", "--no-code"}
	if sync || r.SyncOnIndex {
		args[0] = "sync"
	}
	if r.GitHub != "" {
		args = append(args, "--repo", r.GitHub)
	}
	if r.IndexAll {
		args = append(args, "--all")
	} else {
		args = append(args, "--limit", strconv.Itoa(cmp.Or(r.IndexLimit, defaultIndexLimit)))
	}
	if r.IndexConcurrency > 0 {
		args = append(args, "--concurrency", strconv.Itoa(r.IndexConcurrency))
	}
	return args
}
