package dataset

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
)

var (
	// Events is 1 GB of nested JSON Lines: 2.4 million events of about a million actors.
	Events = table{rows: 2_400_000, users: 1_000_000, row: event}.named("events")
	// EventsAndUsers has a million users beside them.
	EventsAndUsers = Events.joinedWith(allUsers)
	allUsers       = table{rows: 1_000_000, users: 1_000_000, row: user}.named("users")
	// ParquetEvents is Events as Parquet.
	ParquetEvents = Events.asParquet()

	// Documents is 1 GB of JSON Lines with long texts, of which a sixth repeat.
	Documents = table{rows: 400_000, row: document}.named("docs")
	// ParquetDocuments has the same. The caller is to write it with pyarrow, and [Keep].
	ParquetDocuments = &Set{Name: "documents"}
	// Embeddings is 200,000 vectors of 384 floats in Parquet, which is made in the same way.
	Embeddings = &Set{Name: "embeddings"}
	// Orders is 0.8 GB of CSV, with commas, quotes and newlines in quoted fields.
	Orders = table{header: orderColumns, rows: 10_000_000, users: 2_000_000, row: order}.named("orders")

	// Groups is 0.5 GB of CSV with the shape of the table that the H2O.ai database-like benchmark groups.
	Groups = table{header: groupColumns, rows: 10_000_000, users: 100_000, row: groupRow}.named("groups")
	// ParquetGroups has the same.
	ParquetGroups = Groups.asParquet()

	// HotEventsAndProfiles is 1 GB of events and 3 GB of profiles, so that even a tenth of those is too large
	// to be looked up. Half of each side has one key, which the other side has once.
	HotEventsAndProfiles = hotEvents.joinedWith(profiles)
	hotEvents            = table{rows: 2_400_000, users: 5_000_000, row: hotEvent}.named("hot-events")
	profiles             = table{rows: 10_000_000, row: profile}.named("profiles")

	// Traces is 0.5 GB of JSON Lines with keys in changing order, deep nesting, and long strings full of escapes.
	Traces = table{rows: 250_000, users: 50_000, row: trace}.named("traces")
	// Survey is 0.5 GB of CSV with 200 columns.
	Survey = table{header: surveyColumns(), rows: 450_000, users: 50_000, row: answers}.named("survey")
)

// A table is a fixed number of records with named fields.
type table struct {
	header string // of CSV; without one it is JSON Lines
	rows   int
	users  int // the keys that rows are drawn from
	row    func(r *rand.Rand, n, users int) string
}

func (t table) named(name string) *Set { return &Set{Name: name, files: 8, table: &t} }

// Tenth returns a set with a tenth of the rows and of the keys of one that has named fields.
func (s *Set) Tenth() *Set {
	if s.ParquetOf != nil {
		return s.ParquetOf.Tenth().asParquet()
	}
	t := *s.table
	t.rows, t.users = t.rows/10, t.users/10
	tenth := t.named(s.Name + "-tenth")
	if s.Right != nil {
		tenth.Right = s.Right.Tenth()
	}
	return tenth
}

func (s *Set) joinedWith(right *Set) *Set {
	left := *s
	left.Right = right
	return &left
}

func (s *Set) asParquet() *Set { return &Set{Name: s.Name + "-parquet", ParquetOf: s} }

func (t table) extension() string {
	if t.header != "" {
		return ".csv"
	}
	return ".jsonl"
}

// write writes one file's share of the rows.
func (t table) write(w io.Writer, file, files int) error {
	from, to := file*t.rows/files, (file+1)*t.rows/files
	buffered, r := bufio.NewWriterSize(w, 1<<20), rand.New(rand.NewPCG(1, uint64(from)))
	_, err := buffered.WriteString(t.header)
	for n := from; n < to && err == nil; n++ {
		_, err = buffered.WriteString(t.row(r, n, t.users) + "\n")
	}
	if err != nil {
		return err
	}
	return buffered.Flush()
}

const groupColumns = "id1,id2,id3,id4,id5,id6,v1,v2,v3\n"

func groupRow(r *rand.Rand, _, keys int) string {
	pick := func(n int) int { return 1 + r.IntN(n) }
	return fmt.Sprintf("id%03d,id%03d,id%010d,%d,%d,%d,%d,%d,%.6f",
		pick(100), pick(100), pick(keys), pick(100), pick(100), pick(keys), pick(5), pick(15), 100*r.Float64())
}
