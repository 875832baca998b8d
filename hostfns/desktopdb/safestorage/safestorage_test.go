package safestorage

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The same made-up key, wrapped in each system's way by Node's crypto module.
const (
	keyDigits  = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
	linuxV10   = "7631300b9cf0a6eee9cf1aaac601b85ca37cf9c99903ddda1456a74e2f66567254c243fea9ebd82d5568bec4d3e9f7f9fc98704902f8f71e58cb6f6bd75f9458fcb3f3ed897b7afe97b848fed1c9f55aeafaa8"
	linuxV11   = "763131289a62c8d492261732d3e120b6f75aa74acdf4dd1fe9c34cde5e4d879162f4249c7b9621672d90407fecfd051452b41c504714c82df23053d511bc5eb827b94310d60bd3f7781ea64acce3b20ac2f998"
	macV10     = "763130a5220177016a8467f0ff5e511623b52651c842b79522e4b9937c6596eb447c4fb329b0333ccbd51a47f7f3d8110b190134f5ef05f9a3ca5877a79123da01be0d37db987989ae831c92a9f4f7102ea552"
	windowsV10 = "7631300707070707070707070707075a9fb23b235ffb1c42bcb288ef1628af9f78f29cc15637e4eb866c9469da6e6d88bc481ee34573e9c419cc3495bf19ddd623dae268eeb3190eb221e0c7f3cdad309bdf8a1dbdb05874b9e26432f81793"
)

func folderWith(t *testing.T, config string) string {
	t.Helper()
	dir := t.TempDir()
	localState := `{"os_crypt":{"encrypted_key":"RFBBUEl3"}}` // "DPAPIw"
	for name, text := range map[string]string{"config.json": config, "Local State": localState} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestKeysOfEachSystem(t *testing.T) {
	wrapped := func(key string) string { return `{"encryptedKey":"` + key + `"}` }
	for _, c := range []struct{ system, password, config, problem string }{
		{"linux", "", "\ufeff{\r\n\"key\": \"" + strings.ToUpper(keyDigits) + "\"}\r\n", ""},
		{"linux", "", wrapped(linuxV10), ""},
		{"linux", "made-up", wrapped(linuxV11), ""},
		{"darwin", "made-up", wrapped(macV10), ""},
		{"windows", "", wrapped(windowsV10), ""},
		{"linux", "other", wrapped(linuxV11), "another user or computer"},
		{"linux", "", wrapped(linuxV11), "no keyring"},
		{"linux", "", wrapped(windowsV10), "another user or computer"},
		{"windows", "", wrapped(macV10), "another user or computer"},
		{"darwin", "made-up", wrapped(linuxV11), `"v11"`},
		{"linux", "", wrapped("xyz"), "damaged"},
		{"linux", "", "{}", "holds no key"},
		{"linux", "", `{"key":` + keyDigits, "not the JSON"},
	} {
		fake := system{
			name: c.system,
			password: func(context.Context, string) ([]byte, error) {
				if c.password == "" {
					return nil, errors.New("no keyring")
				}
				return []byte(c.password), nil
			},
			unprotect: func(protected []byte) ([]byte, error) { return bytes.Repeat(protected, 32), nil },
		}
		key, err := fake.databaseKey(t.Context(), folderWith(t, c.config))
		if c.problem == "" && hex.EncodeToString(key) != keyDigits || c.problem != "" && (err == nil || !strings.Contains(err.Error(), c.problem)) {
			t.Errorf("%s, %.30q: got %x, %v", c.system, c.config, key, err)
		}
	}
}
