package engine

import (
	"fmt"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/tetratelabs/wazero"

	"github.com/skillhost/skillhost/host/worker/wire"
)

// skeletonWazero is the wazero whose source was checked for this: on a cache
// hit, it uses nothing that it derives from function bodies, and it has the
// format and fields that codemap knows. Any other version loads whole modules,
// which is slower and needs no such promise.
const skeletonWazero = "github.com/tetratelabs/wazero@v1.12.0/"

// skeletonsAreSafe goes by the path that wazero was compiled from, which, unlike
// the build information, is there in test binaries too.
func skeletonsAreSafe() bool {
	address := reflect.ValueOf(wazero.NewRuntime).Pointer()
	file, _ := runtime.FuncForPC(address).FileLine(address)
	return strings.Contains(file, skeletonWazero)
}

// Version names the libraries and the processor that native code is made for.
func Version() string {
	version := runtime.GOARCH
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dep := range info.Deps {
			if dep.Path == "github.com/tetratelabs/wazero" || dep.Path == "github.com/extism/go-sdk" {
				version += "-" + dep.Version
			}
		}
	}
	return version
}

// Build is equal in a host and a worker that can work together. They can differ
// where a worker starts from the program's path, which an upgrade replaces.
func Build() string { return fmt.Sprint(wire.Version, " ", Version()) }
