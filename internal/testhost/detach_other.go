//go:build !linux

package testhost

import "os/exec"

func detach(*exec.Cmd) {}
