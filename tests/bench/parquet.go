package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

// parquets load the input as a Parquet file that DuckDB has written with its defaults.
var parquets = against([]string{"orders", "metrics"},
	contender{name: "duckdb", serial: true, prepare: fromParquet(copyFromDuckDB)},
	contender{name: "parquet", program: sidecar, prepare: fromParquet(callOnParquet)},
	contender{name: "client-parquet", program: sidecar, prepare: fromParquet(commandOnParquet)})

func callOnParquet(_ *input, path string, workers int) (job, error) {
	call := fmt.Sprintf("CALL pgchute.load('t', %s, workers => %d)", cluster.Literal(path), workers)
	return job{scripts: []string{call}, reports: true}, nil
}

func commandOnParquet(in *input, path string, workers int) (job, error) {
	return job{command: []string{in.cluster.Binary, "load", "--table=t", fmt.Sprint("--workers=", workers), path}}, nil
}

func copyFromDuckDB(_ *input, path string, _ int) (job, error) {
	words, err := cluster.DuckDB(fmt.Sprintf("COPY (FROM %s) TO '/dev/stdout' (FORMAT csv, HEADER false)",
		cluster.Literal(path)))
	for i, word := range words {
		words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	script := fmt.Sprintf("COPY t FROM PROGRAM %s (FORMAT csv)", cluster.Literal(strings.Join(words, " ")))
	return job{scripts: []string{script}}, err
}

func fromParquet(newJob func(in *input, path string, workers int) (job, error)) preparer {
	return func(_ context.Context, in *input, workers int) (job, error) {
		path, err := in.derive("input.parquet", func(path string) error {
			return cluster.RunDuckDB(fmt.Sprintf(`CREATE TABLE t (%s);
				COPY t FROM %s (HEADER false, AUTO_DETECT false, ESCAPE '"', ALLOW_QUOTED_NULLS false);
				COPY t TO %s`,
				strings.Replace(in.workload.Columns, "at timestamptz", `"at" timestamptz`, 1), // a key word of DuckDB's
				cluster.Literal(in.path), cluster.Literal(path)))
		})
		if err != nil {
			return job{}, err
		}
		return newJob(in, path, workers)
	}
}
