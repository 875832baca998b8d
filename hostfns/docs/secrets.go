package docs

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// secretName judges a path inside the folder. Pages such as design-tokens.md or
// password-reset.md are ordinary, so those words count only outside Markdown.
func secretName(name string) bool {
	name = strings.ToLower(name)
	words := []string{"secret", "credential", "passwords.", "id_rsa", "id_ed25519", "id_ecdsa", ".env", "recovery-codes", "recovery_codes", "backup-codes"}
	switch path.Ext(name) {
	case ".pem", ".key", ".p12", ".pfx", ".jks", ".kdbx", ".tfstate", ".tfvars":
		return true
	case ".md", ".mdx", ".markdown":
	default:
		words = append(words, "passw", "token", "apikey", "api-key", "api_key", "private")
	}
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
}

var secretText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.Join([]string{
		`-----BEGIN [A-Z ]*PRIVATE KEY`,
		`\b(xox[abeprs]|xapp)-[0-9][\w-]{10,}`,
		`hooks\.slack\.com/services/T\w+/B\w+/\w{20,}`,
		`\b(gh[pousr]_|github_pat_|glpat-|npm_)[\w-]{30,}`,
		`\bA[KS]IA[A-Z0-9]{16}\b`,
		`\bAGE-SECRET-KEY-1[A-Z0-9]{58}`,
		`\b(?:Bearer|Basic) [A-Za-z_.-]*[0-9][\w.+/-]{15,}`,
		`\bAIza[\w-]{35}`,
		`\b(sk-|[sr]k_live_)[\w-]{24,}`,
		`\beyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}`,
		// An assigned value that mixes letters and digits, unlike "password: required" or "$TOKEN".
		// Markdown may put stars or backticks around the name and the value.
		`(?i:password|passwd|secret|token|(?:api|access|secret|private)[_ -]?key)["'*\x60]*[ \t]*[:=][ \t"'*\x60]*` +
			`([A-Za-z][\w+/!#@$%^&-]{5,}[0-9]|[A-Za-z][A-Za-z!#@$%^&]*[0-9]+[A-Za-z][\w+/!#@$%^&-]{3,}|[0-9]+[A-Za-z][\w+/!#@$%^&-]{6,})`,
		`://[\w.-]+:[^\s@/$<{*]*[0-9][^\s@/]*@`,
	}, "|"))
})
