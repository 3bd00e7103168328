package main

import (
	"fmt"
	"strings"
)

// A query is DuckDB's way to do a job. It reads the table "input".
type query struct {
	columns   string
	delimiter string // of the input and the result
	settings  string
	sql       string
}

const (
	lineColumn = `{'line':'VARCHAR'}`
	// noDelimiter is in none of the data, so a whole line is one field.
	noDelimiter = "\x01"
	unordered   = "SET preserve_insertion_order=false;"
)

var (
	asciiWordsQuery   = wordsQuery(`[A-Za-z]+`)
	unicodeWordsQuery = wordsQuery(`\p{L}+`)

	salesQuery = sumQuery(`{'key':'VARCHAR','time':'BIGINT','country':'VARCHAR','item':'VARCHAR','amount':'BIGINT'}`)
	urlsQuery  = sumQuery(`{'key':'VARCHAR','amount':'BIGINT'}`)

	sortQuery      = query{lineColumn, noDelimiter, "", "SELECT line FROM input ORDER BY line"}
	tightSortQuery = query{lineColumn, noDelimiter, "SET memory_limit='256MiB';", sortQuery.sql}
	grepQuery      = query{lineColumn, "\t", unordered, "SELECT line FROM input WHERE contains(line, '" + pattern + "')"}
)

// wordsQuery counts space-separated tokens first and runs the regular expression
// on the distinct ones only, which is much faster than running it on every line.
func wordsQuery(word string) query {
	return query{lineColumn, "\t", unordered, `
		SELECT word, sum(n) FROM (
			SELECT unnest(regexp_extract_all(token, '` + word + `')) word, n FROM (
				SELECT token, count(*) n FROM (SELECT unnest(string_split(line, ' ')) token FROM input) GROUP BY token)
		) GROUP BY word`}
}

func sumQuery(columns string) query {
	return query{columns, "\t", unordered, "SELECT key, sum(amount) FROM input GROUP BY key"}
}

func duckDB(q query) contender {
	return contender{
		name: "DuckDB", peer: "duckdb", tools: []tool{duckDBCLI}, results: "part-*",
		commands: func(j job) [][]string {
			return single([]string{j.conda("duckdb-cli", "bin/duckdb"), "-init", "/dev/null", "-bail", "-c", q.script(j.input.dir)})
		},
	}
}

func (q query) script(inputDir string) string {
	return fmt.Sprintf(`SET autoinstall_known_extensions=false; SET autoload_known_extensions=false; %[1]s
		COPY (
			WITH input AS NOT MATERIALIZED (FROM read_csv('%[2]s/*', columns=%[3]s, delim='%[4]s', header=false, auto_detect=false, quote='', escape=''))
			%[5]s
		) TO 'part-0' (FORMAT csv, HEADER false, DELIMITER '%[4]s', QUOTE '');`,
		q.settings, strings.ReplaceAll(inputDir, "'", "''"), q.columns, q.delimiter, q.sql)
}
