//go:build !linux || !(amd64 || arm64)

package watch

import (
	"errors"
	"os"
)

var errUnsupported = errors.New("only Linux on x86-64 and ARM64 can watch a process")

// Install fails here.
func Install() (listener int, err error) { return -1, errUnsupported }

// FileInMemory fails here.
func FileInMemory([]byte) (path string, err error) { return "", errUnsupported }

// A Listener cannot be had here.
type Listener struct{}

// NewListener fails here.
func NewListener(*os.File) (*Listener, error) { return nil, errUnsupported }

// Serve fails here.
func (*Listener) Serve(Observer) error { return errUnsupported }

// Stop does nothing here.
func (*Listener) Stop() error { return nil }
