package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgchute/pgchute/tests/internal/cluster"
	"github.com/pgchute/pgchute/tests/internal/workload"
)

// bench is a cluster and a session for the untimed work.
type bench struct {
	plan    plan
	cluster *cluster.Cluster
	admin   *pgx.Conn
	s3      *cluster.S3 // while a workload needs it
	// smallBuffers says how the server is running now.
	smallBuffers bool
}

// tinyRounds multiplies the rounds of a tiny workload, whose runs are brief and vary much.
const tinyRounds = 5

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

func (p plan) config() cluster.Config { return cluster.Config{Durable: true, Settings: p.settings()} }

func startBench(ctx context.Context, p plan) (*bench, error) {
	c, err := cluster.Start(p.config())
	if err != nil {
		return nil, err
	}
	return newBench(ctx, p, c)
}

// newBench stops c if it fails.
func newBench(ctx context.Context, p plan, c *cluster.Cluster) (b *bench, err error) {
	b = &bench{plan: p, cluster: c}
	b.admin, err = c.Connect(ctx, "postgres")
	if err == nil {
		err = b.exec(ctx, "CREATE EXTENSION pgchute CASCADE")
	}
	if err != nil {
		c.Stop()
		return nil, err
	}
	return b, nil
}

// exec runs statements, each in a transaction of its own.
func (b *bench) exec(ctx context.Context, statements ...string) error {
	for _, sql := range statements {
		if _, err := b.admin.Exec(ctx, sql); err != nil {
			return err
		}
	}
	return nil
}

// checkExtension says so if the server does not have an extension that w needs.
func (b *bench) checkExtension(w workload.Workload) error {
	if w.Engine != "" {
		return cluster.CheckEngine(w.Engine)
	}
	_, err := os.Stat(filepath.Join(b.cluster.ExtensionDir, w.Extension+".control"))
	if w.Extension != "" && err != nil {
		return fmt.Errorf("it needs the extension %[1]s: set PG_CONFIG to what `.ci/get-server 18 %[1]s` prints",
			w.Extension)
	}
	return nil
}

// measureOnItsServer is measure, on servers of their own if w is for an engine.
func (b *bench) measureOnItsServer(ctx context.Context, w workload.Workload) ([]*entry, error) {
	if w.Engine == "" {
		return b.measure(ctx, w)
	}
	c, err := cluster.StartEngine(w.Engine, b.plan.config())
	if err != nil {
		return nil, err
	}
	defer c.Stop()
	own, err := newBench(ctx, b.plan, c)
	if err != nil {
		return nil, err
	}
	return own.measure(ctx, w)
}

// setBuffers restarts the server if w needs another size of shared buffers.
func (b *bench) setBuffers(ctx context.Context, w workload.Workload) (err error) {
	if b.smallBuffers == w.SmallBuffers {
		return nil
	}
	change := "ALTER SYSTEM RESET shared_buffers"
	if w.SmallBuffers {
		change = "ALTER SYSTEM SET shared_buffers = '128MB'"
	}
	if err := errors.Join(b.exec(ctx, change), b.admin.Close(ctx), b.cluster.Restart(false)); err != nil {
		return err
	}
	b.smallBuffers = w.SmallBuffers
	b.admin, err = b.cluster.Connect(ctx, "postgres")
	return err
}

// measure runs the contenders for one workload. Plain COPY's entry comes first, if any is measured against it.
func (b *bench) measure(ctx context.Context, w workload.Workload) ([]*entry, error) {
	dir := filepath.Join(b.cluster.FilesDir, w.Name)
	defer os.RemoveAll(dir)
	defer b.stopS3()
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
	againstCopy := func(e *entry) bool { return e.baseline() == plainCopy.name }
	if len(entries) > 1 && !slices.ContainsFunc(entries[1:], againstCopy) {
		entries = entries[1:]
	}
	rounds := b.plan.rounds
	if w.Tiny {
		rounds *= tinyRounds
	}
	for round := range rounds {
		for i := range entries {
			e := entries[(i+round)%len(entries)] // no contender always goes first
			if e.failure != nil {
				continue
			}
			if err := e.settle(b.timeRound(ctx, e, want)); err != nil {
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
	if err := b.setBuffers(ctx, w); err != nil {
		return nil, err
	}
	if err := errors.Join(b.exec(ctx, w.PrerequisiteSQL()), os.Mkdir(dir, 0o700)); err != nil {
		return nil, err
	}
	path, err := w.WriteFile(dir, b.plan.scale)
	if err != nil {
		return nil, err
	}
	if err := b.cluster.Share(dir); err != nil {
		return nil, err
	}
	entries := []*entry{{contender: plainCopy, workload: w, workers: 1}}
	for i, workers := range b.plan.workers {
		for _, c := range b.plan.contendersFor(w) {
			if !c.serial {
				entries = append(entries, &entry{contender: c, workload: w, workers: workers})
			} else if i == 0 {
				entries = append(entries, &entry{contender: c, workload: w, workers: 1})
			}
		}
	}
	in := &input{bench: b, workload: w, dir: dir, path: path, parts: map[int][]string{}, written: map[string]bool{}}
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
	if e.name == plainCopy.name {
		*want, err = cluster.ReadContents(ctx, b.admin, "t")
		return err
	}
	return b.compare(ctx, e, *want)
}

func (b *bench) compare(ctx context.Context, e *entry, want cluster.Contents) error {
	got, err := cluster.ReadContents(ctx, b.admin, cmp.Or(e.job.table, "t"))
	if err == nil && got != want {
		return fmt.Errorf("stored %+v, but plain COPY stored %+v", got, want)
	}
	return err
}

func (b *bench) timeRound(ctx context.Context, e *entry, want cluster.Contents) error {
	s, err := b.runOnce(ctx, e)
	if err != nil {
		return err
	}
	var rows int64
	query := "SELECT count(*), pg_relation_size(to_regclass('t')) FROM " + cmp.Or(e.job.table, "t")
	if err := b.admin.QueryRow(ctx, query).Scan(&rows, &e.heap); err != nil {
		return err
	}
	if rows != want.Rows {
		return fmt.Errorf("stored %d rows, but plain COPY stored %d", rows, want.Rows)
	}
	e.samples = append(e.samples, s)
	// A table that began full has the right number of rows even if the job did nothing.
	if e.job.fill != "" {
		return b.compare(ctx, e, want)
	}
	return nil
}
