package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// The reference is generated, and another test keeps it current.
func TestEveryCommandIsListed(t *testing.T) {
	list, err := steps()
	if err != nil {
		t.Fatal(err)
	}
	reference, err := os.ReadFile("../docs/reference.md")
	if err != nil {
		t.Fatal(err)
	}
	headings := regexp.MustCompile(`(?m)^### (\S+) (.+)$`).FindAllStringSubmatch(string(reference), -1)
	if len(headings) < 100 {
		t.Fatalf("the reference has only %d commands", len(headings))
	}
	for _, heading := range headings {
		command := strings.Fields(heading[2])
		if heading[1] != "host" {
			command = append([]string{"run", heading[1]}, command...)
		}
		if !slices.ContainsFunc(list, func(s step) bool {
			n := len(command)
			if s.kind == "untimed" {
				n = min(n, len(s.words))
			}
			return len(s.words) >= n && slices.Equal(s.words[:n], command[:n])
		}) {
			t.Errorf("commands.txt lacks %s", command)
		}
	}
}
