package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/host/cli"
	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/host/cli/words"
	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/policy"
)

func buildExample(t *testing.T, name string) testhost.Module {
	t.Helper()
	return testhost.Build(t, filepath.Join(testhost.Root(), "examples", name))
}

// skillsIn reads the built-in skills and these further modules, by name.
func skillsIn(t *testing.T, modules ...testhost.Module) map[string]*skill.Skill {
	t.Helper()
	testhost.Binary(t) // builds the skills
	paths, err := filepath.Glob(filepath.Join(testhost.Root(), "host", "builtin", "wasm", "*.wasm"))
	must(t, err)
	for _, module := range modules {
		paths = append(paths, module.Path)
	}
	host, err := skill.Open(skill.Options{Home: home.Under(t.TempDir())})
	must(t, err)
	defer host.Close()
	skills := map[string]*skill.Skill{}
	for _, path := range paths {
		s, err := host.Candidate(t.Context(), policy.NewSkill(skill.NameFor(path)), []byte(read(t, path)))
		must(t, err)
		skills[s.Manifest.Name] = s
	}
	return skills
}

func TestEveryConfigInTheDocsLoads(t *testing.T) {
	// What "host add" writes, and the pages shorten.
	const digest = `sha256 = "0000000000000000000000000000000000000000000000000000000000000000"`
	inFull := strings.NewReplacer(`sha256 = "…"`, digest, `# source and sha256, as "host add" wrote them`, "source = \"weather.wasm\"\n"+digest)
	examples := map[string]testhost.Module{}
	for _, name := range []string{"autoreply", "digest", "forwarder"} {
		examples[name] = buildExample(t, name)
	}
	skills := skillsIn(t, slices.Collect(maps.Values(examples))...)
	for _, p := range readPages(t) {
		for _, b := range p.blocks {
			if b.language != "toml" {
				continue
			}
			text := inFull.Replace(b.text)
			// Under an example skill's name, a page shows only the keys of its block.
			if module, ok := examples[b.heading]; ok {
				text = module.Block(b.heading) + text
			}
			if err := loadConfig(text, skills); err != nil {
				t.Errorf("%s, %q: %v", p.name, b.heading, err)
			}
		}
	}
}

func loadConfig(text string, skills map[string]*skill.Skill) error {
	config, err := skill.ParseConfig("skills.toml", text)
	for name, s := range skills {
		if err == nil && config.Skills[name] != nil {
			err = skill.CheckConfig(config.Skills[name], s.Manifest)
		}
	}
	return err
}

// hostCall finds the host at the start of a line, in $(...), and as another program's argument.
var hostCall = regexp.MustCompile(`(?:^|\$\(|-- )((?:skill)?host [^)]+)`)

func TestEveryCommandInTheDocsParses(t *testing.T) {
	skills := skillsIn(t)
	for _, p := range readPages(t) {
		check := func(line string, whole bool) {
			if call := hostCall.FindStringSubmatch(line); call != nil {
				if err := parseCommand(skills, hostArgs(call[1]), whole); err != nil {
					t.Errorf("%s: %s: %v", p.name, line, err)
				}
			}
		}
		for _, b := range p.blocks {
			for _, line := range b.lines() {
				check(line, true)
			}
		}
		// The ABI has a service named "host", and the reference is made from the commands.
		if p.name != "docs/abi.md" && p.name != "docs/reference.md" {
			for _, code := range p.matches(codePattern) {
				check(strings.NewReplacer("[", "", "]", "").Replace(code), false)
			}
		}
	}
}

// parseCommand checks a command line without running it. One that is not whole
// is named in a sentence, and may have placeholders or leave out values.
func parseCommand(skills map[string]*skill.Skill, args []string, whole bool) error {
	root := cli.Root(new(shell.App))
	root.InitDefaultCompletionCmd()
	cmd, args, err := root.Find(args)
	switch {
	case err != nil:
		return err
	case cmd.Name() == "run":
		return parseRun(skills, args, whole)
	case whole:
		return cmp.Or(cmd.ParseFlags(args), cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags())
	case cmd.HasSubCommands() && len(args) > 0 && isName(args[0]):
		return cmd.ValidateArgs(args[:1])
	}
	return eachFlag(args, func(flag string) bool { return cmd.Flag(flag[2:]) != nil })
}

func parseRun(skills map[string]*skill.Skill, args []string, whole bool) error {
	flags, args, err := words.SplitHostFlags(args)
	if err != nil || len(args) < 2 || !isName(args[1]) || skills[args[0]] == nil {
		return err // other skills are checked when their page is followed
	}
	s := skills[args[0]]
	cmd, args, err := words.FindCommand(s, args[1:])
	if err != nil {
		return err
	}
	schema, err := s.Input(cmd)
	if err != nil {
		return err
	}
	if whole {
		_, err = words.Parse(cmd, schema, args, flags, strings.NewReader("text"), false)
		return err
	}
	return eachFlag(args, func(flag string) bool { return strings.Contains(words.FlagTable(cmd, schema).String(), flag) })
}

// isName tells a command's name from a flag or a placeholder in capitals.
func isName(word string) bool { return word[0] >= 'a' && word[0] <= 'z' }

func eachFlag(args []string, exists func(flag string) bool) error {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	for _, arg := range args {
		if flag, _, _ := strings.Cut(arg, "="); strings.HasPrefix(flag, "--") && !exists(flag) {
			return fmt.Errorf("unknown flag %s", flag)
		}
	}
	return nil
}

func TestAWrongExampleIsNoticed(t *testing.T) {
	skills := skillsIn(t)
	for _, line := range []string{
		"host pendng", "host token craete a", "host audit --skil a", "host run signal-cli get_unred", "host run signal-desktop chats --unred",
	} {
		if parseCommand(skills, hostArgs(line), true) == nil || parseCommand(skills, hostArgs(line), false) == nil {
			t.Errorf("%s parses", line)
		}
	}
	for _, text := range []string{"[dashboard]\nnotfy = true", "[skills.slack-draft.config]\ninbox.enabld = true"} {
		if loadConfig(text, skills) == nil {
			t.Errorf("%s loads", text)
		}
	}
}
