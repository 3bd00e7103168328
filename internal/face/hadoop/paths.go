package hadoop

import (
	"strings"

	"github.com/quern-mr/quern/internal/exec/lazy"
)

var (
	scheme = lazy.Regexp(`^([a-zA-Z][a-zA-Z0-9+.-]*):(/.*)$`)
	stars  = lazy.Regexp(`\*\*+`)
	// spanningChoice is an innermost {a,b} with a slash in it.
	spanningChoice = lazy.Regexp(`\{([^{}]*/[^{}]*)\}`)
)

// path turns one of Hadoop's URIs into a local path or an s3:// URL.
func (c *config) path(flag, uri string) string {
	parts := scheme().FindStringSubmatch(uri)
	if parts == nil {
		return uri
	}
	switch kind, rest := strings.ToLower(parts[1]), parts[2]; kind {
	case "s3", "s3a", "s3n":
		return "s3:" + rest
	case "file":
		if local := strings.TrimPrefix(strings.TrimPrefix(rest, "//localhost"), "//"); strings.HasPrefix(local, "/") {
			return local
		}
		c.refuse("%s %s names a host; write a local path as file:///PATH", flag, uri)
	default:
		c.refuse("%s %s: %s:// is not supported; use a local or mounted path, or s3a://", flag, uri, kind)
	}
	return uri
}

// inputs returns the paths of -input, with Hadoop's globs as the engine's.
func (c *config) inputs() (paths []string) {
	for _, list := range c.Spec["input"] {
		for _, uri := range splitList(list) {
			paths = append(paths, expandChoices(stars().ReplaceAllString(c.path("-input", uri), "*"))...)
		}
	}
	return paths
}

// splitList divides at the commas that are outside braces.
func splitList(list string) (items []string) {
	depth, start := 0, 0
	for i, r := range list + "," {
		switch {
		case r == '{':
			depth++
		case r == '}':
			depth = max(depth-1, 0)
		case r == ',' && (depth == 0 || i == len(list)):
			if i > start {
				items = append(items, list[start:i])
			}
			start = i + 1
		}
	}
	return items
}

// expandChoices makes a glob of each choice that spans folders, since the engine's choose within a name.
func expandChoices(glob string) (globs []string) {
	at := spanningChoice().FindStringSubmatchIndex(glob)
	if at == nil {
		return []string{glob}
	}
	for choice := range strings.SplitSeq(glob[at[2]:at[3]], ",") {
		globs = append(globs, expandChoices(glob[:at[0]]+choice+glob[at[1]:])...)
	}
	return globs
}
