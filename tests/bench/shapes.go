package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// shape is a kind of input whose cost could grow faster than its size.
type shape struct {
	name   string
	size   int // the smaller of the two, in units
	unit   string
	tables func(size int) []string // the statements that create table t
	write  func(dir string, size int) error
	source string // in the folder, if not *.csv
	// arguments are added to CALL pgchute.load, unless client has those of "pgchute load".
	arguments string
	client    []string
	// rowsPerUnit is what the load must store, and refusal matches its error if it must fail.
	rowsPerUnit int
	refusal     *regexp.Regexp
}

var shapes = []shape{
	{name: "one-file", size: 1_000_000, unit: "rows", tables: keylessTable, write: writeSeries, rowsPerUnit: 1},
	{name: "files", size: 200, unit: "files", tables: plainTable, write: writeAlternating, rowsPerUnit: 1},
	{
		name: "files-upsert", size: 500, unit: "files", tables: plainTable, write: writeAlternating,
		arguments: ", mode => 'upsert'", rowsPerUnit: 1,
	},
	{
		name: "chain", size: 1000, unit: "rows", tables: chainTable, write: writeSeries,
		arguments: ", max_errors => 10", refusal: regexp.MustCompile("max_errors"),
	},
	{
		name: "partitions", size: 200, unit: "partitions", tables: partitionedTable, write: writeSeries,
		arguments: ", mode => 'upsert'", rowsPerUnit: 1,
	},
	{
		name: "json-rejects", size: 15, unit: "MB", tables: keylessTable, write: writeBadArray, rowsPerUnit: 1,
		client: []string{"--table", "t", "--workers", "2", "--max-errors", "-1", "--rejects", "bad.json", "in.json"},
	},
}

func keylessTable(int) []string { return []string{"CREATE TABLE t (id int, a int, b text)"} }

func plainTable(int) []string { return []string{"CREATE TABLE t (id int PRIMARY KEY, a int, b text)"} }

func chainTable(int) []string {
	return []string{"CREATE TABLE t (id int PRIMARY KEY, a int REFERENCES t)"}
}

func partitionedTable(partitions int) []string {
	statements := []string{"CREATE TABLE t (id int PRIMARY KEY, a int) PARTITION BY LIST (id)"}
	for id := range partitions {
		statements = append(statements, fmt.Sprintf("CREATE TABLE t%[1]d PARTITION OF t FOR VALUES IN (%[1]d)", id))
	}
	// Half of the file's rows are then updates.
	return append(statements, fmt.Sprintf("INSERT INTO t SELECT generate_series(0, %d, 2)", partitions-1))
}

// writeAlternating writes files of one row. Neighbours have other columns, so each file is a chunk.
func writeAlternating(dir string, files int) error {
	for id := range files {
		content := fmt.Sprintf("id,%s\n%d,1\n", []string{"a", "b"}[id%2], id)
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("%06d.csv", id)), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// writeSeries writes rows whose a is the id of the row before. That of the first row is no id.
func writeSeries(dir string, rows int) error {
	content := []byte("id,a\n")
	for id := range rows {
		content = fmt.Appendf(content, "%d,%d\n", id, id-1)
	}
	return os.WriteFile(filepath.Join(dir, "in.csv"), content, 0o600)
}

// writeBadArray writes one JSON array of 10 kB records, of which only one in a hundred has a number for a.
func writeBadArray(dir string, megabytes int) error {
	padding := strings.Repeat("x", 10_000)
	content := []byte("[")
	for id := range 100 * megabytes {
		a := `"none"`
		if id%100 == 0 {
			a = "1"
		}
		content = fmt.Appendf(content, `{"id":%d,"a":%s,"b":"%s"},`, id, a, padding)
	}
	content[len(content)-1] = ']'
	return os.WriteFile(filepath.Join(dir, "in.json"), content, 0o600)
}
