package hadoop

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/quern-mr/quern/internal/exec/lazy"
)

// A keyRange is one -k option: a stretch of the key. Fields and bytes count from 1.
type keyRange struct {
	startField, startByte int
	endField, endByte     int // 0 is the end of the key, and of the field
	numeric, reverse      bool
}

var (
	wholeKey    = keyRange{startField: 1, startByte: 1}
	rangeSyntax = lazy.Regexp(`^(\d{1,9})(?:\.(0*[1-9]\d{0,8}))?([nr]*)(?:,(\d{1,9})(?:\.(\d{1,9}))?([nr]*))?$`)
)

// parseRanges reads options in the manner of sort.
// Like Hadoop, it passes over words that it does not know, -rn among them.
func parseRanges(options string) (ranges []keyRange, err error) {
	if options == "" {
		return nil, nil
	}
	global, words := wholeKey, strings.Fields(options)
	for i := 0; i < len(words); i++ {
		spec, isRange := strings.CutPrefix(words[i], "-k")
		if isRange && spec == "" && i+1 < len(words) {
			i++
			spec = words[i]
		}
		switch {
		case spec == "-n" || spec == "-r" || spec == "-nr":
			global.setModes(spec)
		case isRange && spec != "":
			r, err := parseRange(spec)
			if err != nil {
				return nil, err
			}
			ranges = append(ranges, r)
		}
	}
	for i, r := range ranges {
		if !r.numeric && !r.reverse {
			ranges[i].numeric, ranges[i].reverse = global.numeric, global.reverse
		}
	}
	if ranges == nil {
		return []keyRange{global}, nil
	}
	return ranges, nil
}

func parseRange(spec string) (r keyRange, err error) {
	parts := rangeSyntax().FindStringSubmatch(spec)
	if parts == nil {
		return r, fmt.Errorf("-k%s is not -kFIELD[.BYTE][nr][,FIELD[.BYTE][nr]]", spec)
	}
	r = wholeKey
	r.setModes(parts[3] + parts[6])
	for i, number := range []*int{1: &r.startField, 2: &r.startByte, 4: &r.endField, 5: &r.endByte} {
		if number != nil && parts[i] != "" && err == nil {
			*number, err = strconv.Atoi(parts[i])
		}
	}
	return r, err
}

func (r *keyRange) setModes(letters string) {
	r.numeric = r.numeric || strings.Contains(letters, "n")
	r.reverse = r.reverse || strings.Contains(letters, "r")
}

// in returns the range's place in a key. It is missing if it starts at or past the key's end.
func (r keyRange) in(key, separator string) (start, end int, found bool) {
	start, found = fieldStart(key, separator, r.startField)
	if start += r.startByte - 1; !found || start >= len(key) {
		return 0, 0, false
	}
	end = len(key)
	if last, ok := fieldStart(key, separator, r.endField); ok && r.endField > 0 && r.endByte > 0 {
		end = min(last+r.endByte, end)
	} else if ok && r.endField > 0 {
		field, _, _ := strings.Cut(key[last:], separator)
		end = last + len(field)
	}
	return start, max(start, end), true
}

func fieldStart(key, separator string, field int) (at int, found bool) {
	for ; field > 1; field-- {
		i := strings.Index(key[at:], separator)
		if i < 0 {
			return 0, false
		}
		at += i + len(separator)
	}
	return at, true
}
