package install_test

// These tests need Linux: elsewhere Go ignores SSL_CERT_FILE.

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/opencontainers/go-digest"
	oci "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/skillhost/skillhost/host/worker"
	"github.com/skillhost/skillhost/internal/testhost"
)

func trust(h *testhost.Host, server *httptest.Server) {
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	h.Env = append(h.Env, "SSL_CERT_FILE="+h.WriteFile("ca.pem", string(certificate)))
}

func TestAddFromHTTPS(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/w.wasm", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, weather("1")) })
	mux.HandleFunc("/huge.wasm", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, worker.MaxPayload+1)) })
	mux.Handle("/latest", http.RedirectHandler("/w.wasm", http.StatusFound))
	mux.Handle("/plain", http.RedirectHandler(unusedServer(t), http.StatusFound))
	server := httptest.NewTLSServer(mux)
	defer server.Close()

	h := testhost.New(t, "")
	h.Run("add", server.URL+"/w.wasm", "--yes").Expect(1, "certificate")
	trust(h, server)
	h.Run("add", server.URL+"/absent", "--yes").Expect(1, "404")
	h.Run("add", server.URL+"/plain", "--yes").Expect(1, "without HTTPS")
	h.Run("add", server.URL+"/huge.wasm", "--yes").Expect(1, "over the limit")
	h.Run("add", server.URL+"/latest", "--yes").Expect(0, "Added weather")
	h.Run("update", "weather").Expect(0, "up to date")
	server.Close()
	h.Run("update", "weather").Expect(5, "cannot be fetched")
	h.Run("run", "weather", "now").Expect(0)
}

// registry serves one repository by the OCI distribution protocol, behind an anonymous token.
type registry struct{ entries sync.Map }

type entry struct {
	oci.Descriptor
	data []byte
}

func (r *registry) put(mediaType string, data []byte, tags ...string) oci.Descriptor {
	e := entry{oci.Descriptor{MediaType: mediaType, Digest: digest.FromBytes(data), Size: int64(len(data))}, data}
	for _, name := range append(tags, e.Digest.String()) {
		r.entries.Store(name, e)
	}
	return e.Descriptor
}

func (r *registry) image(tag string, layers ...oci.Descriptor) oci.Descriptor {
	return r.put(oci.MediaTypeImageManifest, must(json.Marshal(oci.Manifest{Layers: layers})), tag)
}

func (r *registry) archive(namesAndData ...string) oci.Descriptor {
	var layer bytes.Buffer
	zipped := gzip.NewWriter(&layer)
	files := tar.NewWriter(zipped)
	for i := 0; i < len(namesAndData); i += 2 {
		_ = files.WriteHeader(&tar.Header{Name: namesAndData[i], Size: int64(len(namesAndData[i+1]))})
		must(io.WriteString(files, namesAndData[i+1]))
	}
	_, _ = files.Close(), zipped.Close()
	return r.put(oci.MediaTypeImageLayerGzip, layer.Bytes())
}

func (r *registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	found, ok := r.entries.Load(path.Base(request.URL.Path))
	switch {
	case request.URL.Path == "/token":
		_, _ = io.WriteString(w, `{"token":"anonymous"}`)
	case request.TLS != nil && request.Header.Get("Authorization") != "Bearer anonymous":
		w.Header().Set("Www-Authenticate", `Bearer realm="https://`+request.Host+`/token",service="test"`)
		w.WriteHeader(http.StatusUnauthorized)
	case !ok:
		http.NotFound(w, request)
	default:
		e := found.(entry)
		w.Header().Set("Content-Type", e.MediaType)
		w.Header().Set("Content-Length", strconv.Itoa(len(e.data)))
		w.Header().Set("Docker-Content-Digest", e.Digest.String())
		_, _ = w.Write(e.data)
	}
}

func TestAddFromARegistry(t *testing.T) {
	r := new(registry)
	secure, plain := httptest.NewTLSServer(r), httptest.NewServer(r)
	defer secure.Close()
	defer plain.Close()
	h := testhost.New(t, "")
	trust(h, secure)
	repository := strings.TrimPrefix(secure.URL, "https://") + "/skills/weather"

	first := r.image("latest", r.put("application/wasm", []byte(weather("1"))))
	h.Run("add", repository, "--yes").Expect(0, "weather 1", "oci://"+repository)
	h.Run("run", "weather", "now").Expect(0)

	attestation := r.image("attestation")
	attestation.Platform = &oci.Platform{OS: "unknown"}
	second := r.image("2", r.archive("plugin.wasm", weather("old")), r.archive("README", "hi", "plugin.wasm", weather("2")), r.archive("LICENSE", "x"))
	r.put(oci.MediaTypeImageIndex, must(json.Marshal(oci.Index{Manifests: []oci.Descriptor{attestation, second}})), "latest")
	h.Run("update", "weather", "--yes").Expect(0, "weather 2")
	h.Run("add", "oci://"+repository+"@"+first.Digest.String(), "--yes", "--name=pinned").Expect(0, "pinned 1")
	h.Run("add", strings.Replace(plain.URL, "http", "oci", 1)+"/skills/weather:2", "--yes", "--name=local").Expect(0, "local 2")

	swapped := r.put("application/wasm", []byte(weather("3")))
	r.entries.Store(swapped.Digest.String(), entry{swapped, []byte(weather("4"))})
	r.image("swapped", swapped)
	r.image("two", r.archive("a.wasm", idle, "b.wasm", idle))
	for tag, want := range map[string]string{"swapped": "mismatched digest", "two": "several Wasm files", "attestation": "no Wasm module", "absent": "not found"} {
		h.Run("add", repository+":"+tag, "--yes", "--name=bad").Expect(1, want)
	}
}
