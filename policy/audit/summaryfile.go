package audit

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"os"
	"time"
)

// summaryPurpose holds the format's version: a summary in another format fails
// its MAC, as a torn or forged one does, and is rebuilt.
const summaryPurpose = "summary 1"

// summaryHeader is the first line of a summary file. The groups follow as
// varints, which load many times faster than JSON: for each, five indexes into
// Names, its newest time, its number of slots, the slots and their counts.
type summaryHeader struct {
	Summary *summary
	Names   []string
}

func (l *Log) storeSummary(s *summary) {
	header := summaryHeader{Summary: s}
	indexes := map[string]int64{}
	var numbers []int64
	for _, g := range s.Groups {
		for _, name := range []string{g.Caller, g.Skill, g.Service, g.Effect, g.Decision} {
			if _, known := indexes[name]; !known {
				indexes[name] = int64(len(header.Names))
				header.Names = append(header.Names, name)
			}
			numbers = append(numbers, indexes[name])
		}
		numbers = append(numbers, g.Newest.UnixMicro(), int64(len(g.Slots)))
		numbers = append(append(numbers, g.Slots...), g.Counts...)
	}
	data, err := json.Marshal(header)
	if err != nil {
		return
	}
	data = append(data, '\n')
	for _, number := range numbers {
		data = binary.AppendVarint(data, number)
	}
	_ = os.WriteFile(l.path(s.Segment, summaryExt), l.key.seal(summaryPurpose, data), 0o600)
}

// storedSummary returns nil if there is none. It can trust the layout of a file whose MAC holds.
func (l *Log) storedSummary(segment uint64) *summary {
	sealed, _ := os.ReadFile(l.path(segment, summaryExt))
	data, ok := l.key.unseal(summaryPurpose, sealed)
	line, data, _ := bytes.Cut(data, []byte("\n"))
	var header summaryHeader
	if !ok || json.Unmarshal(line, &header) != nil || header.Summary.Segment != segment {
		return nil
	}
	next := func() int64 {
		number, size := binary.Varint(data)
		data = data[size:]
		return number
	}
	name := func() string { return header.Names[next()] }
	s := header.Summary
	for len(data) > 0 {
		g := groupSummary{Group: Group{name(), name(), name(), name(), name()}, Newest: time.UnixMicro(next()).UTC()}
		numbers := make([]int64, 2*next())
		for i := range numbers {
			numbers[i] = next()
		}
		g.Slots, g.Counts = numbers[:len(numbers)/2], numbers[len(numbers)/2:]
		s.Groups = append(s.Groups, g)
	}
	return s
}
