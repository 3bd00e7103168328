package simd

import "unsafe"

// String returns the bytes of b as a string, without a copy.
// The caller must not change them while the string is in use.
func String(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Bytes returns the bytes of s, without a copy. They must not be changed.
func Bytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// View returns memory, which must be aligned, as a slice of T, which must hold no pointers.
func View[T any](memory []byte) []T {
	n := len(memory) / SizeOf[T]()
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[0])), n)
}

// SizeOf returns the bytes that one T takes in a View.
func SizeOf[T any]() int {
	var zero T
	return int(unsafe.Sizeof(zero))
}
