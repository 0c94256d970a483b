package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

// smallRecord is the smaller of the two sizes of a large record.
const smallRecord = 10 << 20

// largeInput is a file with large records, for a table t whose columns are largeTable.
type largeInput struct {
	name string
	// content has @ in place of a large text. A gzip file has it repeats times, or once.
	file, content string
	repeats       int
	table         string // if t differs
	mode          string
	maxErrors     int
	// rows is what the load must store, and refusal is in its error if it must fail.
	rows    int
	refusal string
}

const (
	largeTable = "id int PRIMARY KEY, note text, at point, CHECK (id > 0)"
	csvStart   = "id,note,at\n1,a,\n"
)

var largeInputs = []largeInput{
	{name: "record", file: "in.csv", content: csvStart + "2,@,\n", rows: 2},
	{name: "record-beside-bad", file: "in.csv", content: csvStart + "2,b,bad\n3,@,\n", maxErrors: 1, rows: 2},
	{name: "record-upsert", file: "in.csv", content: csvStart + "2,@,\n", mode: "upsert", maxErrors: 1, rows: 2},
	{
		name: "record-json", file: "in.json", maxErrors: 1, rows: 1,
		content: `[{"id":1,"note":"@","at":null},{"id":2,"note":"b","at":"bad"}]`,
	},
	{name: "record-rejected", file: "in.csv", content: csvStart + "2,@,bad\n", maxErrors: 1, rows: 1},
	{name: "record-bad-value", file: "in.csv", content: csvStart + "2,b,@\n", maxErrors: 1, rows: 1},
	{name: "record-refused", file: "in.csv", content: csvStart + "-2,@,\n", maxErrors: 1, rows: 1},
	{
		name: "records-gzip", file: "in.json.gz", table: "note text", rows: 12,
		content: `{"note":"@"}` + "\n", repeats: 12,
	},
	{name: "open-quote", file: "in.csv.gz", content: csvStart + "2,\"@@@@", refusal: "max_record"},
}

// reportMemory loads each named input, or all, with both loaders at two sizes, and prints a Markdown table.
func reportMemory(ctx context.Context, out io.Writer, program string, names []string) error {
	inputs := slices.DeleteFunc(slices.Clone(largeInputs), func(in largeInput) bool {
		return len(names) > 0 && !slices.Contains(names, in.name)
	})
	if len(inputs) == 0 {
		return nil
	}
	// A backend's resident size includes the shared buffers that it has used.
	settings := map[string]string{"autovacuum": "off", "shared_buffers": "16MB", "log_min_messages": "fatal"}
	c, err := cluster.Start(cluster.Config{Program: program, Settings: settings})
	if err != nil {
		return err
	}
	defer c.Stop()
	fmt.Fprintf(out, "\nPeak memory with records of %d MB, then of ten times that.\n\n", smallRecord>>20)
	fmt.Fprintln(out, "| Workload | SQL: backend | SQL: sidecar | Client: backend | Client |")
	fmt.Fprintln(out, "|---|--:|--:|--:|--:|")
	for _, in := range inputs {
		small, err := in.measure(ctx, c, smallRecord)
		if err != nil {
			return fmt.Errorf("%s: %w", in.name, err)
		}
		large, err := in.measure(ctx, c, growthFactor*smallRecord)
		if err != nil {
			return fmt.Errorf("%s: %w", in.name, err)
		}
		fmt.Fprintf(out, "| `%s` |", in.name)
		for i := range large {
			multiple := float64(large[i]) / (growthFactor * smallRecord)
			fmt.Fprintf(out, " %d, %d MB (%.1f×) |", small[i]>>20, large[i]>>20, multiple)
		}
		fmt.Fprintln(out)
	}
	return nil
}

// measure returns the peaks of a backend and of the binary, first with the SQL helpers and then with the client.
func (in largeInput) measure(ctx context.Context, c *cluster.Cluster, size int) (peaks []int64, err error) {
	path, err := c.WriteFile(in.file, in.spell(size))
	if err != nil {
		return nil, err
	}
	defer os.Remove(path)
	for _, client := range []bool{false, true} {
		s := in.shape(path, size, client)
		err := execIn(ctx, c, "postgres", "CREATE EXTENSION IF NOT EXISTS pgchute CASCADE",
			"DROP TABLE IF EXISTS t", fmt.Sprintf("CREATE TABLE t (%s)", cmp.Or(in.table, largeTable)))
		if err != nil {
			return nil, err
		}
		backend, binary := watchMemory("postgres"), watchMemory("pgchute")
		err = s.load(ctx, c, "postgres", filepath.Dir(path))
		peaks = append(peaks, backend(), binary())
		if err != nil && in.refusal != "" && strings.Contains(err.Error(), in.refusal) {
			err = nil
		}
		if err := errors.Join(err, s.checkRows(ctx, c, "postgres", in.rows)); err != nil {
			return nil, err
		}
	}
	return peaks, nil
}

// shape says how to load the file. Its unit is a row.
func (in largeInput) shape(path string, size int, client bool) shape {
	mode := cmp.Or(in.mode, "append")
	limit := size + 1000
	s := shape{source: filepath.Base(path), rowsPerUnit: 1}
	options := fmt.Sprintf(`{"max_record": %d}`, limit)
	s.arguments = fmt.Sprintf(", options => '%s', mode => '%s', max_errors => %d", options, mode, in.maxErrors)
	if client {
		flags := fmt.Sprintf("--max-record %d --mode %s --max-errors %d", limit, mode, in.maxErrors)
		s.client = append(strings.Fields(flags), "--table", "t", "--workers", "2", "--rejects", "rejects", path)
	}
	return s
}

// spell returns the file's bytes. The large text is random, so that the server cannot compress it.
func (in largeInput) spell(size int) []byte {
	random := make([]byte, base64.StdEncoding.DecodedLen(size))
	_, _ = rand.NewChaCha8([32]byte{}).Read(random)
	content := bytes.ReplaceAll([]byte(in.content), []byte("@"), base64.StdEncoding.AppendEncode(nil, random))
	if filepath.Ext(in.file) != ".gz" {
		return content
	}
	var member bytes.Buffer
	w, _ := gzip.NewWriterLevel(&member, gzip.NoCompression)
	_, _ = w.Write(content) // a buffer takes everything
	_ = w.Close()
	return bytes.Repeat(member.Bytes(), max(in.repeats, 1))
}
