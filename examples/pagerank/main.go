// Pagerank ranks pages by the links between them. Each line of input is a link, FROM TO, or a
// comment that starts with #. The ranks add up to 1. It is a job with a loop.
//
//	pagerank --rounds 20 -o out links.txt
package main

import (
	"flag"
	"fmt"
	"hash/crc32"
	"iter"
	"slices"
	"strings"

	"github.com/quern-mr/quern"
)

// damping is the share of its rank that a page passes along its links.
const damping = 0.85

type page struct {
	rank  float64
	links []string
}

type graph = quern.Data[string, page]

func main() {
	rounds := flag.Uint("rounds", 20, "follow the links `N` times")
	quern.Main(func(j *quern.Job) {
		pages := topUp(quern.Reduce(quern.Map(j.Lines(), parse), merge))
		for range *rounds {
			pages = topUp(quern.Reduce(quern.MapPairs(pages, follow), merge))
		}
		quern.MapPairs(pages, rank).Sort().Write()
	})
}

func parse(_ *quern.Task, line string, emit func(string, page)) error {
	switch names := strings.Fields(line); {
	case len(names) == 0 || strings.HasPrefix(names[0], "#"):
	case len(names) == 2:
		emit(names[0], page{links: names[1:]})
		emit(names[1], page{})
	default:
		return fmt.Errorf("a link is two names, not %d", len(names))
	}
	return nil
}

func follow(_ *quern.Task, name string, p page, emit func(string, page)) error {
	emit(name, page{links: p.links})
	for _, target := range p.links {
		emit(target, page{rank: damping * p.rank / float64(len(p.links))})
	}
	return nil
}

// merge is no combiner, since a sum of floats depends on how it is grouped.
func merge(_ *quern.Task, name string, pieces iter.Seq[page], emit func(string, page)) error {
	var p page
	for piece := range pieces {
		p.rank, p.links = p.rank+piece.rank, append(p.links, piece.links...)
	}
	slices.Sort(p.links)
	emit(name, page{p.rank, slices.Compact(p.links)})
	return nil
}

func rank(_ *quern.Task, name string, p page, emit func(string, float32)) error {
	emit(name, float32(p.rank))
	return nil
}

// A total holds rank as a whole number of units, so that adding totals is associative.
type total struct{ pages, units int64 }

const unit = 1.0 / (1 << 60)

type namedPage struct {
	name string
	page
}

// topUp shares evenly all the rank that no link has carried: what damping holds back, and that of
// pages without links. Every page needs the same total, and a join on one key would be one task;
// so the pages are dealt into groups, and each group is sent a copy.
func topUp(pages graph) graph {
	const groups = 1024
	totals := quern.MapPairs(pages, func(_ *quern.Task, _ string, p page, emit func(quern.None, total)) error {
		emit(quern.None{}, total{1, int64(p.rank / unit)})
		return nil
	}).Combine(func(a, b total) total { return total{a.pages + b.pages, a.units + b.units} })
	shares := quern.MapPairs(totals, func(_ *quern.Task, _ quern.None, all total, emit func(uint32, float64)) error {
		for group := range uint32(groups) {
			emit(group, (1-float64(all.units)*unit)/float64(all.pages))
		}
		return nil
	})
	dealt := quern.MapPairs(pages, func(_ *quern.Task, name string, p page, emit func(uint32, namedPage)) error {
		emit(crc32.ChecksumIEEE([]byte(name))%groups, namedPage{name, p})
		return nil
	})
	return quern.MapPairs(quern.Join(dealt, shares), func(_ *quern.Task, _ uint32, m quern.Match[namedPage, float64], emit func(string, page)) error {
		emit(m.Left.name, page{m.Left.rank + m.Right, m.Left.links})
		return nil
	})
}
