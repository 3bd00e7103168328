// Package hadoop translates the command line of Hadoop Streaming into a plan of commands.
// All of Hadoop's oddities are here: no other package knows of them.
package hadoop

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/quern-mr/quern/internal/exec/lazy"
)

// A Spec has the values of each of Hadoop's flags, as typed.
type Spec map[string][]string

// An arity says how many words follow a flag.
type arity uint8

const (
	none arity = iota
	one
	several
)

type flag struct {
	name  string
	arity arity
	usage string // a flag without any is not shown
}

var flags = []flag{
	{"input", several, "read `PATH`s: files, folders or globs"},
	{"mapper", one, "pass each split through `CMD`, which no shell reads"},
	{"combiner", one, "pass each map task's sorted records through `CMD`"},
	{"reducer", one, "pass each partition through `CMD`; or NONE, or aggregate"},
	{"numReduceTasks", one, "run `N` reduce tasks (default 1)"},
	{"files", one, "put `PATH[#NAME],...` in each task's folder"},
	{"file", several, "put `PATH`s in each task's folder"},
	{"cmdenv", one, "give the commands the variable `NAME=VALUE`"},
	{"D", one, "set the property `NAME=VALUE`"},
	{"inputformat", one, "`CLASS` is TextInputFormat, KeyValueTextInputFormat or NLineInputFormat"},
	{"outputformat", one, "`CLASS` is TextOutputFormat or NullOutputFormat"},
	{"partitioner", one, "`CLASS` is HashPartitioner or KeyFieldBasedPartitioner"},
	{"io", one, "`FORM` is text or keyonlytext"},
	{"lazyOutput", none, "make no empty parts"},
	// Older spellings.
	{"jobconf", one, ""}, {"cacheFile", several, ""},
	// These have no effect.
	{"libjars", one, ""}, {"jt", one, ""}, {"mapdebug", one, ""}, {"reducedebug", one, ""},
	{"debug", none, ""}, {"background", none, ""},
	// These are refused.
	{"archives", one, ""}, {"cacheArchive", several, ""}, {"inputreader", one, ""},
	{"conf", one, ""}, {"additionalconfspec", one, ""}, {"fs", one, ""}, {"dfs", one, ""},
}

// Declare adds Hadoop's flags, as Respell writes them, to a set.
func (s Spec) Declare(set *pflag.FlagSet) {
	for _, f := range flags {
		declare := set.Func
		if f.arity == none {
			declare = set.BoolFunc
		}
		declare(f.name, f.usage, func(value string) error {
			s[f.name] = append(s[f.name], value)
			return nil
		})
		set.Lookup(f.name).Hidden = f.usage == ""
	}
}

// first returns the value that counts, if a flag is repeated.
func (s Spec) first(name string) (value string, given bool) {
	if len(s[name]) == 0 {
		return "", false
	}
	return s[name][0], true
}

var longWithOneDash = lazy.Regexp(`^-[a-zA-Z]{2,}(=|$)`)

// Respell writes Hadoop's flags as --name=value, so that they can be parsed with the flags of every job. It leaves
// flags of that form alone, so respelling twice changes nothing.
func Respell(args []string) (respelled []string) {
	if len(args) > 0 && args[0] == "streamjob" {
		args = args[1:]
	}
	for len(args) > 0 {
		word := args[0]
		args = args[1:]
		switch takes := arityOf(word); {
		case takes != none:
			var values []string
			values, args = cutValues(args, takes)
			for _, value := range values {
				respelled = append(respelled, "-"+word+"="+unquoted(value))
			}
		case word == "-info":
			respelled = append(respelled, "--help")
		case strings.HasPrefix(word, "-D"):
			respelled = append(respelled, "--D="+word[2:])
		case longWithOneDash().MatchString(word): // or -reduce would be taken for -r educe
			respelled = append(respelled, "-"+word)
		default:
			respelled = append(respelled, word)
		}
	}
	return respelled
}

func arityOf(word string) arity {
	if word == "-output" { // every job has it
		return one
	}
	if i := slices.IndexFunc(flags, func(f flag) bool { return word == "-"+f.name }); i >= 0 {
		return flags[i].arity
	}
	return none
}

// cutValues takes the words before the next flag. If there are none, the value is empty.
func cutValues(args []string, takes arity) (values, rest []string) {
	n := 0
	for n < len(args) && (n == 0 || takes == several) && !isFlag(args[n]) {
		n++
	}
	if n == 0 {
		return []string{""}, args
	}
	return args[:n], args[n:]
}

// isFlag is false of - alone, and of a negative number.
func isFlag(word string) bool {
	name, dashed := strings.CutPrefix(word, "-")
	return dashed && strings.Trim(name, "0123456789") != ""
}

// unquoted drops double quotes round a whole value, as Hadoop's parser does.
func unquoted(value string) string {
	if parts := strings.Split(value, `"`); len(parts) == 3 && parts[0] == "" && parts[2] == "" {
		return parts[1]
	}
	return value
}
