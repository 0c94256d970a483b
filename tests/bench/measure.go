package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/jackc/pgx/v5"

	"github.com/pgchute/pgchute/tests/internal/cluster"
	"github.com/pgchute/pgchute/tests/internal/workload"
)

// bench is a cluster and a session for the untimed work.
type bench struct {
	plan    plan
	cluster *cluster.Cluster
	admin   *pgx.Conn
}

// entry is one contender at one worker count on one workload: a row of the table.
type entry struct {
	contender
	workload workload.Workload
	workers  int
	job      job

	samples []sample // one a round
	peakRSS int64    // bytes; 0 if no process was seen
	heap    int64    // bytes of t after the latest run
	note    string
	failure error // a peer's, which ends its runs
}

func (e *entry) String() string {
	return fmt.Sprintf("%s on %s, workers = %d", e.name, e.workload.Name, e.workers)
}

func startBench(ctx context.Context, p plan) (*bench, error) {
	c, err := cluster.Start(cluster.Config{Durable: true, Settings: p.settings()})
	if err != nil {
		return nil, err
	}
	admin, err := c.Connect(ctx, "postgres")
	if err == nil {
		_, err = admin.Exec(ctx, "CREATE EXTENSION pgchute CASCADE")
	}
	if err != nil {
		c.Stop()
		return nil, err
	}
	return &bench{p, c, admin}, nil
}

// measure runs every contender on one workload. Plain COPY's entry comes first.
func (b *bench) measure(ctx context.Context, w workload.Workload) ([]*entry, error) {
	dir := filepath.Join(b.cluster.FilesDir, w.Name)
	defer os.RemoveAll(dir)
	entries, err := b.prepare(ctx, w, dir)
	if err != nil {
		return nil, err
	}
	var want cluster.Contents
	for _, e := range entries {
		if err := e.settle(b.warmUp(ctx, e, &want)); err != nil {
			return nil, err
		}
	}
	for round := range b.plan.rounds {
		for i := range entries {
			e := entries[(i+round)%len(entries)] // no contender always goes first
			if e.failure != nil {
				continue
			}
			if err := e.settle(b.timeRound(ctx, e, want.Rows)); err != nil {
				return nil, err
			}
		}
	}
	return entries, nil
}

// settle keeps a peer's failure for the report and passes any other on.
func (e *entry) settle(err error) error {
	if err == nil || e.peer {
		e.failure = err
		return nil
	}
	return fmt.Errorf("%s, workers = %d: %w", e.name, e.workers, err)
}

func (b *bench) prepare(ctx context.Context, w workload.Workload, dir string) ([]*entry, error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	path, err := w.WriteFile(dir, b.plan.scale)
	if err != nil {
		return nil, err
	}
	entries := []*entry{{contender: plainCopy, workload: w, workers: 1}}
	for _, workers := range b.plan.workers {
		for _, c := range b.plan.contenders {
			if (!c.peer || w.Format != workload.JSON) && (!c.feature || w.Name == featureWorkload) {
				entries = append(entries, &entry{contender: c, workload: w, workers: workers})
			}
		}
	}
	in := &input{bench: b, workload: w, dir: dir, path: path, parts: map[int][]string{}}
	for _, e := range entries {
		if e.job, err = e.prepare(ctx, in, e.workers); err != nil {
			return nil, fmt.Errorf("prepare %s: %w", e.name, err)
		}
	}
	return entries, b.cluster.Share(dir)
}

// warmUp does what would disturb a timed run: it watches memory and compares
// the rows with want, which plain COPY's run sets.
func (b *bench) warmUp(ctx context.Context, e *entry, want *cluster.Contents) error {
	stopWatching := watchMemory(e.program)
	_, err := b.runOnce(ctx, e)
	e.peakRSS = stopWatching()
	if err != nil {
		return err
	}
	got, err := cluster.ReadContents(ctx, b.admin, cmp.Or(e.job.table, "t"))
	if err != nil {
		return err
	}
	if e.name == plainCopy.name {
		*want = got
	}
	if got != *want {
		return fmt.Errorf("stored %+v, but plain COPY stored %+v", got, *want)
	}
	return nil
}

func (b *bench) timeRound(ctx context.Context, e *entry, wantRows int64) error {
	s, err := b.runOnce(ctx, e)
	if err != nil {
		return err
	}
	var rows int64
	if err := b.admin.QueryRow(ctx, "SELECT count(*), pg_relation_size('t') FROM "+cmp.Or(e.job.table, "t")).Scan(&rows, &e.heap); err != nil {
		return err
	}
	if rows != wantRows {
		return fmt.Errorf("stored %d rows, but plain COPY stored %d", rows, wantRows)
	}
	e.samples = append(e.samples, s)
	return nil
}
