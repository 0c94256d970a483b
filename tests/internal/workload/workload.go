// Package workload generates the reference load files, the same bytes on every
// run, and gives the SQL that creates their tables and loads them by plain COPY.
//
//	mixed100          100 columns of mixed types, 1 KB a row; also with four indexes
//	orders            16 columns, with quoted commas, quotes and newlines; also with four indexes,
//	                  with two foreign keys besides, and cut to 1,000 rows, and distributed by Citus
//	metrics           a timestamp and eight full-precision floats; also as a hypertable
//	events            JSON lines into nine typed columns
//	embeddings        a pgvector column of 768 floats
//	wide-*, narrow-*  4 KB and 2-6 byte lines, plain or dense with escapes
package workload

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

// Format is a file format, spelled as its file name extension.
type Format string

// The formats. No workload has a header line.
const (
	CSV  Format = "csv"
	Text Format = "txt" // COPY's text format
	JSON Format = "ndjson"
)

// Workload is one kind of file and the table that it fills.
type Workload struct {
	Name   string
	Format Format
	// Columns is the column list of CREATE TABLE.
	Columns string
	// Extension, if not empty, is one that the columns need.
	Extension string
	// Engine, if not empty, is the extension that has the table, on a server that cluster.StartEngine starts.
	Engine string
	// SmallBuffers asks for a server with the default 128 MB of shared buffers, which the indexes outgrow.
	SmallBuffers bool
	// Tiny says that the rows are so few that start-up is all the work. No scale changes their number.
	Tiny bool

	convert string   // gives the table, whose name is %s, to the engine
	unique  []string // each is the column list of an index
	indexed []string
	keys    []foreignKey
	rows    int
	row     func(w *bytes.Buffer, r *rand.Rand, n int)
}

// foreignKey refers from a column to a table of the ids from 0 up to, but not including, ids.
type foreignKey struct {
	column string
	ids    int
}

const (
	ordersColumns  = "id bigint, part integer, supplier integer, line smallint, quantity numeric(15,2), price numeric(15,2), discount numeric(15,2), tax numeric(15,2), flag char(1), status char(1), shipped date, promised date, received date, handling varchar(25), mode varchar(10), comment text"
	metricsColumns = "at timestamptz, device integer, v1 float8, v2 float8, v3 float8, v4 float8, v5 float8, v6 float8, v7 float8, v8 float8"
	eventsColumns  = "id bigint, visit uuid, at timestamptz, kind text, amount numeric(12,2), score float8, ok boolean, note text, tags text[]"
)

// All returns every workload.
func All() []Workload {
	orders := Workload{Name: "orders", Format: CSV, Columns: ordersColumns, rows: 1_200_000, row: ordersRow}
	tiny := orders
	tiny.Name, tiny.Tiny, tiny.rows = "orders-1000", true, 1000
	indexed := orders
	indexed.Name, indexed.SmallBuffers = "orders-indexed", true
	indexed.unique, indexed.indexed = []string{"id"}, []string{"part", "shipped", "supplier, price"}
	keyed := indexed
	keyed.Name, keyed.keys = "orders-keys", []foreignKey{{"part", 200_000}, {"supplier", 10_000}}
	distributed := orders
	distributed.Name, distributed.Engine = "orders-distributed", cluster.Citus
	distributed.convert = "SELECT create_distributed_table('%s', 'id')"
	metrics := Workload{Name: "metrics", Format: CSV, Columns: metricsColumns, rows: 1_000_000, row: metricsRow}
	hypertable := metrics
	hypertable.Name, hypertable.Engine = "metrics-hypertable", cluster.TimescaleDB
	hypertable.convert = "SELECT create_hypertable('%s', by_range('at'))"
	return []Workload{
		{Name: "mixed100", Format: CSV, Columns: mixedColumns(), rows: 150_000, row: mixedRow},
		{Name: "mixed100-indexed", Format: CSV, Columns: mixedColumns(), rows: 150_000, row: mixedRow, indexed: []string{"c0", "c1", "c4", "c8"}},
		orders, indexed, keyed, tiny, distributed, metrics, hypertable,
		{Name: "events", Format: JSON, Columns: eventsColumns, rows: 600_000, row: eventsRow},
		{
			Name: "embeddings", Format: CSV, Columns: "id integer, title text, v vector(768)", Extension: "vector",
			rows: 20_000, row: embeddingsRow,
		},
		{Name: "wide-txt", Format: Text, Columns: "v text", rows: 40_000, row: fixed(strings.Repeat("A", 4096))},
		{Name: "wide-txt-escapes", Format: Text, Columns: "v text", rows: 40_000, row: fixed(strings.Repeat(`A\\A`, 1024))},
		{Name: "wide-csv", Format: CSV, Columns: "v text", rows: 40_000, row: fixed(strings.Repeat("A", 4096))},
		{Name: "wide-csv-quotes", Format: CSV, Columns: "v text", rows: 40_000, row: fixed(`"` + strings.Repeat(`A""A`, 1023) + `AA"`)},
		{Name: "narrow-txt", Format: Text, Columns: "v text", rows: 6_000_000, row: fixed("AA")},
		{Name: "narrow-txt-escapes", Format: Text, Columns: "v text", rows: 6_000_000, row: fixed(`A\\A`)},
		{Name: "narrow-csv", Format: CSV, Columns: "v text", rows: 6_000_000, row: fixed("AA")},
		{Name: "narrow-csv-quotes", Format: CSV, Columns: "v text", rows: 6_000_000, row: fixed(`"A""A"`)},
	}
}

// Named returns the workload of that name.
func Named(name string) (Workload, error) {
	var names []string
	for _, w := range All() {
		if w.Name == name {
			return w, nil
		}
		names = append(names, w.Name)
	}
	return Workload{}, fmt.Errorf("no workload %q: choose from %s", name, strings.Join(names, ", "))
}

// Rows returns the number of rows at a scale. Scale 1 is a few seconds of COPY.
func (w Workload) Rows(scale float64) int {
	if w.Tiny {
		return w.rows
	}
	return int(float64(w.rows) * scale)
}

// Bare reports whether the table has no index.
func (w Workload) Bare() bool { return len(w.indexed) == 0 }
