// Floor runs each benchmark workload as a single-purpose program: one process,
// all in memory, ASCII only, no user functions, no fault tolerance. It is the
// practical limit that a general engine is measured against.
//
//	floor [-j THREADS] wc|agg|sort OUTDIR FILE...
package main

import (
	"bufio"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"sync"
	"syscall"
)

var threads int

func main() {
	flag.IntVar(&threads, "j", runtime.GOMAXPROCS(0), "threads")
	flag.Parse()
	if flag.NArg() < 3 || threads < 1 {
		log.Fatal("usage: floor [-j THREADS] wc|agg|sort OUTDIR FILE...")
	}
	debug.SetGCPercent(-1)
	out := flag.Arg(1)
	must(os.MkdirAll(out, 0o755))
	var files [][]byte
	for _, name := range flag.Args()[2:] {
		files = append(files, mapFile(name))
	}
	switch work := flag.Arg(0); work {
	case "wc":
		aggregate(files, out, countWords)
	case "agg":
		aggregate(files, out, sumAmounts)
	case "sort":
		sortLines(files, out)
	default:
		log.Fatalf("unknown workload %q", work)
	}
}

func mapFile(name string) []byte {
	f, err := os.Open(name)
	must(err)
	info, err := f.Stat()
	must(err)
	data, err := syscall.Mmap(int(f.Fd()), 0, int(info.Size()), syscall.PROT_READ, syscall.MAP_SHARED)
	must(err)
	must(f.Close())
	return data
}

func parallel(f func(thread int)) {
	var wg sync.WaitGroup
	for t := range threads {
		wg.Go(func() { f(t) })
	}
	wg.Wait()
}

func writePart(dir string, n int, fill func(*bufio.Writer)) {
	f, err := os.Create(filepath.Join(dir, fmt.Sprintf("part-%05d", n)))
	must(err)
	w := bufio.NewWriterSize(f, 1<<20)
	fill(w)
	must(w.Flush())
	must(f.Close())
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
