// Package codemap has workers map a module's native code from its cache entry.
// By itself, wazero copies the code into each process, which for a Go guest is
// most of the worker's memory and a good part of its start. wazero has no way
// to ask for this, so the package knows the cache format and some private
// fields of one version. The caller checks that version.
package codemap
