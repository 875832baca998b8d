package builtin

import (
	"crypto/sha256"
	"fmt"
	"os"
	"testing"

	"github.com/skillhost/skillhost/internal/proctree"
)

func mappedFromFiles() int64 {
	memory := proctree.MemoryOf(os.Getpid())
	return memory.Resident - memory.Private
}

func TestAModuleThatWasReadLeavesMemoryAndCanBeReadAgain(t *testing.T) {
	if len(Names()) == 0 {
		t.Skip("scripts/build has not made the modules yet; scripts/test runs it first")
	}
	before, total := mappedFromFiles(), int64(0)
	if before == 0 {
		t.Fatal("this process's memory cannot be read")
	}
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
	if grown := mappedFromFiles() - before; grown > total/2 {
		t.Errorf("%d of the modules' %d bytes stay in memory", grown, total)
	}
}
