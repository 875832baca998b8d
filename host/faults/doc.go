// Package faults holds the tests that crash, starve and tire the built binary,
// and the one that opens a home written by an earlier version. docs/testing.md
// says how to run the long versions.
package faults
