package safestorage

import (
	"bufio"
	"encoding/hex"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/godbus/dbus/v5"
)

// privateBus starts a bus with no services of the machine's own on it, and points the session at it.
func privateBus(t *testing.T) *dbus.Conn {
	t.Helper()
	dir := t.TempDir()
	config := `<busconfig><type>session</type><listen>unix:dir=` + dir + `</listen><policy context="default">
		<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>`
	daemon := exec.CommandContext(t.Context(), "dbus-daemon", "--print-address", "--config-file", filepath.Join(dir, "bus.conf"))
	output, err := daemon.StdoutPipe()
	if err := errors.Join(err, os.WriteFile(filepath.Join(dir, "bus.conf"), []byte(config), 0o600), daemon.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = daemon.Wait() })
	address, _ := bufio.NewReader(output).ReadString('\n')
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", strings.TrimSpace(address))
	bus, err := dbus.Connect(strings.TrimSpace(address), dbus.WithContext(t.Context()))
	if err != nil {
		t.Fatal(err)
	}
	return bus
}

func TestLinuxKeyringsOverARealBus(t *testing.T) {
	bus := privateBus(t)
	var locked atomic.Bool
	serve := func(name string, path dbus.ObjectPath, iface string, methods map[string]any) {
		_, err := bus.RequestName(name, 0)
		if err := errors.Join(err, bus.ExportMethodTable(methods, path, iface)); err != nil {
			t.Fatal(err)
		}
	}
	serve(secretsName, "/org/freedesktop/secrets", "org.freedesktop.Secret.Service", map[string]any{
		"SearchItems": func(attributes map[string]string) (open, shut []dbus.ObjectPath, _ *dbus.Error) {
			items := []dbus.ObjectPath{dbus.ObjectPath("/" + attributes["application"])}
			if locked.Load() {
				return nil, items, nil
			}
			return items, nil, nil
		},
		"OpenSession": func(_ string, in dbus.Variant) (dbus.Variant, dbus.ObjectPath, *dbus.Error) {
			return in, "/session", nil
		},
	})
	serve(secretsName, "/Signal", "org.freedesktop.Secret.Item", map[string]any{
		"GetSecret": func(session dbus.ObjectPath) (secret, *dbus.Error) {
			return secret{Session: session, Value: []byte("made-up")}, nil
		},
	})
	serve("org.kde.kwalletd6", "/modules/kwalletd6", "org.kde.KWallet", map[string]any{
		"networkWallet": func() (string, *dbus.Error) { return "kdewallet", nil },
		"open":          func(string, int64, string) (int32, *dbus.Error) { return 7, nil },
		"readPassword": func(_ int32, folder, entry, _ string) (string, *dbus.Error) {
			return map[string]string{"Chromium Keys/Chromium Safe Storage": "made-up"}[folder+"/"+entry], nil
		},
	})
	keyFrom := func(backend string) (string, error) {
		key, err := DatabaseKey(t.Context(), folderWith(t, `{"encryptedKey":"`+linuxV11+`","safeStorageBackend":"`+backend+`"}`))
		return hex.EncodeToString(key), err
	}
	for _, backend := range []string{"gnome_libsecret", "kwallet6"} {
		if key, err := keyFrom(backend); key != keyDigits {
			t.Errorf("%s: got %s, %v", backend, key, err)
		}
	}
	locked.Store(true)
	if _, err := keyFrom("gnome_libsecret"); err == nil || !strings.Contains(err.Error(), "locked") {
		t.Errorf("got %v", err)
	}
}
