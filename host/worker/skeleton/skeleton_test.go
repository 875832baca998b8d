package skeleton

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/tetratelabs/wazero"
)

const memorySection = 5

// randomData returns a data section of n segments within one page. Small spaces
// make them overlap.
func randomData(random *rand.Rand, n, space int) []byte {
	section := binary.AppendUvarint(nil, uint64(n))
	for range n {
		address := random.IntN(space)
		// A signed LEB128 may be padded: here always to three bytes.
		section = append(section, activeAtConstant...)
		section = append(section, byte(address)|0x80, byte(address>>7)|0x80, byte(address>>14))
		data := bytes.Repeat([]byte{byte(random.Uint32())}, random.IntN(9))
		section = appendVector(append(section, endOfExpression...), data)
	}
	return section
}

func withMemory(sections ...[]byte) []byte {
	module := appendVector(append([]byte(magic), memorySection), []byte{1, 0, 1})
	return append(module, bytes.Join(sections, nil)...)
}

func TestASkeletonStartsWithTheSameMemory(t *testing.T) {
	runtime := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
	defer runtime.Close(t.Context())
	memoryOf := func(module []byte) []byte {
		instance, err := runtime.Instantiate(t.Context(), module)
		if err != nil {
			t.Fatal(err)
		}
		memory, _ := instance.Memory().Read(0, instance.Memory().Size())
		return memory
	}
	random, joined := rand.New(rand.NewPCG(1, 2)), 0
	for round := range 300 {
		data := randomData(random, random.IntN(20), []int{40, 4000, 65000}[round%3])
		module := withMemory(appendVector([]byte{dataSection}, data))
		bones, err := Of(module)
		if err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(memoryOf(module), memoryOf(bones)) {
			t.Fatalf("the skeleton of %x has other memory", module)
		}
		if joinSegments(data)[0] < data[0] {
			joined++
		}
	}
	if joined < 100 {
		t.Errorf("only %d modules had segments joined", joined)
	}
}

func TestSegmentsThatCannotBeJoinedAreKept(t *testing.T) {
	const first, second = "\x00\x41\x00\x0b\x01a", "\x00\x41\x02\x0b\x01b"
	for name, sections := range map[string][][]byte{
		"numbered":         {{dataCountSection, 1, 2}, appendVector([]byte{dataSection}, []byte("\x02"+first+second))},
		"passive":          {appendVector([]byte{dataSection}, []byte("\x03"+first+second+"\x01\x01c"))},
		"negative address": {appendVector([]byte{dataSection}, []byte("\x02"+first+"\x00\x41\x7f\x0b\x01b"))},
	} {
		module := withMemory(sections...)
		if bones, err := Of(module); err != nil || !bytes.Equal(bones, module) {
			t.Errorf("%s: got %x, %v", name, bones, err)
		}
	}
}

func FuzzOf(f *testing.F) {
	f.Add(withMemory(appendVector([]byte{dataSection}, randomData(rand.New(rand.NewPCG(3, 4)), 5, 4000))))
	f.Add([]byte(magic + "\x00\x02\x01a\x0a\x06\x01\x04\x00\x41\x00\x0b"))
	f.Add([]byte(magic + "\x0a\x05\xff\xff\xff\xff\x0f"))
	f.Fuzz(func(t *testing.T, module []byte) {
		bones, err := Of(module)
		if err != nil {
			return
		}
		if _, err := Of(bones); err != nil {
			t.Fatalf("the skeleton of %x is malformed: %v", module, err)
		}
	})
}
