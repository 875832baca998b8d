//go:build !darwin && !windows

package safestorage

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/godbus/dbus/v5"
)

func thisSystem() system { return system{password: keyringPassword} }

func keyringPassword(ctx context.Context, backend string) ([]byte, error) {
	bus, err := sessionBus(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the keyring that holds Signal Desktop's key (%w); run this in your desktop session", err)
	}
	defer bus.Close()
	var password []byte
	if version, isKWallet := strings.CutPrefix(backend, "kwallet"); isKWallet {
		password, err = fromKWallet(bus, version)
	} else {
		password, err = fromSecretService(bus)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot get Signal Desktop's key from the keyring: %w", err)
	}
	return password, nil
}

// sessionBus never launches a bus: a new one would have no keyring on it.
func sessionBus(ctx context.Context) (*dbus.Conn, error) {
	bus, err := dbus.SessionBusPrivateNoAutoStartup(dbus.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	if err = bus.Auth(nil); err == nil {
		err = bus.Hello()
	}
	if err != nil {
		return nil, errors.Join(err, bus.Close())
	}
	return bus, nil
}

const secretsName = "org.freedesktop.secrets"

// secret is the Secret Service's structure of that name.
type secret struct {
	Session     dbus.ObjectPath
	Parameters  []byte
	Value       []byte
	ContentType string
}

func fromSecretService(bus *dbus.Conn) ([]byte, error) {
	service := bus.Object(secretsName, "/org/freedesktop/secrets")
	var unlocked, locked []dbus.ObjectPath
	err := service.Call("org.freedesktop.Secret.Service.SearchItems", 0, map[string]string{"application": "Signal"}).Store(&unlocked, &locked)
	switch {
	case err != nil:
		return nil, err
	case len(unlocked) == 0 && len(locked) > 0:
		return nil, errors.New("it is locked; unlock it, or start Signal Desktop, and try again")
	case len(unlocked) == 0:
		return nil, errors.New("it has no entry for Signal")
	}
	var output dbus.Variant
	var session dbus.ObjectPath
	if err := service.Call("org.freedesktop.Secret.Service.OpenSession", 0, "plain", dbus.MakeVariant("")).Store(&output, &session); err != nil {
		return nil, err
	}
	var found secret
	err = bus.Object(secretsName, unlocked[0]).Call("org.freedesktop.Secret.Item.GetSecret", 0, session).Store(&found)
	return found.Value, err
}

func fromKWallet(bus *dbus.Conn, version string) ([]byte, error) {
	const application, noWindow = "skillhost", int64(0)
	daemon := bus.Object("org.kde.kwalletd"+version, dbus.ObjectPath("/modules/kwalletd"+version))
	var wallet, password string
	var handle int32
	if err := daemon.Call("org.kde.KWallet.networkWallet", 0).Store(&wallet); err != nil {
		return nil, err
	}
	if err := daemon.Call("org.kde.KWallet.open", 0, wallet, noWindow, application).Store(&handle); err != nil {
		return nil, err
	}
	if handle < 0 {
		return nil, errors.New("the wallet did not open; allow it when KWallet asks")
	}
	defer daemon.Call("org.kde.KWallet.close", 0, handle, false, application)
	err := daemon.Call("org.kde.KWallet.readPassword", 0, handle, "Chromium Keys", "Chromium Safe Storage", application).Store(&password)
	if err == nil && password == "" {
		err = errors.New(`the wallet has no entry "Chromium Safe Storage"`)
	}
	return []byte(password), err
}
