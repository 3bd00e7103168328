// Bench times Quern and its peers on the same data, checks that their results agree,
// and prints a Markdown table.
//
//	go run ./bench [flags] [CASE...]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
)

type options struct {
	dir, books string
	rounds     int
	lineup     lineup
	list       bool
}

func main() {
	log.SetFlags(0)
	if err := run(parseFlags(), flag.Args()); err != nil {
		log.Fatal("bench: ", err)
	}
}

func parseFlags() options {
	o := options{lineup: lineup{peers: peerNames}}
	flag.StringVar(&o.dir, "dir", "", "`folder` for data, programs and outputs (default quern-bench in the user's cache)")
	flag.StringVar(&o.books, "books", "", "`folder` of pg-*.txt for the classic case (default the tiny data)")
	flag.IntVar(&o.rounds, "rounds", 5, "timed runs of each contender")
	flag.Func("peers", "comma-separated `list` of "+strings.Join(peerNames, ", ")+"; or none (default all)", o.lineup.setPeers)
	flag.BoolVar(&o.lineup.quern, "quern", true, "run Quern; -quern=false compares the peers alone")
	flag.BoolVar(&o.list, "list", false, "list the cases and exit")
	flag.Usage = func() {
		log.Print("usage: go run ./bench [flags] [CASE...]")
		flag.PrintDefaults()
	}
	flag.Parse()
	return o
}

func run(o options, names []string) error {
	if o.list {
		_, err := fmt.Print(caseList())
		return err
	}
	if o.rounds < 1 {
		return errors.New("-rounds must be at least 1")
	}
	chosen, err := chooseCases(names, o.lineup)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	w, err := newWorkspace(ctx, o.dir, o.books)
	if err != nil {
		return err
	}
	return runCases(ctx, w, chosen, o.rounds)
}

// runCases prints each case as it ends, and carries on after one that fails.
func runCases(ctx context.Context, w *workspace, chosen []benchCase, rounds int) error {
	if _, err := fmt.Print(tableHeader); err != nil {
		return err
	}
	var failed []string
	for _, c := range chosen {
		measured, err := runCase(ctx, w, c, rounds)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			log.Printf("%s: %v", c.name, err)
			failed = append(failed, c.name)
			continue
		}
		if _, err := fmt.Print(tableRows(c, measured)); err != nil {
			return err
		}
	}
	if _, err := fmt.Print(tableFooter(rounds, hardware(), w.versions)); err != nil {
		return err
	}
	if len(failed) > 0 {
		return fmt.Errorf("failed: %s", strings.Join(failed, ", "))
	}
	return nil
}

// A lineup says which contenders take part.
type lineup struct {
	quern bool
	peers []string
}

func (l *lineup) setPeers(list string) error {
	if list == "none" {
		l.peers = nil
		return nil
	}
	l.peers = strings.Split(list, ",")
	for _, name := range l.peers {
		if !slices.Contains(peerNames, name) {
			return fmt.Errorf("unknown peer %q", name)
		}
	}
	return nil
}

func (l *lineup) excludes(c contender) bool {
	if c.peer == "" {
		return !l.quern
	}
	return !slices.Contains(l.peers, c.peer)
}

// chooseCases returns the named cases, or the default ones, cut down to the lineup.
func chooseCases(names []string, l lineup) ([]benchCase, error) {
	if len(names) == 0 {
		for _, c := range cases {
			if !c.onRequest {
				names = append(names, c.name)
			}
		}
	}
	var chosen []benchCase
	for _, name := range names {
		i := slices.IndexFunc(cases, func(c benchCase) bool { return c.name == name })
		if i < 0 {
			return nil, fmt.Errorf("unknown case %q: -list shows the cases, and flags go before them", name)
		}
		c := cases[i]
		if c.contenders = slices.DeleteFunc(slices.Clone(c.contenders), l.excludes); len(c.contenders) > 0 {
			chosen = append(chosen, c)
		}
	}
	if len(chosen) == 0 {
		return nil, errors.New("these cases have none of the chosen contenders")
	}
	return chosen, nil
}
