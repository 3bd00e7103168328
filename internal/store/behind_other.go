//go:build !linux

package store

func dropBehind(uintptr, int64, int64) {}
