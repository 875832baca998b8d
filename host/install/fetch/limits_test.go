package fetch

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"testing"
	"time"

	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content/memory"

	"github.com/skillhost/skillhost/internal/limittest"
)

func TestTheLimitsOfADownload(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.FormValue("size"))
		if hops, _ := strconv.Atoi(r.FormValue("hops")); hops > 0 {
			http.Redirect(w, r, fmt.Sprint("/?hops=", hops-1), http.StatusFound)
		}
		_, _ = w.Write(make([]byte, size))
	}))
	defer server.Close()
	with := func(name string) func(int) error {
		return func(n int) error {
			_, err := download(t.Context(), fmt.Sprintf("%s/?%s=%d", server.URL, name, n))
			return err
		}
	}
	limittest.Check(t, "A download: 10 redirects", "more than 10 times", 10, with("hops"))
	limittest.Check(t, "A module, a download or a layer: 64 MiB", "over the limit", 64<<20, with("size"))
}

func TestTheLimitsOfAnImage(t *testing.T) {
	blobs := memory.New()
	layer, err := oras.PushBytes(t.Context(), blobs, "application/wasm", []byte("\x00asm"))
	if err != nil {
		t.Fatal(err)
	}
	limittest.Check(t, "Layers in an image; one layer unpacked: 32", "32 layers", 32, func(n int) error {
		_, err := moduleIn(t.Context(), blobs, slices.Repeat([]oci.Descriptor{layer}, n))
		return err
	})
	// The archive has no end mark, so one more byte puts the module's header right at the limit.
	const block = 512
	limittest.Check(t, "Layers in an image; one layer unpacked: 256 MiB", "256 MiB", 256<<20, func(n int) error {
		var first, last bytes.Buffer
		padding := (n+block-1)/block*block - 2*block
		err := errors.Join(
			tar.NewWriter(&first).WriteHeader(&tar.Header{Name: "padding", Size: int64(padding)}),
			tar.NewWriter(&last).WriteHeader(&tar.Header{Name: "skill.wasm"}))
		archive := make([]byte, padding+2*block)
		copy(archive, first.Bytes())
		copy(archive[block+padding:], last.Bytes())
		if err == nil {
			_, err = unpack(oci.MediaTypeImageLayer, archive)
		}
		return err
	})
}

func TestADownloadIsBoundedInTime(t *testing.T) {
	defer func(usual http.RoundTripper) { http.DefaultTransport = usual }(http.DefaultTransport)
	limittest.Waits(t, "A download: 10 minutes", "it took over 10 minutes", 10*time.Minute, func(t *testing.T, span time.Duration) error {
		http.DefaultTransport = limittest.Slow(t, span, "\x00asm")
		_, err := Module(t.Context(), "https://127.0.0.1:0/skill.wasm")
		return err
	})
}
