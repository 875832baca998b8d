// Command host runs sandboxed WebAssembly skills for Signal and Slack.
package main

import (
	"os"

	"github.com/skillhost/skillhost/host/cli"
	"github.com/skillhost/skillhost/host/worker"
)

func main() {
	if len(os.Args) > 1 && os.Args[1] == worker.Arg {
		worker.Main()
	}
	ownerOnlyFiles()
	os.Exit(cli.Main(os.Args[1:]))
}
