package main

import (
	"context"
	"fmt"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

var (
	onIndexed    = []string{"orders-indexed"}
	onRealTables = []string{"orders-indexed", "orders-keys"}
)

// refreshes put the file's rows in place of all that a table has.
var refreshes = against(onRealTables,
	contender{name: "refresh-copy", task: "TRUNCATE and COPY", serial: true, prepare: overOldRows(truncateAndCopy)},
	contender{name: "refresh-expert", serial: true, prepare: overOldRows(recreateAndCopy)},
	uncharted(bySQL("truncate", "mode => 'truncate'")),
	bySQL("rebuild", "mode => 'truncate', rebuild => true"),
	bySQL("replace", "mode => 'replace'"),
	byClient("client-rebuild", "--mode=truncate", "--rebuild"),
	byClient("client-replace", "--mode=replace"))

// snapshots bring a table up to date with a file of all its rows, of which few have changed.
var snapshots = against(onIndexed,
	contender{name: "snapshot-copy", task: "COPY and ON CONFLICT", serial: true, prepare: prepareSnapshot(false)},
	contender{name: "snapshot-expert", serial: true, prepare: prepareSnapshot(true)},
	bySQL("sync", "mode => 'sync', key => '{id}'"),
	byClient("client-sync", "--mode=sync", "--key=id"))

func bySQL(name, arguments string) contender {
	return contender{name: name, program: sidecar, prepare: overOldRows(func(in *input, workers int) job {
		return job{scripts: []string{in.loadCall(in.path, workers, ", "+arguments)}, reports: true}
	})}
}

func byClient(name string, flags ...string) contender {
	return uncharted(contender{name: name, program: sidecar, prepare: overOldRows(func(in *input, workers int) job {
		return job{command: in.loadCommand(in.path, workers, flags...)}
	})})
}

func truncateAndCopy(in *input, _ int) job {
	return job{scripts: []string{"TRUNCATE t; " + in.workload.CopySQL("t", in.path)}}
}

// recreateAndCopy is the fastest that plain SQL offers: one transaction makes the table anew,
// copies frozen rows, and only then adds the indexes and keys, with as much memory as pgchute gives them.
// It does not analyze.
func recreateAndCopy(in *input, _ int) job {
	frozen := fmt.Sprintf("COPY t FROM %s (FORMAT csv, FREEZE)", cluster.Literal(in.path))
	const start = "SET LOCAL maintenance_work_mem = '256MB'; DROP TABLE t; "
	return job{scripts: []string{start + in.workload.FilledSQL("t", frozen)}}
}

func prepareSnapshot(skipUnchanged bool) preparer {
	return func(ctx context.Context, in *input, _ int) (job, error) {
		script, err := in.onConflictScript(ctx, skipUnchanged)
		if err != nil {
			return job{}, err
		}
		return in.withOldRows(ctx, job{scripts: []string{script}})
	}
}

func overOldRows(newJob func(in *input, workers int) job) preparer {
	return func(ctx context.Context, in *input, workers int) (job, error) {
		return in.withOldRows(ctx, newJob(in, workers))
	}
}

// withOldRows has j start on a vacuumed table of the file's rows, one in a hundred with another comment.
func (in *input) withOldRows(ctx context.Context, j job) (job, error) {
	path, err := in.derive("old.bin", func(path string) error {
		return in.exec(ctx, fmt.Sprintf(`CREATE TEMP TABLE old_rows (%s) ON COMMIT DROP; %s;
			UPDATE old_rows SET comment = 'stale' WHERE id %% 100 = 1;
			COPY (TABLE old_rows ORDER BY id) TO %s (FORMAT binary)`,
			in.workload.Columns, in.workload.CopySQL("old_rows", in.path), cluster.Literal(path)))
	})
	j.fill = fmt.Sprintf("COPY t FROM %s (FORMAT binary, FREEZE)", cluster.Literal(path))
	j.setup = "VACUUM ANALYZE t"
	return j, err
}
