package launch

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/quern-mr/quern/internal/cluster/auth"
	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/lazy"
	"github.com/quern-mr/quern/internal/exec/process"
	"github.com/quern-mr/quern/internal/ui/human"
)

//go:embed node.sh
var nodeScript string

const (
	// sshFailed is the status with which ssh says that the fault is the connection's.
	sshFailed = 255
	// ticketSize is what a join file is padded to, since its address is chosen after the script has been sent.
	ticketSize = 4 << 10
	// leaveLimit is how long a node has to remove its files before its connection is cut.
	leaveLimit = 10 * time.Second
)

// SSH keeps a node on each of some hosts, for a coordinator in this process.
type SSH struct {
	Pool
	Hosts []string
	// Advertised is true if the user has said by which name nodes reach this machine.
	Advertised bool
}

// An sshNode says how to start each of a job's nodes.
type sshNode struct {
	script  string
	program []byte
}

func (s SSH) node(ctx context.Context) (n sshNode, err error) {
	path, err := os.Executable()
	if err == nil {
		n.program, err = os.ReadFile(path)
	}
	if err != nil {
		return n, err
	}
	checksum, err := call(ctx, string(n.program), "cksum")
	options := "--wait 10s" // one that is cut off must tidy up by itself, and another is started anyway
	if s.Workers > 0 {
		options += fmt.Sprint(" -j ", s.Workers)
	}
	n.script = fmt.Sprintf("program=%s checksum=%s size=%d ticket_size=%d options=%s\n%s",
		human.ShellWord(path), human.ShellWord(strings.TrimSpace(checksum)), len(n.program), ticketSize,
		human.ShellWord(options), nodeScript)
	return n, err
}

// sshLine runs only sh, since the user's login shell may be of any kind. No prompt could be answered.
func sshLine(host string) []string {
	return []string{
		"ssh", "-T", "-oBatchMode=yes", "-oConnectTimeout=10", "-oServerAliveInterval=5", "-oServerAliveCountMax=3", "--",
		host, "sh",
	}
}

// Script returns what Run would have each host run.
func (s SSH) Script(ctx context.Context) (string, error) {
	var text string
	for _, host := range s.Hosts {
		text += "# " + shellLine(sshLine(host)) + "\n"
	}
	n, err := s.node(ctx)
	return text + n.script, err
}

// Run keeps the nodes running until ctx ends. It fails once every host has used up its tries.
func (s SSH) Run(ctx context.Context, joinFile string, _ func() plan.Demand) error {
	ticket, err := auth.Read(joinFile)
	if err != nil {
		return err
	}
	n, err := s.node(context.WithoutCancel(ctx))
	if err != nil {
		return err
	}
	working, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var hosts sync.WaitGroup
	var down atomic.Int64
	for _, name := range s.Hosts {
		h := &sshHost{SSH: s, sshNode: n, name: name, ticket: ticket, poller: poller{notice: s.Notice, longest: time.Minute}}
		h.setDown = func(change int64, cause *plan.Failure) {
			if down.Add(change) == int64(len(s.Hosts)) {
				stop(noNodes(cause))
			}
		}
		hosts.Go(func() { h.keep(working) })
	}
	hosts.Wait()
	<-working.Done()
	if ctx.Err() != nil {
		return nil
	}
	return context.Cause(working)
}

type sshHost struct {
	SSH
	sshNode
	poller
	name   string
	ticket auth.Ticket
	// unreached counts the connections in a row that failed. Once it reaches tries, the host counts as down, and setDown
	// is told.
	unreached int
	setDown   func(change int64, cause *plan.Failure)
}

// keep keeps a node running on the host. A host that cannot be reached is tried for as long as the job lasts, since it
// may come back. A node that fails is started only a few times.
func (h *sshHost) keep(ctx context.Context) {
	for failures := 0; ; {
		started, status, said := h.run(ctx)
		failure := &plan.Failure{Message: "the node on " + h.name + " has ended", Stderr: said}
		switch {
		case ctx.Err() != nil:
			return
		case started && (status == sshFailed || status == interruptedStatus):
			h.report(fmt.Sprintf("the node on %s is lost; another takes its place", h.name))
		case status == sshFailed && refusal().MatchString(said):
			failure.Message, failure.Hint = "cannot log in to "+h.name, h.hint()
			h.giveUp(failure)
			return
		case status == sshFailed:
			failure.Message, failure.Hint = "cannot reach "+h.name, h.hint()
			h.report(withDetail(failure))
			h.unreached++
			if h.unreached == tries {
				h.setDown(1, failure)
			}
		default:
			if !h.wait(ctx, nil) { // a node ends just before its job does
				return
			}
			if failures++; failures == tries {
				h.giveUp(failure)
				return
			}
			h.report(withDetail(failure))
		}
		if !h.wait(ctx, nil) {
			return
		}
	}
}

// refusal matches what ssh says of a login that would fail in the same way again, on a host or on its jump host.
// To try again would only have sshd, or fail2ban, shut this machine out.
var refusal = lazy.Regexp(`Permission denied \(|Too many authentication failures|Host key verification failed|` +
	`Unable to negotiate|bad configuration options|Bad owner or permissions`)

func (h *sshHost) hint() string { return "see that this works with no prompt: ssh " + h.name + " true" }

func (h *sshHost) giveUp(cause *plan.Failure) {
	h.report(withDetail(cause))
	h.reached()
	h.setDown(1, cause)
}

func (h *sshHost) reached() {
	if h.unreached >= tries {
		h.setDown(-1, nil)
	}
	h.unreached = 0
}

// run starts one node and waits for its end. Closing its standard input ends it, and the kernel does that if this
// process is killed.
func (h *sshHost) run(ctx context.Context) (started bool, status int, said string) {
	var stderr process.Excerpt
	cmd := command(ctx, sshLine(h.name)...)
	// BatchMode does not reach the ssh to a jump host, which would open a window for want of a terminal.
	cmd.Env = slices.Insert(cmd.Env, 0, "SSH_ASKPASS_REQUIRE=never")
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	cmd.Stderr, cmd.Cancel, cmd.WaitDelay = &stderr, func() error { return stdin.Close() }, leaveLimit
	if err := cmp.Or(inErr, outErr); err != nil {
		return false, 1, err.Error()
	} else if err := cmd.Start(); err != nil {
		return false, 1, err.Error()
	}
	started, err := h.send(stdin, bufio.NewScanner(stdout))
	if !started {
		err = errors.Join(err, stdin.Close())
	}
	err = errors.Join(cmd.Wait(), err)
	if said = stderr.Tail(); said == "" && err != nil {
		said = err.Error()
	}
	return started, cmd.ProcessState.ExitCode(), said
}

// send answers the script's requests. Other lines are from the user's login scripts.
func (h *sshHost) send(to io.Writer, lines *bufio.Scanner) (started bool, err error) {
	if _, err := io.WriteString(to, h.script); err != nil {
		return false, err
	}
	for lines.Scan() {
		_, wanted, _ := strings.Cut(lines.Text(), "quern wants: ")
		if client, last := strings.CutPrefix(wanted, "ticket "); last {
			h.reached()
			ticket, err := h.ticketFor(client)
			if err == nil {
				_, err = to.Write(ticket)
			}
			return err == nil, err
		} else if wanted == "program" {
			if _, err := to.Write(h.program); err != nil {
				return false, err
			}
		}
	}
	return false, lines.Err()
}

// ticketFor has a host dial the address at which it sees this machine, since it may not know our name. There are two
// exceptions. Behind a jump host, that address is not ours. And a node that dialled loopback would serve its files
// there, where no other node could reach them.
func (h *sshHost) ticketFor(client string) ([]byte, error) {
	ticket := h.ticket
	_, port, err := net.SplitHostPort(ticket.Address)
	own, ownErr := net.InterfaceAddrs()
	if err := errors.Join(err, ownErr); err != nil {
		return nil, err
	}
	isOurs := slices.ContainsFunc(own, func(a net.Addr) bool { return strings.HasPrefix(a.String(), client+"/") })
	if !h.Advertised && !net.ParseIP(client).IsLoopback() && isOurs {
		ticket.Address = net.JoinHostPort(client, port)
	}
	encoded, err := ticket.Encode()
	return append(encoded, bytes.Repeat([]byte(" "), max(ticketSize-len(encoded), 0))...), err
}

// hostName leaves out all that ssh could take for an option, or hand to a shell as part of a ProxyCommand.
var hostName = lazy.Regexp(`^([\w][\w.-]*@)?[\w:][\w.:-]*$`)

// ReadHosts takes a file with a host on each line, or else hosts between commas.
func ReadHosts(list string) (hosts []string, err error) {
	text, err := os.ReadFile(list)
	names := strings.FieldsFunc(strings.TrimPrefix(string(text), "\ufeff"), func(r rune) bool {
		return r == '\n' || r == '\r'
	})
	if errors.Is(err, fs.ErrNotExist) && !strings.Contains(list, "/") || errors.Is(err, syscall.ENAMETOOLONG) {
		names = strings.Split(list, ",")
	} else if err != nil {
		return nil, err
	}
	for _, name := range names {
		name, _, _ = strings.Cut(name, "#")
		if name = strings.TrimSpace(name); hostName().MatchString(name) {
			hosts = append(hosts, name)
		} else if name != "" {
			return nil, fmt.Errorf("%.80q is no HOST or USER@HOST; put a port or other options in your ssh config", name)
		}
	}
	if len(hosts) == 0 || len(hosts) > MaxNodes {
		return nil, fmt.Errorf("%.80s names %d hosts; want from 1 to %d", list, len(hosts), MaxNodes)
	}
	return hosts, nil
}
