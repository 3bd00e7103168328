package output

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/quern-mr/quern/internal/control/plan"
	"github.com/quern-mr/quern/internal/format/compression"
	"github.com/quern-mr/quern/internal/storage/manifest"
)

// An Arrangement sorts the files of a job's winners by what becomes of them.
type Arrangement struct {
	// Parts has the files of each output, in order.
	Parts [][]Move
	// Extras were written by user code.
	Extras []Move
	// Skipped have the records that were set aside, in order.
	Skipped []Move
	// Blank are parts that are left out: those that a later stage has revised, and those with no bytes
	// that lack the ending or the header of the others.
	Blank []Move
	// Form is the form that all parts share. It is zero if they differ, or if there are extras.
	Form manifest.Form
}

// Arrange names the files of the winners, which are given by stage and task. Stems are by output, as KeptNames returns
// them.
func Arrange(
	job plan.Job, winners [][]*plan.Result, compressedWith string, stems map[int]map[string]string,
) (Arrangement, error) {
	a := Arrangement{Parts: make([][]Move, len(job.Outputs))}
	winners, a.Blank = revise(job, winners)
	first, digits := numberParts(job, winners)
	forms, published := formsOf(winners), map[manifest.Form]bool{}
	counted := map[string]int{} // by folder
	writers := map[string]plan.TaskID{}
	for stage, results := range winners {
		for index, result := range results {
			for _, file := range result.Files {
				switch file.Kind {
				case plan.Part:
					if usual, ok := forms[file.Output]; ok && result.Tally.BytesOut == 0 && formOf(file) != usual {
						a.Blank = append(a.Blank, Move{From: file.Written, Stamp: file.Stamp})
						continue
					} else if !job.Outputs[file.Output].Collected {
						published[formOf(file)] = true
					}
					out, ending := job.Outputs[file.Output], cmp.Or(file.Ending, compression.Extension(compressedWith))
					folder, number := filepath.Join(out.Folder, file.Name), first[stage][file.Output]+index
					if out.Naming == plan.Counted {
						number = counted[folder]
						counted[folder]++
					}
					name := filepath.Join(folder, fmt.Sprintf("part-%0*d", digits, number))
					if out.Naming == plan.AfterInputs {
						name = stems[file.Output][file.Name]
					}
					if name != "" { // else its input has been set aside
						move := Move{From: file.Written, Stamp: file.Stamp, HeaderSize: file.HeaderSize, To: name + ending}
						a.Parts[file.Output] = append(a.Parts[file.Output], move)
					}
				case plan.SkippedRecords:
					a.Skipped = append(a.Skipped, Move{From: file.Written})
				case plan.Extra:
					id := plan.TaskID{Stage: stage, Index: index}
					if other, taken := writers[file.Name]; taken {
						return a, fmt.Errorf("tasks %s and %s both wrote the file %s; give each task's files names of their own",
							job.TaskName(other), job.TaskName(id), file.Name)
					}
					writers[file.Name] = id
					a.Extras = append(a.Extras, Move{From: file.Written, To: file.Name})
				}
			}
		}
	}
	for i, out := range job.Outputs {
		if out.Naming == plan.AfterInputs { // which task writes a file follows from its input's path, and so means nothing
			slices.SortFunc(a.Parts[i], func(x, y Move) int { return cmp.Compare(x.To, y.To) })
		}
	}
	for _, part := range slices.Concat(a.Parts...) {
		if id, taken := writers[part.To]; taken {
			return a, fmt.Errorf("task %s wrote the file %s, which is the name of a part; give it another",
				job.TaskName(id), part.To)
		}
	}
	if len(published) == 1 && len(a.Extras) == 0 {
		a.Form = slices.Collect(maps.Keys(published))[0]
	}
	return a, nil
}

// formsOf returns the form of each output, from the tasks that wrote any bytes. A task whose command printed nothing
// cannot know the form.
func formsOf(winners [][]*plan.Result) map[int]manifest.Form {
	forms := map[int]manifest.Form{}
	for _, result := range slices.Concat(winners...) {
		for _, file := range result.Files {
			if file.Kind == plan.Part && result.Tally.BytesOut > 0 {
				forms[file.Output] = formOf(file)
			}
		}
	}
	return forms
}

func formOf(part plan.OutputFile) manifest.Form {
	format, _, _ := strings.Cut(strings.TrimPrefix(part.Ending, "."), ".")
	if format == "" {
		return manifest.Form{}
	}
	return manifest.Form{Format: format, Delimiter: part.Delimiter, Unquoted: part.Unquoted, Header: part.HeaderSize > 0}
}

// numberParts returns the number of each stage's first part of each output,
// and enough digits for part-* to expand in order.
func numberParts(job plan.Job, winners [][]*plan.Result) (first []map[int]int, digits int) {
	next, digits := make([]int, len(job.Outputs)), 5
	for stage, s := range job.Stages {
		first = append(first, map[int]int{})
		if s.Revises {
			continue
		}
		for _, out := range s.Writes {
			first[stage][out] = next[out]
			next[out] += len(winners[stage])
			last := next[out] - 1
			if job.Outputs[out].Naming == plan.Counted {
				last = -1
				for _, result := range winners[stage] {
					last += len(result.Files)
				}
			}
			digits = max(digits, len(strconv.Itoa(last)))
		}
	}
	return first, digits
}

// Reserved is true of a path, relative to the output folder, that user code may not publish.
func Reserved(name string, caching bool) bool {
	top, _, _ := strings.Cut(name, "/")
	return caching && top == CacheName || top == SuccessName || top == WorkName || top == SkippedName || isReport(top) ||
		partName().MatchString(filepath.Base(name))
}

// CheckFolder refuses an output whose clean folder is the engine's own, lies outside the job's, or is another output's
// too.
func CheckFolder(out plan.Output, others []plan.Output) error {
	if !filepath.IsLocal(out.Folder) || Reserved(out.Folder, false) {
		return fmt.Errorf("%q cannot be an output's folder", out.Folder)
	}
	inside := func(a, b plan.Output) bool {
		return a.Folder == b.Folder || b.ByKey && (b.Folder == "." || strings.HasPrefix(a.Folder, b.Folder+"/"))
	}
	for _, other := range others {
		if !out.Collected && !other.Collected && (inside(out, other) || inside(other, out)) {
			return fmt.Errorf("two outputs would share the folder %q; give each its own", out.Folder)
		}
	}
	return nil
}

// FolderName makes a key one harmless name. What a path, a terminal or a later job's input
// would take for something else is percent-encoded; the empty key is "%"; and a key too long
// for a name is cut, and ends in "%%" and its hash.
func FolderName(key string) string {
	const maxName = 200
	var name strings.Builder
	for i := 0; i < len(key); {
		if name.Len() > maxName {
			return fmt.Sprintf("%s%%%%%016x", name.String(), plan.DigestOf(key))
		}
		r, size := utf8.DecodeRuneInString(key[i:])
		if r == '/' || r == '%' || r == utf8.RuneError || unicode.IsControl(r) || i == 0 && strings.ContainsRune("._", r) {
			for _, b := range []byte(key[i : i+size]) {
				fmt.Fprintf(&name, "%%%02X", b)
			}
		} else {
			name.WriteRune(r)
		}
		i += size
	}
	if key == "" {
		return "%"
	}
	return name.String()
}
