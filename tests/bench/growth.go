package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

// An input growthFactor times as large should take at most growthTarget times the CPU time.
const (
	growthFactor = 10
	growthTarget = 12
)

// reportGrowth prints the growth of CPU time and of memory for the named workloads, or for all.
func reportGrowth(ctx context.Context, out io.Writer, program string, names []string) error {
	for _, name := range names {
		isShape := slices.ContainsFunc(shapes, func(s shape) bool { return s.name == name })
		if !isShape && !slices.ContainsFunc(largeInputs, func(in largeInput) bool { return in.name == name }) {
			return fmt.Errorf("there is no growth workload %q", name)
		}
	}
	if err := reportTime(ctx, out, program, names); err != nil {
		return err
	}
	return reportMemory(ctx, out, program, names)
}

// reportTime loads each named shape, or all, once at each of two sizes, and prints a Markdown table.
// A load that misses the target or fails is a row of the table, and no error.
func reportTime(ctx context.Context, out io.Writer, program string, names []string) error {
	c, err := cluster.Start(cluster.Config{Program: program, Settings: map[string]string{"autovacuum": "off"}})
	if err != nil {
		return err
	}
	defer c.Stop()
	fmt.Fprintf(out, "CPU time on PostgreSQL %d. The target is a ratio of at most %d.\n\n", c.Version, growthTarget)
	fmt.Fprintln(out, "| Workload | Size | CPU | At ten times | Ratio | Target | Client's memory |")
	fmt.Fprintln(out, "|---|--:|--:|--:|--:|---|---|")
	for _, s := range shapes {
		if len(names) > 0 && !slices.Contains(names, s.name) {
			continue
		}
		small, err := s.measure(ctx, c, s.size)
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		large, err := s.measure(ctx, c, growthFactor*s.size)
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		fmt.Fprintln(out, growthRow(s, small, large))
	}
	return nil
}

// cost is that of one load.
type cost struct {
	cpu     time.Duration
	memory  int64 // the client's peak in bytes, or 0
	failure error // how the load differed from what its shape expects
}

func growthRow(s shape, small, large cost) string {
	start := fmt.Sprintf("| `%s` | %d %s |", s.name, s.size, s.unit)
	if small.failure != nil {
		return fmt.Sprintf("%s | | | **fails**: %v | |", start, small.failure)
	}
	if large.failure != nil {
		return fmt.Sprintf("%s %.2f s | | | **fails**: %v | |", start, small.cpu.Seconds(), large.failure)
	}
	ratio := large.cpu.Seconds() / small.cpu.Seconds()
	verdict := "met"
	if ratio > growthTarget {
		verdict = "**missed**"
	}
	memory := ""
	if large.memory > 0 {
		memory = fmt.Sprintf("%d MB, then %d MB", small.memory>>20, large.memory>>20)
	}
	return fmt.Sprintf("%s %.2f s | %.2f s | %.1f | %s | %s |",
		start, small.cpu.Seconds(), large.cpu.Seconds(), ratio, verdict, memory)
}

// measure loads one size of s into a new database.
func (s shape) measure(ctx context.Context, c *cluster.Cluster, size int) (result cost, err error) {
	database := fmt.Sprintf("%s-%d", s.name, size)
	dir := filepath.Join(c.FilesDir, database)
	if err := os.Mkdir(dir, 0o700); err != nil {
		return result, err
	}
	defer os.RemoveAll(dir)
	if err := errors.Join(s.write(dir, size), c.Share(dir)); err != nil {
		return result, err
	}
	if err := execIn(ctx, c, "postgres", fmt.Sprintf("CREATE DATABASE %q", database)); err != nil {
		return result, err
	}
	setup := append([]string{"CREATE EXTENSION pgchute CASCADE"}, s.tables(size)...)
	if err := execIn(ctx, c, database, append(setup, "CHECKPOINT")...); err != nil {
		return result, err
	}

	before := cpuTime()
	result.failure = s.load(ctx, c, database, dir)
	result.cpu = cpuTime() - before
	if result.failure == nil {
		result.failure = s.checkRows(ctx, c, database, size)
	}
	// Watching costs CPU time, so it has a load of its own.
	if s.client != nil && result.failure == nil {
		if err := execIn(ctx, c, database, "TRUNCATE t"); err != nil {
			return result, err
		}
		stopWatching := watchMemory("pgchute")
		result.failure = s.load(ctx, c, database, dir)
		result.memory = stopWatching()
	}
	return result, nil
}

// load returns nil if the load ends as s expects.
func (s shape) load(ctx context.Context, c *cluster.Cluster, database, dir string) error {
	if s.client != nil {
		const someRejects = 2 // an exit status
		cmd := c.Command("pgchute", append([]string{"load", "--dsn", c.DSN(database)}, s.client...)...)
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		if err == nil || cmd.ProcessState.ExitCode() == someRejects {
			return nil
		}
		return fmt.Errorf("%w: %.200q", err, out)
	}
	source := filepath.Join(dir, cmp.Or(s.source, "*.csv"))
	call := fmt.Sprintf("CALL pgchute.load('t', '%s', workers => 2%s)", source, s.arguments)
	err := execIn(ctx, c, database, call)
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && s.refusal != nil && s.refusal.MatchString(e.Message) {
		return nil
	}
	return err
}

func (s shape) checkRows(ctx context.Context, c *cluster.Cluster, database string, size int) error {
	conn, err := c.Connect(ctx, database)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	var rows int
	if err := conn.QueryRow(ctx, "SELECT count(*) FROM t").Scan(&rows); err != nil {
		return err
	}
	if want := size * s.rowsPerUnit; rows != want {
		return fmt.Errorf("stored %d rows, and not %d", rows, want)
	}
	return nil
}

// execIn runs statements in a new session, each in a transaction of its own.
func execIn(ctx context.Context, c *cluster.Cluster, database string, statements ...string) error {
	conn, err := c.Connect(ctx, database)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	for _, statement := range statements {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}
