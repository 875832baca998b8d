package skeleton

import (
	"bytes"
	"encoding/binary"
)

const (
	typeSection     = 1
	importSection   = 2
	functionSection = 3
	exportSection   = 7

	typeI32 = 0x7f
)

// Outline is what a module's headers say about its functions.
type Outline struct {
	// Imports lists the imported functions as "MODULE.NAME".
	Imports []string
	// Entries lists the exported functions that take nothing and return an i32 or nothing.
	Entries []string
}

// Describe reads a module's outline, without validating or compiling it.
func Describe(module []byte) (Outline, error) {
	rest, ok := bytes.CutPrefix(module, []byte(magic))
	file := reader{rest, !ok}
	var outline Outline
	var entryTypes, entryFunctions []bool
	for len(file.rest) > 0 && !file.failed {
		id := file.byte()
		section := reader{rest: file.vector()}
		addFunction := func() {
			index := section.number()
			entryFunctions = append(entryFunctions, index < uint64(len(entryTypes)) && entryTypes[index])
		}
		switch id {
		case typeSection:
			section.each(func() {
				section.byte()
				params, results := section.vector(), section.vector()
				entryTypes = append(entryTypes, len(params) == 0 && (len(results) == 0 || bytes.Equal(results, []byte{typeI32})))
			})
		case importSection:
			section.each(func() {
				name := string(section.vector()) + "." + string(section.vector())
				if kind := section.byte(); kind != 0 {
					section.skipImport(kind)
					return
				}
				outline.Imports = append(outline.Imports, name)
				addFunction()
			})
		case functionSection:
			section.each(addFunction)
		case exportSection:
			section.each(func() {
				name, kind, index := section.vector(), section.byte(), section.number()
				if kind == 0 && index < uint64(len(entryFunctions)) && entryFunctions[index] {
					outline.Entries = append(outline.Entries, string(name))
				}
			})
		}
		file.failed = file.failed || section.failed
	}
	if file.failed {
		return Outline{}, errMalformed
	}
	return outline, nil
}

// reader yields zeros once it has failed.
type reader struct {
	rest   []byte
	failed bool
}

func (r *reader) fail() { r.rest, r.failed = nil, true }

func (r *reader) byte() byte {
	if len(r.rest) == 0 {
		r.fail()
		return 0
	}
	first := r.rest[0]
	r.rest = r.rest[1:]
	return first
}

func (r *reader) number() uint64 {
	value, width := binary.Uvarint(r.rest)
	if width <= 0 {
		r.fail()
		return 0
	}
	r.rest = r.rest[width:]
	return value
}

func (r *reader) vector() []byte {
	vector, rest, ok := cutVector(r.rest)
	if r.rest = rest; !ok {
		r.fail()
	}
	return vector
}

func (r *reader) each(read func()) {
	for count := r.number(); count > 0 && !r.failed; count-- {
		read()
	}
}

// skipImport passes the type of an imported table, memory, global or tag.
func (r *reader) skipImport(kind byte) {
	const table, memory = 1, 2
	if kind == table {
		r.byte()
	}
	flags := r.byte()
	r.number()
	if (kind == table || kind == memory) && flags&1 != 0 {
		r.number()
	}
}
