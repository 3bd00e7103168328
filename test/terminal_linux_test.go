package test

import (
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// onTerminal starts a job whose output and messages go to a terminal of 80 columns, and thence to the file "screen".
func (s *site) onTerminal(args string, env ...string) *run {
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	s.must(err)
	fd := int(master.Fd())
	s.must(unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	s.must(unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 80}))
	number, err := unix.IoctlGetUint32(fd, unix.TIOCGPTN)
	s.must(err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	s.must(err)
	screen, err := os.Create(s.path("screen"))
	s.must(err)
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		_, _ = io.Copy(screen, master) // it ends with EIO, once nobody has the terminal open
	}()
	r := s.prepare(args)
	r.cmd.Stdout, r.cmd.Stderr, r.cmd.Env = terminal, terminal, append(append(r.cmd.Env, "TERM=xterm", "NO_COLOR="), env...)
	s.Cleanup(func() {
		<-copied
		s.must(master.Close())
		s.must(screen.Close())
	})
	defer func() { s.must(terminal.Close()) }()
	return r.start()
}

func TestTerminalShowsBarsAndTakesThemAway(t *testing.T) {
	t.Parallel()
	for env, colored := range map[string]bool{"NO_COLOR=": true, "NO_COLOR=1": false} {
		t.Run(env, func(t *testing.T) {
			s := newSite(t, "visits")
			s.writeVisits("ada")
			s.write(holdPrefix+"hot", "")
			r := s.onTerminal("visits.txt -r 4", env)
			s.await("the bars to name the key", func() bool { return strings.Contains(s.read("screen"), "at least 50%") })
			s.remove(holdPrefix + "hot")
			r.want(0)
			s.await("the summary", func() bool { return strings.Contains(s.read("screen"), "wrote") })
			screen := s.read("screen")
			erased := strings.LastIndex(screen, "\x1b[J") + len("\x1b[J")
			s.wantMatch(screen[:erased], `map .*█.* 100% +took`)
			s.wantMatch(screen[erased:], `^[^\x1b]*ada\t10000\r\n[^\x1b]*job: done in[^\x1b]*$`)
			if strings.Contains(screen, "\x1b[0m") != colored {
				t.Errorf("want colour: %t\n%q", colored, screen)
			}
		})
	}
}
