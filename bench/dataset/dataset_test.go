package dataset

import (
	"context"
	"os"
	"testing"
)

func TestInterruptedSetIsNotKept(t *testing.T) {
	cache := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	set := &Set{Name: "few", files: 20, fileSize: recordSize, shape: randomRecords}
	if dir, err := set.Ensure(ctx, cache); err == nil {
		t.Fatalf("got %s, want an error", dir)
	}
	if left, err := os.ReadDir(cache); err != nil || len(left) > 0 {
		t.Errorf("the cache holds %v (error %v), want nothing", left, err)
	}
}
