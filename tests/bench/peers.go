package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/pgchute/pgchute/tests/internal/cluster"
	"github.com/pgchute/pgchute/tests/internal/workload"
)

func prepareTimescale(_ context.Context, in *input, workers int) (job, error) {
	command := []string{
		"timescaledb-parallel-copy", "-connection", in.cluster.DSN("postgres"),
		"-table", "t", "-file", in.path, "-workers", strconv.Itoa(workers),
	}
	if in.workload.Format == workload.Text {
		// Any option displaces the default, CSV. This one restates COPY's own.
		command = append(command, "-split", "\t", "-copy-options", `NULL '\N'`)
	}
	return job{command: command}, nil
}

func preparePgloader(_ context.Context, in *input, workers int) (job, error) {
	format, dialect := "COPY", ""
	if in.workload.Format == workload.CSV {
		format = "CSV"
		dialect = `, fields terminated by ',', fields optionally enclosed by '"', fields escaped by double-quote`
	}
	// Its "workers" counts the reader too; "concurrency" is the number of sessions.
	script := fmt.Sprintf("LOAD %s FROM '%s' INTO postgresql://%s@unix:%s:%d/postgres TARGET TABLE t WITH on error stop, workers = %d, concurrency = %d%s;\n",
		format, in.path, in.cluster.User, in.cluster.SocketDir, cluster.Port, workers+1, workers, dialect)
	path := filepath.Join(in.dir, fmt.Sprintf("pgloader-%d.load", workers))
	command := []string{"pgloader", "--quiet", "--root-dir", filepath.Join(in.dir, "pgloader"), path}
	return job{command: command}, os.WriteFile(path, []byte(script), 0o600)
}
