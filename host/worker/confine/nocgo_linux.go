//go:build !cgo

package confine

const libcBytes = 0
