package limittest

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const root = "../.."

func TestEveryLimitOnThePageHasATest(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(root, "docs", "limits.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, problem := range compare(string(page), claimsInTests(t)) {
		t.Error(problem)
	}
}

func TestAPageThatDriftsIsNoticed(t *testing.T) {
	const page = "| What | Limit |\n|---|---|\n| Files | 32, of 132 MiB |\n| Time | The call's own |\n"
	claims := []string{"Files: 32", "Files: 132 MiB", "Time: The call's own"}
	if problems := compare(page, claims); problems != nil {
		t.Fatal(problems)
	}
	for want, changed := range map[string]string{
		`no test claims "Depth"`:        page + "| Depth | Some |\n",
		`no test claims 7 in "Files"`:   strings.Replace(page, "MiB", "MiB, 7 deep", 1),
		`the page does not say "Files:`: strings.Replace(page, "32,", "32,000,", 1),
		`the page does not say "Time:`:  strings.Replace(page, "Time", "Wait", 1),
		`two rows are named "Time"`:     page + "| Time | The call's own |\n",
	} {
		if problems := strings.Join(compare(changed, claims), "\n"); !strings.Contains(problems, want) {
			t.Errorf("want %q, got %q", want, problems)
		}
	}
}

var (
	rowPattern = regexp.MustCompile(`(?m)^\| (.+?) \| (.+) \|$`)
	number     = regexp.MustCompile(`\d+(?:[,.-]\d+)*`)
)

// compare wants each claim on the page, each row claimed, and each number of a row inside a claim.
func compare(page string, claims []string) (problems []string) {
	unmet, named := slices.Clone(claims), map[string]bool{}
	for _, row := range rowPattern.FindAllStringSubmatch(page, -1) {
		name, limit := row[1], row[2]
		if name == "What" {
			continue
		}
		if named[name] {
			problems = append(problems, "two rows are named "+strconv.Quote(name))
		}
		named[name] = true
		unclaimed := []byte(limit)
		unmet = slices.DeleteFunc(unmet, func(claim string) bool {
			words, ours := strings.CutPrefix(claim, name+": ")
			at := find(limit, words)
			if ours && at >= 0 {
				clear(unclaimed[at : at+len(words)])
			}
			return ours && at >= 0
		})
		if string(unclaimed) == limit {
			problems = append(problems, "no test claims "+strconv.Quote(name))
		} else if left := number.FindAllString(string(unclaimed), -1); left != nil {
			problems = append(problems, "no test claims "+strings.Join(left, " and ")+" in "+strconv.Quote(name))
		}
	}
	for _, claim := range unmet {
		problems = append(problems, "the page does not say "+strconv.Quote(claim))
	}
	return problems
}

// find returns where words stand in text without cutting a number in two, or -1.
func find(text, words string) int {
	numbers := number.FindAllStringIndex(text, -1)
	cuts := func(at int) bool {
		return slices.ContainsFunc(numbers, func(span []int) bool { return span[0] < at && at < span[1] })
	}
	for at := range text {
		if strings.HasPrefix(text[at:], words) && !cuts(at) && !cuts(at+len(words)) {
			return at
		}
	}
	return -1
}

func claimsInTests(t *testing.T) (claims []string) {
	files := token.NewFileSet()
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && (entry.Name() == "node_modules" || entry.Name()[0] == '.') {
			return filepath.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			for _, argument := range claimArguments(node) {
				if literal, ok := argument.(*ast.BasicLit); ok {
					claim, _ := strconv.Unquote(literal.Value)
					claims = append(claims, claim)
				} else {
					t.Errorf("%s: a claim must be a string literal", files.Position(argument.Pos()))
				}
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return claims
}

// claimArguments returns the claims in a call of this package.
func claimArguments(node ast.Node) []ast.Expr {
	call, ok := node.(*ast.CallExpr)
	if !ok || len(call.Args) < 2 {
		return nil
	}
	function, ok := call.Fun.(*ast.SelectorExpr)
	if !ok {
		return nil
	}
	if pkg, ok := function.X.(*ast.Ident); !ok || pkg.Name != "limittest" {
		return nil
	}
	switch function.Sel.Name {
	case "Cap":
		return call.Args[1:]
	case "Check", "Keeps", "Holds", "Waits", "Lasts", "Near":
		return call.Args[1:2]
	default:
		return nil
	}
}
