package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

var onOrders = []string{"orders"}

// features each end with plain COPY's rows.
var features = []contender{
	{
		name: "default-workers", only: []string{"orders", "orders-1000"}, uncharted: true,
		program: sidecar, prepare: prepareDefaultWorkers,
	},
	{
		name: "client", only: []string{"orders", "orders-distributed", "metrics-hypertable"}, versus: "pgchute",
		program: sidecar, prepare: prepareClient,
	},
	{name: "bad-values", only: onOrders, uncharted: true, program: sidecar, prepare: prepareSpoiled("x", 1000, "")},
	{
		name: "violations", only: onOrders, uncharted: true,
		program: sidecar, prepare: prepareSpoiled("-", 100, "ALTER TABLE t ADD CHECK (id > 0)"),
	},
	{name: "on-conflict", only: onOrders, versus: "on-conflict", serial: true, prepare: prepareOnConflict},
	{name: "upsert", only: onOrders, versus: "on-conflict", program: sidecar, prepare: prepareUpsert},
	{name: "file_fdw", only: onOrders, versus: "file_fdw", serial: true, prepare: prepareFileFDW},
	{name: "attach", only: onOrders, versus: "file_fdw", program: sidecar, prepare: prepareAttach},
}

func prepareDefaultWorkers(_ context.Context, in *input, _ int) (job, error) {
	return job{scripts: []string{fmt.Sprintf("CALL pgchute.load('t', %s, '%s')", cluster.Literal(in.path), in.workload.Options())}}, nil
}

func prepareClient(_ context.Context, in *input, workers int) (job, error) {
	return job{command: in.loadCommand(in.path, workers)}, nil
}

// prepareSpoiled adds a bad copy of every so many rows, with a prefix on its id.
func prepareSpoiled(prefix string, every int, setup string) preparer {
	return func(_ context.Context, in *input, workers int) (job, error) {
		path := filepath.Join(in.dir, fmt.Sprintf("spoiled-%d.csv", every))
		j := job{setup: setup, scripts: []string{in.loadCall(path, workers, ", max_errors => -1")}, reports: true}
		j.rejects = true
		clean, err := os.ReadFile(in.path)
		var spoiled []byte
		records := csv.NewReader(bytes.NewReader(clean))
		for n, start := 1, int64(0); err == nil; n++ {
			_, err = records.Read()
			record := clean[start:records.InputOffset()]
			if spoiled, start = append(spoiled, record...), records.InputOffset(); n%every == 0 && err == nil {
				spoiled = append(append(spoiled, prefix...), record...)
			}
		}
		if !errors.Is(err, io.EOF) {
			return j, err
		}
		return j, errors.Join(os.WriteFile(path, spoiled, 0o600), syncFile(path))
	}
}

// halfLoaded leaves every other row in t, with a stale comment.
func (in *input) halfLoaded() string {
	return in.workload.CopySQL("t", in.path) + "; CREATE TABLE half AS SELECT * FROM t WHERE id % 2 = 0; UPDATE half SET comment = 'stale';" +
		"TRUNCATE t; INSERT INTO t SELECT * FROM half ORDER BY id; DROP TABLE half; ALTER TABLE t ADD PRIMARY KEY (id); ANALYZE t"
}

func prepareOnConflict(ctx context.Context, in *input, _ int) (job, error) {
	script, err := in.onConflictScript(ctx, false)
	return job{setup: in.halfLoaded(), scripts: []string{script}}, err
}

// onConflictScript copies the file to a temporary table, and upserts that by its first column, id.
func (in *input) onConflictScript(ctx context.Context, skipUnchanged bool) (string, error) {
	query := fmt.Sprintf("SELECT * FROM json_to_record('{}') AS r (%s)", in.workload.Columns)
	shape, err := in.admin.PgConn().Prepare(ctx, "", query, nil)
	if err != nil {
		return "", err
	}
	var names []string
	for _, column := range shape.Fields[1:] {
		names = append(names, column.Name)
	}
	row := func(prefix string) string { return "(" + prefix + strings.Join(names, ", "+prefix) + ")" }
	script := "CREATE TEMP TABLE stage (LIKE t) ON COMMIT DROP; " + in.workload.CopySQL("stage", in.path) +
		"; INSERT INTO t TABLE stage ON CONFLICT (id) DO UPDATE SET " + row("") + " = " + row("excluded.")
	if skipUnchanged {
		script += " WHERE " + row("t.") + " IS DISTINCT FROM " + row("excluded.")
	}
	return script, nil
}

func prepareUpsert(_ context.Context, in *input, workers int) (job, error) {
	return job{setup: in.halfLoaded(), scripts: []string{in.loadCall(in.path, workers, ", mode => 'upsert'")}, reports: true}, nil
}

// scanOf needs every column of every row.
func scanOf(table string) string { return fmt.Sprintf("SELECT count(r) FROM %s AS r", table) }

func prepareFileFDW(ctx context.Context, in *input, _ int) (job, error) {
	_, err := in.admin.Exec(ctx, fmt.Sprintf(`CREATE EXTENSION IF NOT EXISTS file_fdw; CREATE SERVER IF NOT EXISTS files FOREIGN DATA WRAPPER file_fdw;
		CREATE FOREIGN TABLE IF NOT EXISTS plain (%s) SERVER files OPTIONS (filename %s, format 'csv')`, in.workload.Columns, cluster.Literal(in.path)))
	return job{scripts: []string{scanOf("plain")}, table: "plain"}, err
}

func prepareAttach(ctx context.Context, in *input, workers int) (job, error) {
	if err := in.cluster.Share(in.dir); err != nil {
		return job{}, err
	}
	table := fmt.Sprintf("attached_%d", workers)
	_, err := in.admin.Exec(ctx, fmt.Sprintf("%s; SELECT pgchute.attach('%s', %s, '%s', 'shape', %d); DROP TABLE shape",
		in.workload.CreateSQL("pg_temp.shape"), table, cluster.Literal(in.path), in.workload.Options(), workers))
	return job{scripts: []string{fmt.Sprintf("SET max_parallel_workers_per_gather = %d; %s", workers, scanOf(table))}, table: table}, err
}
