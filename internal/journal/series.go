package journal

import (
	"bytes"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/quern-mr/quern/internal/store"
)

// sendEvery is how much finished work a killed coordinator may forget.
const sendEvery = time.Second

// A series is a journal in a folder of objects. Write only gathers bytes, so the coordinator never waits for a server.
type series struct {
	store store.Store
	dir   string
	next  int

	stop, stopped chan struct{}

	mutex   sync.Mutex
	pending []byte
	err     error
}

// start sends the first object, removes the old journal's, and begins to send the rest as they come.
func (s *series) start() error {
	old, err := numbersIn(s.store, s.dir)
	if err != nil {
		return err
	}
	if len(old) > 0 {
		s.next = slices.Max(old) + 1
	}
	if err := s.send(); err != nil {
		return err
	}
	if err := store.Each(s.dir, old, func(n int) error { return s.store.Remove(numbered(s.dir, n)) }); err != nil {
		return err
	}
	s.stop, s.stopped = make(chan struct{}), make(chan struct{})
	go s.keepSending()
	return nil
}

func (s *series) keepSending() {
	defer close(s.stopped)
	for err, last := error(nil), false; err == nil && !last; err = s.send() {
		select {
		case <-time.After(sendEvery):
		case <-s.stop:
			last = true
		}
	}
}

func (s *series) send() error {
	s.mutex.Lock()
	batch := s.pending
	s.pending = nil
	s.mutex.Unlock()
	if len(batch) == 0 {
		return nil
	}
	err := store.Put(s.store, numbered(s.dir, s.next), batch)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.next, s.err = s.next+1, err
	return err
}

// Write takes whole frames. It fails if earlier ones could not be sent.
func (s *series) Write(frames []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.err != nil {
		return 0, s.err
	}
	s.pending = append(s.pending, frames...)
	return len(frames), nil
}

// Close sends what is left.
func (s *series) Close() error {
	if s.stop == nil {
		return nil
	}
	close(s.stop)
	<-s.stopped
	return s.err
}

// joinSeries returns the bytes of the last journal in a folder, up to any object that is missing.
func joinSeries(s store.Store, dir string) ([]byte, error) {
	numbers, err := numbersIn(s, dir)
	if err != nil {
		return nil, err
	} else if len(numbers) == 0 {
		return nil, &fs.PathError{Op: "open", Path: dir, Err: fs.ErrNotExist}
	}
	objects := make([][]byte, len(numbers))
	err = store.Each(dir, numbers, func(n int) (err error) {
		i, _ := slices.BinarySearch(numbers, n)
		objects[i], err = store.Get(s, numbered(dir, n))
		return err
	})
	var joined []byte
	var next int
	for i, object := range objects {
		if bytes.HasPrefix(object, []byte(headingStart)) {
			joined, next = nil, numbers[i]
		}
		if numbers[i] == next {
			joined, next = append(joined, object...), next+1
		}
	}
	return joined, err
}

func numbered(dir string, n int) string { return store.Join(dir, fmt.Sprintf("%08d", n)) }

func numbersIn(s store.Store, dir string) (numbers []int, err error) {
	entries, err := s.List(dir, store.Shallow)
	for _, entry := range entries {
		if n, err := strconv.Atoi(entry.Name()); err == nil {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	return numbers, err
}
