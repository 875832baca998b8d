package codemap

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sort"

	"github.com/tetratelabs/wazero"
	"golang.org/x/sys/unix"
)

const (
	codeFile = "code.bin"
	// The kernel caches a file in pieces as large as its writes, and maps each piece whole.
	writeBytes = 64 << 10
)

// Extract moves the native code out of one of wazero's cache files, into dir.
func Extract(cacheFile, dir string) error {
	file, err := os.ReadFile(cacheFile)
	if err != nil {
		return err
	}
	code, rest, err := split(file)
	if err != nil || len(code) == 0 {
		return err
	}
	out, err := os.OpenFile(filepath.Join(dir, codeFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	for piece := range slices.Chunk(code, writeBytes) {
		if _, err = out.Write(piece); err != nil {
			break
		}
	}
	return errors.Join(err, out.Close(), os.WriteFile(cacheFile, rest, 0o600))
}

// Attach hands the code in dir, if there is any, to the module that wazero has
// loaded without it. Call it before that module is instantiated.
func Attach(cache wazero.CompilationCache, dir string) error {
	file, err := os.Open(filepath.Join(dir, codeFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	code, err := executable(file)
	if err != nil {
		return err
	}
	compiler := field(reflect.ValueOf(cache), "engs").Index(0).Elem()
	for _, counted := range field(compiler, "compiledModules").Seq2() {
		module := field(counted, "compiledModule")
		if codeOf(module).Len() > 0 || field(module, "functionOffsets").Len() == 0 {
			continue
		}
		codeOf(module).SetBytes(code)
		// wazero finds the frames of a trap in this list, by address.
		list := field(compiler, "sortedCompiledModules")
		list.Set(reflect.Append(list, module))
		sort.Slice(list.Interface(), func(i, j int) bool { return codeOf(list.Index(i)).Pointer() < codeOf(list.Index(j)).Pointer() })
		return nil
	}
	return errors.New("no loaded module fits the cached code")
}

func codeOf(module reflect.Value) reflect.Value { return field(module, "executable") }

// field returns a private field of the struct that pointer points to, writable.
func field(pointer reflect.Value, name string) reflect.Value {
	private := pointer.Elem().FieldByName(name)
	return reflect.NewAt(private.Type(), private.Addr().UnsafePointer()).Elem()
}

func executable(file *os.File) ([]byte, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	size := int(info.Size())
	if code, err := unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ|unix.PROT_EXEC, unix.MAP_PRIVATE); err == nil {
		return code, nil
	}
	return copyOf(file, size)
}

// copyOf serves a cache on a file system that is mounted noexec.
func copyOf(file io.Reader, size int) ([]byte, error) {
	code, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, err
	}
	if _, err := io.ReadFull(file, code); err != nil {
		return nil, err
	}
	return code, unix.Mprotect(code, unix.PROT_READ|unix.PROT_EXEC)
}
