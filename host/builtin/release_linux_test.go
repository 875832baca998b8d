package builtin

import (
	"crypto/sha256"
	"fmt"
	"os"
	"testing"
)

func mappedFromFiles(t *testing.T) int64 {
	statm, err := os.ReadFile("/proc/self/statm")
	var size, resident, shared int64
	if err == nil {
		_, err = fmt.Sscan(string(statm), &size, &resident, &shared)
	}
	if err != nil {
		t.Fatal(err)
	}
	return shared * int64(os.Getpagesize())
}

func TestAModuleThatWasReadLeavesMemoryAndCanBeReadAgain(t *testing.T) {
	if len(Names()) == 0 {
		t.Skip("scripts/build has not made the modules yet; scripts/test runs it first")
	}
	before, total := mappedFromFiles(t), int64(0)
	for _, name := range Names() {
		module, err := Open(name)
		if err != nil {
			t.Fatal(err)
		}
		total += module.Size()
		for range 2 {
			if data, err := module.Bytes(); err != nil || fmt.Sprintf("%x", sha256.Sum256(data)) != module.Digest {
				t.Fatalf("%s is not whole: %v", name, err)
			}
		}
	}
	if grown := mappedFromFiles(t) - before; grown > total/2 {
		t.Errorf("%d of the modules' %d bytes stay in memory", grown, total)
	}
}
