package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/internal/testhost"
)

// page is one Markdown file of the manual.
type page struct {
	name   string // from the top of the checkout
	prose  string // all but the blocks
	blocks []block
}

// block is fenced code, with the heading that it stands under.
type block struct{ heading, language, text string }

var (
	fencePattern   = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	headingPattern = regexp.MustCompile(`(?m)^#+ (.+)$`)
	linkPattern    = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	codePattern    = regexp.MustCompile("`([^`]+)`")
	wordPattern    = regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`)
)

func readPage(t *testing.T, name string) page {
	t.Helper()
	p, text, end := page{name: name}, read(t, filepath.Join(testhost.Root(), name)), 0
	for _, at := range fencePattern.FindAllStringSubmatchIndex(text, -1) {
		p.prose, end = p.prose+text[end:at[0]], at[1]
		headings := p.headings()
		p.blocks = append(p.blocks, block{headings[len(headings)-1], text[at[2]:at[3]], text[at[4]:at[5]]})
	}
	p.prose += text[end:]
	return p
}

func readPages(t *testing.T) []page {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(testhost.Root(), "docs", "*.md"))
	must(t, err)
	pages := []page{readPage(t, "README.md"), readPage(t, "CHANGELOG.md")}
	for _, file := range files {
		pages = append(pages, readPage(t, "docs/"+filepath.Base(file)))
	}
	return pages
}

// matches lists what the pattern's group matches in the prose.
func (p page) matches(pattern *regexp.Regexp) (found []string) {
	for _, match := range pattern.FindAllStringSubmatch(p.prose, -1) {
		found = append(found, match[1])
	}
	return found
}

func (p page) headings() []string { return p.matches(headingPattern) }

// hasAnchor spells headings as GitHub does.
func (p page) hasAnchor(anchor string) bool {
	dropped := regexp.MustCompile(`[^\w -]`)
	return slices.ContainsFunc(p.headings(), func(heading string) bool {
		return anchor == strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	})
}

// lines lists the commands of a block for a shell, each with its comment.
func (b block) lines() (lines []string) {
	if b.language != "sh" {
		return nil
	}
	for line := range strings.Lines(strings.ReplaceAll(b.text, "\\\n", "")) {
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}

// hostArgs returns the arguments that a line passes to the host, up to a comment or a redirection.
func hostArgs(line string) (args []string) {
	for _, word := range wordPattern.FindAllString(line, -1)[1:] {
		if slices.Contains([]string{"#", "<", ">"}, word) {
			break
		}
		args = append(args, strings.Trim(word, `"'`))
	}
	return args
}

func TestEveryLinkInTheDocsResolves(t *testing.T) {
	for _, p := range readPages(t) {
		for _, link := range p.matches(linkPattern) {
			if strings.Contains(link, "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			target := p.name
			if file != "" {
				target = filepath.Join(filepath.Dir(p.name), file)
			}
			if _, err := os.Stat(filepath.Join(testhost.Root(), target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", p.name, link)
			} else if anchor != "" && !readPage(t, target).hasAnchor(anchor) {
				t.Errorf("%s links to %s, which is no heading", p.name, link)
			}
		}
	}
}

func TestTheReadmeLinksToEveryPage(t *testing.T) {
	pages := readPages(t)
	links := pages[0].matches(linkPattern)
	for _, p := range pages {
		if strings.HasPrefix(p.name, "docs/") && !slices.Contains(links, p.name) {
			t.Errorf("the README's table lacks %s", p.name)
		}
	}
}

func TestEveryBlockInTheDocsNamesItsLanguage(t *testing.T) {
	for _, p := range readPages(t) {
		for _, b := range p.blocks {
			if b.language == "" {
				t.Errorf("%s, %q: a block with no language is checked by no test", p.name, b.heading)
			}
		}
	}
}
