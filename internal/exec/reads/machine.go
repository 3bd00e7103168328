package reads

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/zeebo/xxh3"

	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/exec/lazy"
	"github.com/quern-mr/quern/internal/storage/store"
)

// A Machine says how things are here now. It reads each version of a file once. It is safe from any goroutine.
type Machine struct {
	rules rules
	// skims is true if it reads only the start of a large installed library. See Options.Skim.
	skims bool

	mu    sync.Mutex
	files map[version]func() contents
}

// A version has no path, so that a file with several names is read once.
type version struct {
	device, stamp uint64
	// users and script are all that examine takes from the name.
	users, script bool
}

// contents are what is kept of a file's bytes.
type contents struct {
	digest uint64
	code   bool
	uses   plan.Uses
	// interpreter is the program on its #! line.
	interpreter string
}

// NewMachine takes the current folder for the job's.
func NewMachine() (*Machine, error) {
	rules, err := newRules()
	return &Machine{rules: rules, files: map[version]func() contents{}}, err
}

// Again returns what a task would find in place of what one has found.
func (m *Machine) Again(was *plan.Read) *plan.Read {
	switch was.Kind {
	case plan.Environment:
		return environment()
	case plan.Import: // the folders that were searched show what has come
		return was
	case plan.Listing, plan.Modules, plan.Search:
		return m.list(was.Kind, was.Path, func(string) bool { return true })
	case plan.Command:
		return m.command(was.Path)
	case plan.Link:
		return m.link(was.Path)
	case plan.Runnable:
		return m.runnable(was.Path)
	}
	info := stat(m.rules.absolute(was.Path))
	if info != nil && store.Stamp(info) == was.Stamp {
		return was
	} else if info != nil && was.Kind == plan.Contents {
		if digest, ok := skim(was.Path, m.rules.absolute(was.Path), info); ok && digest == was.Digest {
			return was
		}
	}
	now, _ := m.describe(was.Kind, was.Path, info)
	return now
}

// stat returns nil if a process would find nothing, for whatever cause.
func stat(path string) fs.FileInfo {
	info, err := os.Stat(path)
	if err != nil {
		return nil
	}
	return info
}

// digestOf never returns 0, which stands for nothing.
func digestOf(parts ...string) uint64 { return plan.DigestOf(parts...) | 1 }

// describe makes a read of one of the kinds that follow from a single file.
func (m *Machine) describe(kind plan.ReadKind, name string, info fs.FileInfo) (*plan.Read, contents) {
	read, path := &plan.Read{Kind: kind, Path: name}, m.rules.absolute(name)
	var found contents
	switch {
	case info == nil || info.Size() == 0 && isBesideDatabase(path, "-wal"):
	case kind == plan.Attributes:
		read.Digest = digestOf(attributesOf(info))
	case info.IsDir():
		read.Digest = digestOf("folder", fmt.Sprint(m.link(name).Digest))
	case !info.Mode().IsRegular() || kind == plan.Presence:
		read.Digest = digestOf(info.Mode().Type().String())
	case kind == plan.Status:
		read.Digest = digestOf(strconv.FormatInt(info.Size(), 10), attributesOf(info))
	case kind == plan.Log || kind == plan.Made || kind == plan.Former:
		read.Digest = digestOf(fmt.Sprint(info.Size(), store.Version(info)))
	case !store.Settled(info): // it could change again and keep its stamp
		found = examine(name, path, info)
		read.Digest, read.Code = found.digest, found.code
	default:
		read.Stamp = store.Stamp(info)
		found = m.contentsOf(name, path, info)
		read.Digest, read.Code = found.digest, found.code
	}
	return read, found
}

// attributesOf leaves out the times of access and of change, which a mere read or a move of the job's folder sets.
func attributesOf(info fs.FileInfo) string {
	system := info.Sys().(*syscall.Stat_t)
	return fmt.Sprint(store.Version(info), uint32(info.Mode()), system.Uid, system.Gid)
}

func (m *Machine) contentsOf(name, path string, info fs.FileInfo) contents {
	device := uint64(info.Sys().(*syscall.Stat_t).Dev) //nolint:unconvert // it is narrower on macOS
	v := version{device, store.Stamp(info), isUsers(name), plan.HasScriptEnding(name)}
	m.mu.Lock()
	once := m.files[v]
	if once == nil {
		if len(m.files) == plan.MaxTaskReads {
			clear(m.files)
		}
		once = sync.OnceValue(func() contents {
			if m.skims {
				if digest, ok := skim(name, path, info); ok {
					return contents{digest: digest}
				}
			}
			return examine(name, path, info)
		})
		m.files[v] = once
	}
	m.mu.Unlock()
	return once()
}

const elfMagic = "\x7fELF"

var buffers = sync.Pool{New: func() any { return new([256 << 10]byte) }}

// examine reads a file. One that is too large for that, or cannot be read, is known by its stamp.
func examine(name, path string, info fs.FileInfo) contents {
	found := contents{digest: store.Stamp(info) | 1}
	file, err := store.Local{}.Open(path)
	if err != nil {
		return found
	}
	defer func() { _ = file.Close() }() // it was only read
	buffer := buffers.Get().(*[256 << 10]byte)
	defer buffers.Put(buffer)
	var hash xxh3.Hasher
	const overlap = 64 // more than any name that Uses looks for
	for at := int64(0); at == 0 || info.Size() <= store.MaxHashed; {
		from := max(at-overlap, 0)
		n, err := file.ReadAt(buffer[:], from)
		text := buffer[:n]
		if at == 0 {
			found.interpreter = interpreterOf(text)
			runs := found.interpreter != "" || bytes.HasPrefix(text, []byte(elfMagic)) || plan.HasScriptEnding(name)
			found.code = runs && isUsers(name)
		}
		if found.code {
			found.uses |= plan.UsesOf(text)
		}
		_, _ = hash.Write(text[min(int(at-from), n):]) // it cannot fail
		if at = from + int64(n); errors.Is(err, io.EOF) {
			found.digest = hash.Sum64() | 1
		}
		if err != nil {
			break
		}
	}
	return found
}

// skim makes a digest of a large installed library from its size, its time and its start, which usually has the
// linker's digest of the rest. It returns false for any other file.
func skim(name, path string, info fs.FileInfo) (digest uint64, ok bool) {
	if info.Size() <= smallFile || !info.Mode().IsRegular() || isUsers(name) {
		return 0, false
	}
	file, err := os.Open(path)
	if err != nil {
		return 0, false
	}
	defer func() { _ = file.Close() }() // it was only read
	start := make([]byte, 4<<10)
	_, err = io.ReadFull(file, start)
	digest = digestOf(fmt.Sprint(info.Size(), store.Version(info)), string(start))
	return digest, err == nil && bytes.HasPrefix(start, []byte(elfMagic))
}

// isUsers is true of a path that belongs to no installed package or runtime.
func isUsers(name string) bool { return !IsInstalled(name) && !isRuntime(name) }

// isRuntime is true of a shared library or a Python outside the job's folder, as an environment of conda's has them.
func isRuntime(name string) bool {
	base := filepath.Base(name)
	isLibrary := strings.HasSuffix(base, ".so") || strings.Contains(base, ".so.")
	return filepath.IsAbs(name) && (isLibrary || strings.Trim(base, "0123456789.") == "python")
}

func interpreterOf(start []byte) string {
	const longestLine = 256
	line, _, _ := bytes.Cut(start[:min(len(start), longestLine)], []byte("\n"))
	if rest, ok := bytes.CutPrefix(line, []byte("#!")); ok {
		for word := range strings.FieldsSeq(string(rest)) {
			return word
		}
	}
	return ""
}

// link describes a symbolic link. Anything else has no digest.
func (m *Machine) link(name string) *plan.Read {
	read := &plan.Read{Kind: plan.Link, Path: name}
	if target, err := os.Readlink(m.rules.absolute(name)); err == nil {
		read.Digest = digestOf(target)
	}
	return read
}

// runnable says whether a regular file may be run. Anything else has no digest.
func (m *Machine) runnable(name string) *plan.Read {
	read := &plan.Read{Kind: plan.Runnable, Path: name}
	if info := stat(m.rules.absolute(name)); info != nil && info.Mode().IsRegular() {
		read.Digest = digestOf(strconv.FormatBool(info.Mode()&0o111 != 0))
	}
	return read
}

// command describes the folder in which the PATH has a program, since two programs with the same bytes may load
// different packages.
func (m *Machine) command(name string) *plan.Read {
	read := &plan.Read{Kind: plan.Command, Path: name}
	if path, err := exec.LookPath(name); err == nil || errors.Is(err, exec.ErrDot) {
		folder := spellings(filepath.Dir(m.rules.absolute(path)))
		read.Digest = digestOf(m.rules.name(folder[len(folder)-1], false))
	}
	return read
}

// list takes the names in a folder that keep accepts. A folder that cannot be listed has no digest.
func (m *Machine) list(kind plan.ReadKind, name string, keep func(name string) bool) *plan.Read {
	read := &plan.Read{Kind: kind, Path: name}
	entries, err := os.ReadDir(m.rules.absolute(name))
	if err != nil {
		return read
	}
	for _, entry := range entries {
		switch {
		case !keep(filepath.Join(name, entry.Name())):
		case entry.IsDir(): // a listing tells that too, and find relies on it
			read.Names = append(read.Names, entry.Name()+"/")
		default:
			read.Names = append(read.Names, entry.Name())
		}
	}
	if kind == plan.Modules {
		read.Names = modulesAmong(read.Names)
	}
	slices.Sort(read.Names)
	read.Digest = digestOf(read.Names...)
	return read
}

// variableName also finds that of a function which bash exports. Shells drop any other that is no word.
var variableName = lazy.Regexp(`^(?:BASH_FUNC_)?(\w+)(?:%%)?=`)

// environment has a digest of each variable that could count.
func environment() *plan.Read {
	read := &plan.Read{Kind: plan.Environment}
	for _, variable := range os.Environ() {
		if name := variableName().FindStringSubmatch(variable); name != nil && !sessionVariables().MatchString(name[1]) {
			read.Names = append(read.Names, fmt.Sprintf("%s=%016x", name[1], plan.DigestOf(variable)))
		}
	}
	slices.Sort(read.Names)
	read.Digest = digestOf(read.Names...)
	return read
}
