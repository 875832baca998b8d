//go:build cgo

package confine

// libcBytes is address space that a C library reserves for its threads' stacks
// and heaps. The product is built without one; tests often have one.
const libcBytes = 1 << 30
