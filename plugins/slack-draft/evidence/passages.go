package evidence

import (
	"strings"
	"unicode/utf8"
)

// passageBytes is about a long paragraph.
const passageBytes = 1500

// Passage is a piece of a document under one heading.
type Passage struct {
	Title string `json:"title"`
	Text  string `json:"text"`
}

// Passages cuts a document at its headings, and long sections between lines.
// Text above the first heading has the given title.
func Passages(title, document string) []Passage {
	passages := []Passage{}
	var current strings.Builder
	flush := func() {
		if body := strings.TrimSpace(current.String()); body != "" {
			passages = append(passages, Passage{title, body})
		}
		current.Reset()
	}
	inCode := false
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(document)) {
		if strings.HasPrefix(line, "```") {
			inCode = !inCode
		}
		if heading := strings.TrimLeft(line, "#"); !inCode && heading != line && strings.HasPrefix(heading, " ") && len(line) < passageBytes {
			flush()
			title = strings.TrimSpace(heading)
		}
		for line != "" {
			piece := firstPiece(line)
			if current.Len()+len(piece) > passageBytes {
				flush()
			}
			current.WriteString(piece)
			line = line[len(piece):]
		}
	}
	flush()
	return passages
}

// firstPiece returns as much of a line as fits a passage, ending at a space if there is one.
func firstPiece(line string) string {
	if len(line) <= passageBytes {
		return line
	}
	if space := strings.LastIndexByte(line[:passageBytes], ' '); space > 0 {
		return line[:space+1]
	}
	end := passageBytes
	for end > 1 && !utf8.RuneStart(line[end]) {
		end--
	}
	return line[:end]
}
