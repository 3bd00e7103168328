// Package store is the engine's one way to the files that it reads and writes, so that they may
// be objects in S3, and a test can fail each operation in turn. It knows nothing of their formats.
package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// A Store holds files.
type Store interface {
	Open(path string) (File, error)
	// Create makes or empties a file, and makes the folders above it. An object appears only once it is closed.
	Create(path string) (io.WriteCloser, error)
	// Rename moves a file, and makes the folders above its new place. A crash may leave an object in both places.
	Rename(from, to string) error
	// Remove deletes a file or a tree. What is already gone is no error.
	Remove(path string) error
	// Sync makes a file, or a folder's entries, survive a power cut.
	Sync(path string) error
	// Lstat describes a file or a folder, and does not follow a link.
	Lstat(path string) (fs.FileInfo, error)
	// List returns a folder's entries, sorted by name.
	List(dir string, reach Reach) ([]fs.DirEntry, error)
	// Sweep frees what dead writers have left, at a path or below it, that List does not show.
	Sweep(path string) error
	// Lock takes the lock at path, or fails with ErrLocked. Should it be taken away, lost is called.
	Lock(ctx context.Context, path string, lost func(error)) (Lock, error)
}

// A Reach says how much of a tree the caller of List is going to visit.
type Reach uint8

// The reaches.
const (
	Shallow Reach = iota
	Deep          // folders of objects come with their entries, which spares a request for each
)

// A File is open for reading.
type File interface {
	io.ReaderAt
	io.Closer
	Stat() (fs.FileInfo, error)
}

// Local is the machine's file system.
type Local struct{}

// Open implements Store.
func (Local) Open(path string) (File, error) { return open(path, os.O_RDONLY) }

// open spares the five system calls with which os.OpenFile finds that a file cannot be polled:
// they are half of those that a small file takes.
func open(path string, mode int) (*os.File, error) {
	for {
		fd, err := syscall.Open(path, mode|syscall.O_CLOEXEC, 0o666)
		if err == nil {
			return os.NewFile(uintptr(fd), path), nil
		} else if !errors.Is(err, syscall.EINTR) {
			return nil, &fs.PathError{Op: "open", Path: path, Err: err}
		}
	}
}

// Create implements Store.
func (Local) Create(path string) (file io.WriteCloser, err error) {
	err = withFolder(path, func() error {
		file, err = open(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
		return err
	})
	return file, err
}

// Rename implements Store.
func (Local) Rename(from, to string) error {
	return withFolder(to, func() error { return os.Rename(from, to) })
}

// withFolder tries first, since the folder is nearly always there.
func withFolder(path string, try func() error) error {
	if err := try(); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return try()
}

// Remove implements Store.
func (Local) Remove(path string) error { return os.RemoveAll(path) }

// Sync implements Store.
func (Local) Sync(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// Lstat implements Store.
func (Local) Lstat(path string) (fs.FileInfo, error) { return os.Lstat(path) }

// List implements Store.
func (Local) List(dir string, _ Reach) ([]fs.DirEntry, error) { return os.ReadDir(dir) }

// Sweep implements Store.
func (Local) Sweep(string) error { return nil }
