package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

// sample is the cost of one run.
type sample struct {
	wall, cpu time.Duration
}

// runOnce fills a new table t. Its sessions are new too, and are opened before
// the clock starts; any that the contender opens for itself are timed.
func (b *bench) runOnce(ctx context.Context, e *entry) (sample, error) {
	err := b.exec(ctx, "DROP TABLE IF EXISTS t", e.workload.FilledSQL("t", e.job.fill), e.job.setup, "CHECKPOINT")
	if err == nil && b.cluster.Nodes != nil {
		err = b.exec(ctx, "SELECT run_command_on_workers('CHECKPOINT')")
	}
	if err != nil {
		return sample{}, err
	}
	definition, err := b.definition(ctx)
	if err != nil {
		return sample{}, err
	}
	var sessions []*pgx.Conn
	for range e.job.scripts {
		conn, err := b.cluster.Connect(ctx, "postgres")
		if err != nil {
			return sample{}, err
		}
		defer conn.Close(ctx)
		sessions = append(sessions, conn)
	}

	cpuBefore, start := cpuTime(), time.Now()
	if e.job.command != nil {
		err = b.runCommand(ctx, e.job.command)
	} else {
		err = runScripts(ctx, sessions, e.job.scripts)
	}
	wall := time.Since(start)
	s := sample{wall, cpuTime() - cpuBefore}

	if err == nil && e.job.reports {
		e.note, err = loadNote(ctx, sessions[0], e.workers)
	}
	if err != nil {
		return s, err
	}
	after, err := b.definition(ctx)
	if err == nil && after != definition {
		err = fmt.Errorf("changed the table from %q to %q", definition, after)
	}
	return s, err
}

// definition describes what a job could shed to gain speed: the logging of t, and its valid indexes and constraints.
func (b *bench) definition(ctx context.Context) (text string, err error) {
	err = b.admin.QueryRow(ctx, `SELECT string_agg(part, '; ' ORDER BY part) FROM (
		SELECT 'persistence ' || relpersistence::text FROM pg_class WHERE oid = to_regclass('t')
		UNION ALL SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = to_regclass('t') AND indisvalid
		UNION ALL SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = to_regclass('t')
	) AS parts (part)`).Scan(&text)
	return text, err
}

func runScripts(ctx context.Context, sessions []*pgx.Conn, scripts []string) error {
	errs := make([]error, len(scripts))
	var running sync.WaitGroup
	for i, script := range scripts {
		running.Go(func() { _, errs[i] = sessions[i].Exec(ctx, script) })
	}
	running.Wait()
	return errors.Join(errs...)
}

func (b *bench) runCommand(ctx context.Context, command []string) error {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env = b.cluster.Env("postgres")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %.500s", err, out)
	}
	return nil
}

// loadNote says where a load fell short of the parallel binary path, which
// would otherwise pass for mere slowness.
func loadNote(ctx context.Context, conn *pgx.Conn, asked int) (string, error) {
	var textRows, workers, rejected int
	if err := conn.QueryRow(ctx, "SELECT text_rows, workers, rows_rejected FROM pgchute.last_load()").Scan(&textRows, &workers, &rejected); err != nil {
		return "", err
	}
	var notes []string
	if workers != asked {
		notes = append(notes, fmt.Sprintf("used %d of the workers", workers))
	}
	if textRows > 0 {
		notes = append(notes, fmt.Sprintf("%d rows went as text", textRows))
	}
	if rejected > 0 {
		notes = append(notes, fmt.Sprintf("%d rejects", rejected))
	}
	return strings.Join(notes, "; "), nil
}
