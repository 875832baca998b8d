// Package runtime_test times the worker pool alone, with a stock Go guest.
package runtime_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/host/worker"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == worker.Arg {
		worker.Main()
	}
	m.Run()
}

func BenchmarkRuntime(b *testing.B) {
	guest, warmCache := buildGuest(b), worker.Options{CacheDir: b.TempDir()}
	pool := worker.NewPool(warmCache)
	defer pool.Close()
	request(b, pool, guest, nil)

	once := func(b *testing.B, options worker.Options) {
		pool := worker.NewPool(options)
		defer pool.Close()
		request(b, pool, guest, nil)
	}
	b.Run("first compile", func(b *testing.B) {
		for b.Loop() {
			once(b, worker.Options{CacheDir: b.TempDir()})
		}
	})
	b.Run("new worker", func(b *testing.B) {
		for b.Loop() {
			once(b, warmCache)
		}
	})
	for _, size := range []int{150, 145_000} {
		b.Run(fmt.Sprintf("warm call of %d bytes", size), func(b *testing.B) {
			payload := []byte(strings.Repeat("x", size))
			for b.Loop() {
				request(b, pool, guest, payload)
			}
		})
	}
}

// request sends the payload in, to the host, back, and out again.
func request(b *testing.B, pool *worker.Pool, guest worker.Module, payload []byte) {
	output, err := pool.Call(b.Context(), guest, worker.Call{
		Export:  "skillhost_call",
		Input:   append([]byte("request "), payload...),
		Request: func(_ context.Context, request []byte) []byte { return request },
	})
	if err != nil || len(output) != len(payload) {
		b.Fatalf("got %d bytes, %v", len(output), err)
	}
}

func buildGuest(b *testing.B) worker.Module {
	path := filepath.Join(b.TempDir(), "probe.wasm")
	build := exec.Command("go", "build", "-buildmode=c-shared", "-o", path, "../../sdk/internal/guest/testdata/probe")
	build.Env, build.Stderr = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm"), os.Stderr
	if err := build.Run(); err != nil {
		b.Fatal(err)
	}
	wasm, err := os.ReadFile(path)
	if err != nil {
		b.Fatal(err)
	}
	return worker.Module{
		Name:   "probe",
		Digest: fmt.Sprintf("%x", sha256.Sum256(wasm)),
		Load:   func() ([]byte, error) { return wasm, nil },
	}
}
