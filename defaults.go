// Package skillhost holds the files at the top of the project that the host
// carries inside it. The program is in host, and the kit for skills in sdk.
package skillhost

import "embed"

// Defaults is the built-in skills.toml.
//
//go:embed skills.toml
var Defaults string

// Version is the host's version. A release build sets it through SKILLHOST_VERSION.
var Version = "0.1.0-dev"

// Kit holds the sources of package sdk and those below it, for "host new".
//
//go:embed sdk/*.go sdk/*/*.go sdk/*/*/*.go
var Kit embed.FS
