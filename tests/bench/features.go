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
	"strconv"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

// features run on the workload orders only. Each comes after what it is measured against, and ends with plain COPY's rows.
var features = []contender{
	{name: "default-workers", program: sidecar, prepare: prepareDefaultWorkers},
	{name: "client", versus: "pgchute", program: sidecar, prepare: prepareClient},
	{name: "bad-values", program: sidecar, prepare: prepareSpoiled("x", 1000, "")},
	{name: "violations", program: sidecar, prepare: prepareSpoiled("-", 100, "ALTER TABLE t ADD CHECK (id > 0)")},
	{name: "on-conflict", versus: "on-conflict", prepare: prepareOnConflict},
	{name: "upsert", versus: "on-conflict", program: sidecar, prepare: prepareUpsert},
	{name: "file_fdw", versus: "file_fdw", prepare: prepareFileFDW},
	{name: "attach", versus: "file_fdw", program: sidecar, prepare: prepareAttach},
}

const featureWorkload = "orders"

func prepareDefaultWorkers(_ context.Context, in *input, _ int) (job, error) {
	return job{scripts: []string{fmt.Sprintf("CALL pgchute.load('t', %s, '%s')", cluster.Literal(in.path), in.workload.Options())}}, nil
}

func prepareClient(_ context.Context, in *input, workers int) (job, error) {
	return job{command: []string{in.cluster.Binary, "load", "--table=t", "--format=csv", "--header=false", "--workers=" + strconv.Itoa(workers), in.path}}, nil
}

// prepareSpoiled adds a bad copy of every so many rows, with a prefix on its id.
func prepareSpoiled(prefix string, every int, setup string) func(context.Context, *input, int) (job, error) {
	return func(_ context.Context, in *input, workers int) (job, error) {
		path := filepath.Join(in.dir, fmt.Sprintf("spoiled-%d.csv", every))
		j := job{setup: setup, scripts: []string{in.loadCall(path, workers, ", max_errors => -1")}, reports: true}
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
	var changes string
	_, err := in.admin.Exec(ctx, in.workload.CreateSQL("pg_temp.shape"))
	if err == nil {
		err = in.admin.QueryRow(ctx, `SELECT string_agg(format('%1$I = excluded.%1$I', attname), ', ') FROM pg_attribute
			WHERE attrelid = 'shape'::regclass AND attnum > 1`).Scan(&changes)
	}
	if err == nil {
		_, err = in.admin.Exec(ctx, "DROP TABLE shape")
	}
	script := "CREATE TEMP TABLE stage (LIKE t) ON COMMIT DROP; " + in.workload.CopySQL("stage", in.path) +
		"; INSERT INTO t TABLE stage ON CONFLICT (id) DO UPDATE SET " + changes
	return job{setup: in.halfLoaded(), scripts: []string{script}}, err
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
