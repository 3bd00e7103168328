// Package lazy compiles a package's regular expressions on first use. A job starts a process for each worker, and
// compiling them all would slow every start.
package lazy

import (
	"regexp"
	"sync"
)

var all []func() *regexp.Regexp

// Regexp is regexp.MustCompile for a package's variable, put off until the function that it returns is called.
func Regexp(expression string) func() *regexp.Regexp {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
	all = append(all, compiled)
	return compiled
}

// CompileAll lets a test find a faulty expression that no test uses. It panics at one, and returns how many there are.
func CompileAll() int {
	for _, compile := range all {
		compile()
	}
	return len(all)
}
