package fetch

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"

	"github.com/skillhost/skillhost/host/worker"
	"github.com/skillhost/skillhost/policy/kinds"
)

const (
	maxLayers = 32
	// maxUnpacked bounds the work of searching one layer.
	maxUnpacked = 4 * worker.MaxPayload
)

// listing is the part of an index or a manifest that leads to the module.
type listing struct {
	Manifests []oci.Descriptor `json:"manifests"`
	Layers    []oci.Descriptor `json:"layers"`
}

// pull takes a Wasm artifact, or an image with a Wasm file inside, as hyper-mcp publishes them.
func pull(ctx context.Context, reference string) ([]byte, error) {
	repository, err := remote.NewRepository(reference)
	if err != nil {
		return nil, err
	}
	logins, err := credentials.NewStoreFromDocker(credentials.StoreOptions{})
	if err != nil {
		return nil, fmt.Errorf("the registry logins in Docker's config: %w", err)
	}
	repository.Client = &auth.Client{Client: newClient(), Cache: auth.NewCache(), Credential: credentials.Credential(logins)}
	tag := repository.Reference.ReferenceOrDefault()
	top, err := repository.Resolve(ctx, tag)
	if errors.Is(err, http.ErrSchemeMismatch) && onLoopback(repository.Reference.Registry) {
		repository.PlainHTTP = true
		top, err = repository.Resolve(ctx, tag)
	}
	if err != nil {
		return nil, err
	}
	image, err := list(ctx, repository, top)
	// Wasm is the same for every platform. An "unknown" one is a build's attestation.
	if i := slices.IndexFunc(image.Manifests, func(d oci.Descriptor) bool { return d.Platform == nil || d.Platform.OS != "unknown" }); i >= 0 {
		image, err = list(ctx, repository, image.Manifests[i])
	}
	if err != nil {
		return nil, err
	}
	return moduleIn(ctx, repository, image.Layers)
}

func onLoopback(registry string) bool {
	return kinds.IsLoopback((&url.URL{Host: registry}).Hostname())
}

func list(ctx context.Context, from content.Fetcher, at oci.Descriptor) (found listing, err error) {
	data, err := blob(ctx, from, at)
	if err == nil {
		err = json.Unmarshal(data, &found)
	}
	return found, err
}

// blob checks what it reads against the descriptor's size and digest.
func blob(ctx context.Context, from content.Fetcher, at oci.Descriptor) ([]byte, error) {
	if at.Size > worker.MaxPayload {
		return nil, errTooLarge
	}
	stream, err := from.Fetch(ctx, at)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	verified := content.NewVerifyReader(stream, at)
	data, err := readAll(verified)
	if err != nil {
		return nil, err
	}
	return data, verified.Verify()
}

// moduleIn searches from the top layer down, since later layers replace earlier ones.
func moduleIn(ctx context.Context, from content.Fetcher, layers []oci.Descriptor) ([]byte, error) {
	if len(layers) > maxLayers {
		return nil, fmt.Errorf("it has more than %d layers", maxLayers)
	}
	for _, layer := range slices.Backward(layers) {
		data, err := blob(ctx, from, layer)
		if err != nil || bytes.HasPrefix(data, []byte("\x00asm")) {
			return data, err
		}
		if strings.Contains(layer.MediaType, "tar") {
			if data, err = unpack(layer.MediaType, data); err != nil || data != nil {
				return data, err
			}
		}
	}
	return nil, errors.New("it holds no Wasm module")
}

// unpack returns the one Wasm file in a layer, or nil. Nothing is written to disk.
func unpack(mediaType string, layer []byte) (module []byte, err error) {
	var stream io.Reader = bytes.NewReader(layer)
	if strings.HasSuffix(mediaType, "gzip") {
		if stream, err = gzip.NewReader(stream); err != nil {
			return nil, err
		}
	}
	// A reader that only ended there would pass for the end of the archive.
	for archive := tar.NewReader(http.MaxBytesReader(nil, io.NopCloser(stream), maxUnpacked)); ; {
		file, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return module, nil
		case err != nil:
			return nil, fmt.Errorf("a layer of type %s is no archive of at most %d MiB: %w", mediaType, maxUnpacked>>20, err)
		case file.Typeflag != tar.TypeReg || path.Ext(file.Name) != ".wasm" || strings.HasPrefix(path.Base(file.Name), "."):
			continue
		case module != nil:
			return nil, errors.New("it holds several Wasm files; take out the one that you want, and add that")
		}
		if module, err = readAll(archive); err != nil {
			return nil, err
		}
	}
}
