package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// The reference is generated, and another test keeps it current.
func TestEveryCommandIsTimed(t *testing.T) {
	list, err := steps()
	if err != nil {
		t.Fatal(err)
	}
	reference, err := os.ReadFile("../docs/reference.md")
	if err != nil {
		t.Fatal(err)
	}
	// A heading's first line of help has no flags or arguments if the command only groups others.
	headings := regexp.MustCompile("(?m)^### (\\S+) (.+)\n+```text\n(.+)$").FindAllStringSubmatch(string(reference), -1)
	if len(headings) < 100 {
		t.Fatalf("the reference has only %d commands", len(headings))
	}
	var commands []string
	bare := map[string]bool{}
	for _, heading := range headings {
		command := heading[2] + " "
		if heading[1] != "host" {
			command = "run " + heading[1] + " " + command
		}
		commands, bare[command] = append(commands, command), heading[3]+" " == "host "+command
	}
	timed := map[string]bool{"run ": true}
	for _, s := range list {
		if !slices.Contains([]string{"local", "waits", "bulk", "once", "last"}, s.kind) || !slices.ContainsFunc(doors, func(d door) bool { return d.serves(s) }) {
			t.Errorf("%v is never timed", s)
		}
		for _, mark := range s.marks {
			if manners[mark] == nil && !slices.Contains([]string{"@daemon", "@alone", "@new", "@again"}, mark) {
				t.Errorf("%v has an unknown mark", s)
			}
		}
		longest := ""
		for _, command := range commands {
			if strings.HasPrefix(strings.Join(s.words, " ")+" ", command) && len(command) > len(longest) {
				longest = command
			}
		}
		timed[longest] = true
	}
	for _, command := range commands {
		groups := bare[command] && slices.ContainsFunc(commands, func(other string) bool { return other != command && strings.HasPrefix(other, command) })
		if !timed[command] && !groups {
			t.Errorf("commands.txt lacks %s", command)
		}
	}
}
