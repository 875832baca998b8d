//go:build !linux

package codemap

import "github.com/tetratelabs/wazero"

// Extract leaves the code where it is: other systems may refuse to run an unsigned file.
func Extract(_, _ string) error { return nil }

// Attach has nothing to do.
func Attach(wazero.CompilationCache, string) error { return nil }
