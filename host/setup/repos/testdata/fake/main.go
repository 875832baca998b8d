// Fake plays gh or anchor, by the name that it is run under. It notes each run
// in calls.log in the home folder.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func main() {
	dir, _ := os.Getwd()
	line := strings.Join(append([]string{filepath.Base(os.Args[0])}, os.Args[1:]...), " ")
	calls, err := os.OpenFile(filepath.Join(os.Getenv("HOME"), "calls.log"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	check(err)
	fmt.Fprintf(calls, "%s | in %s | token=%s other=%s\n", line, filepath.Base(dir), os.Getenv("GH_TOKEN"), os.Getenv("OTHER"))

	switch {
	case strings.HasPrefix(line, "gh auth token"):
		fmt.Println("gho_made_up_token")
	case strings.HasPrefix(line, "gh repo list"):
		fmt.Println(`[{"nameWithOwner":"acme/payments"},{"nameWithOwner":"acme/Web.App","description":"\u001b[2Jsite"},{"nameWithOwner":"other/payments"}]`)
	case strings.HasPrefix(line, "gh repo clone"):
		check(os.MkdirAll(filepath.Join(os.Args[4], ".git"), 0o700))
	case line == "anchor serve":
		serve(filepath.Base(dir))
	case filepath.Base(dir) == "broken":
		log.Fatalf("GitHub refused %s", os.Getenv("GH_TOKEN"))
	default:
		fmt.Println("indexed with", os.Getenv("GH_TOKEN"))
	}
}

func serve(repo string) {
	type arguments struct {
		Task string `json:"task,omitempty"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "anchor"}, nil)
	for _, name := range []string{"anchor_index_status", "anchor_get_context"} {
		mcp.AddTool(server, &mcp.Tool{Name: name}, func(_ context.Context, _ *mcp.CallToolRequest, in arguments) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: name + " of " + repo + " " + in.Task}}}, nil, nil
		})
	}
	check(server.Run(context.Background(), &mcp.StdioTransport{}))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
