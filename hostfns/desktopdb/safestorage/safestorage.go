// Package safestorage recovers the key of Signal Desktop's database, which
// Electron's safeStorage wraps with a secret that the operating system keeps.
package safestorage

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/pbkdf2"
	"crypto/sha1"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

const (
	keySize = 32
	// basicPassword is what Electron uses on Linux when there is no keyring.
	basicPassword = "peanuts"
	linuxRounds   = 1
	macRounds     = 1003
)

var errNoFit = errors.New("the system's secret does not unlock Signal Desktop's key, so its folder may be from another user or computer")

// system is the part that differs between operating systems.
type system struct {
	name string
	// password asks the keyring that config.json names, or the Keychain.
	password func(ctx context.Context, backend string) ([]byte, error)
	// unprotect is Windows's DPAPI.
	unprotect func(protected []byte) ([]byte, error)
}

// DatabaseKey returns the raw key for the Signal folder dir. The system may ask the owner first.
func DatabaseKey(ctx context.Context, dir string) ([]byte, error) {
	host := thisSystem()
	host.name = runtime.GOOS
	return host.databaseKey(ctx, dir)
}

func (s system) databaseKey(ctx context.Context, dir string) ([]byte, error) {
	var config struct {
		Key          string `json:"key"`
		EncryptedKey string `json:"encryptedKey"`
		Backend      string `json:"safeStorageBackend"`
	}
	if err := readJSON(filepath.Join(dir, "config.json"), &config); err != nil {
		return nil, err
	}
	if config.EncryptedKey == "" {
		return decodeKey([]byte(config.Key), errors.New("config.json holds no key; start Signal Desktop and link it first"))
	}
	wrapped, err := hex.DecodeString(config.EncryptedKey)
	if err != nil || len(wrapped) < len("v10") {
		return nil, errors.New("encryptedKey in config.json is damaged")
	}
	digits, err := s.unwrap(ctx, dir, config.Backend, string(wrapped[:3]), wrapped[3:])
	if err != nil {
		return nil, err
	}
	return decodeKey(digits, errNoFit)
}

func decodeKey(digits []byte, invalid error) ([]byte, error) {
	key, err := hex.DecodeString(string(digits))
	if err != nil || len(key) != keySize {
		return nil, invalid
	}
	return key, nil
}

func readJSON(path string, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	// The parser's own message could quote a part of the key.
	if json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), into) != nil {
		return fmt.Errorf("%s is not the JSON that Signal Desktop writes", path)
	}
	return nil
}

func (s system) unwrap(ctx context.Context, dir, backend, version string, sealed []byte) ([]byte, error) {
	onLinux := s.name != "darwin" && s.name != "windows"
	switch {
	case version == "v10" && s.name == "windows":
		return s.unwrapWindows(dir, sealed)
	case version == "v10" && onLinux:
		return decryptCBC([]byte(basicPassword), linuxRounds, sealed)
	case version == "v10", version == "v11" && onLinux:
		password, err := s.password(ctx, backend)
		if err != nil {
			return nil, err
		}
		if onLinux {
			return decryptCBC(password, linuxRounds, sealed)
		}
		return decryptCBC(password, macRounds, sealed)
	default:
		return nil, fmt.Errorf("encryptedKey in config.json has the form %q, which is not one that %s uses", version, s.name)
	}
}

func decryptCBC(password []byte, rounds int, sealed []byte) ([]byte, error) {
	key, err := pbkdf2.Key(sha1.New, string(password), []byte("saltysalt"), rounds, aes.BlockSize)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	// The key's 64 digits fill whole blocks, so the padding is one more.
	if len(sealed) != 2*keySize+aes.BlockSize {
		return nil, errNoFit
	}
	plain := make([]byte, len(sealed))
	cipher.NewCBCDecrypter(block, []byte(strings.Repeat(" ", aes.BlockSize))).CryptBlocks(plain, sealed)
	return plain[:2*keySize], nil
}

func (s system) unwrapWindows(dir string, sealed []byte) ([]byte, error) {
	var state struct {
		OSCrypt struct {
			EncryptedKey string `json:"encrypted_key"`
		} `json:"os_crypt"`
	}
	if err := readJSON(filepath.Join(dir, "Local State"), &state); err != nil {
		return nil, err
	}
	decoded, err := base64.StdEncoding.DecodeString(state.OSCrypt.EncryptedKey)
	protected, marked := bytes.CutPrefix(decoded, []byte("DPAPI"))
	if err != nil || !marked || len(protected) == 0 {
		return nil, errors.New(`the file "Local State" holds no key`)
	}
	key, err := s.unprotect(protected)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoFit, err)
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, errNoFit
	}
	gcm, err := cipher.NewGCMWithRandomNonce(block) // which expects the nonce first
	if err != nil {
		return nil, err
	}
	digits, err := gcm.Open(nil, nil, sealed, nil)
	if err != nil {
		return nil, errNoFit
	}
	return digits, nil
}
