package kinds

import (
	"fmt"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
)

// Docs is the folders of documents that skills may read.
type Docs struct {
	Folders map[string]DocsFolder `toml:"folders"`
}

// DocsFolder is one folder of documents.
type DocsFolder struct {
	Path string `toml:"path"`
	// Repo names the repository that the documents are about.
	Repo string `toml:"repo"`
	// Include and Exclude are patterns such as "guides/**/*.md". With no
	// Include, the folder's Markdown, text and README files are served.
	Include []string `toml:"include"`
	Exclude []string `toml:"exclude"`
}

// Validate requires each folder's path and checks its patterns.
func (s *Docs) Validate() error {
	for id, folder := range s.Folders {
		if folder.Path == "" {
			return fmt.Errorf(`folders.%s.path is missing; name the folder, as in path = "~/runbooks"`, id)
		}
		for _, pattern := range slices.Concat(folder.Include, folder.Exclude) {
			if !doublestar.ValidatePattern(pattern) {
				return fmt.Errorf(`folders.%s: %q is not a pattern; write it like "guides/**/*.md"`, id, pattern)
			}
		}
	}
	return nil
}
