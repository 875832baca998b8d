// Command host runs sandboxed WebAssembly skills for Signal and Slack.
package main

import (
	"fmt"
	"os"

	"github.com/skillhost/skillhost/host/builtin"
	"github.com/skillhost/skillhost/host/cli"
	"github.com/skillhost/skillhost/host/worker"
)

func main() {
	if len(os.Args) > 1 && os.Args[1] == worker.Arg {
		worker.Main()
	}
	if len(builtin.Names()) == 0 {
		fmt.Fprintln(os.Stderr, `host: this program lacks its built-in skills, as a plain "go build" or "go install" leaves them out; use scripts/build or scripts/install`)
	}
	ownerOnlyFiles()
	os.Exit(cli.Main(os.Args[1:]))
}
