package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/tests/internal/cluster"
	"github.com/pgchute/pgchute/tests/internal/workload"
)

// contender is one way to fill table t.
type contender struct {
	name string
	// program is the process, outside the server, whose memory is watched.
	program string
	// peer marks another project's loader: it may be missing, reads no JSON,
	// and its failure is reported without ending the benchmark.
	peer bool
	// versus names the contender whose time this one's is compared with, if not plain COPY.
	versus string
	// task says what a baseline does, for the chart. Only those measured against a baseline with a task are drawn.
	task string
	// uncharted keeps a contender out of the chart.
	uncharted bool
	// only lists the workloads to run on. Without it, they are all but the tiny ones.
	only []string
	// serial marks a contender that has no use for a number of workers.
	serial  bool
	prepare preparer
}

// preparer does a contender's untimed work, once for all runs.
type preparer func(ctx context.Context, in *input, workers int) (job, error)

// against has contenders run on some workloads only, measured against the first of them.
func against(workloads []string, contenders ...contender) []contender {
	for i := range contenders {
		contenders[i].only, contenders[i].versus = workloads, contenders[0].name
	}
	return contenders
}

func uncharted(c contender) contender {
	c.uncharted = true
	return c
}

// job is what gets timed: either a script for each of several sessions at
// once, or a command.
type job struct {
	scripts []string
	command []string
	// fill gives the new table t its old rows, before it has indexes, and setup runs after that. Neither is timed.
	fill, setup string
	// table has the rows afterwards, if that is not t.
	table string
	// reports says that the script is a call of pgchute.load.
	reports bool
	// rejects says that some rows fail, which could leave dead ones in the heap.
	rejects bool
}

// input is a workload's file, in a folder that is removed after its last run.
type input struct {
	*bench
	workload  workload.Workload
	dir, path string
	parts     map[int][]string
	// written holds the paths of the other files that contenders share.
	written map[string]bool
}

const sidecar = "pgchute"

var plainCopy = contender{name: "copy", task: "COPY", serial: true, prepare: prepareCopy}

var loaders = []contender{
	{name: "split-copy", prepare: prepareSplitCopy},
	{name: "timescaledb-parallel-copy", program: "timescaledb-parallel-copy", peer: true, prepare: prepareTimescale},
	{name: "pgloader", program: "pgloader", peer: true, prepare: preparePgloader},
	{name: "pgchute", program: sidecar, prepare: preparePgchute},
	{name: "ceiling", prepare: prepareCeiling},
}

func contenders() []contender {
	return slices.Concat(loaders, features, shapings, gzips, parquets, objects, refreshes, snapshots)
}

// runsOn reports whether c can be measured on w.
func (c contender) runsOn(w workload.Workload) bool {
	if c.only != nil {
		return slices.Contains(c.only, w.Name)
	}
	return !w.Tiny && (!c.peer || w.Format != workload.JSON)
}

// baseline names the contender that c is measured against. That of a baseline is itself.
func (c contender) baseline() string { return cmp.Or(c.versus, plainCopy.name) }

func contenderNames() string {
	names := []string{plainCopy.name}
	for _, c := range contenders() {
		names = append(names, c.name)
	}
	return strings.Join(names, ", ")
}

// chooseContenders returns those named, or all that are installed. It leaves out plain COPY, which always runs.
func chooseContenders(names []string) ([]contender, error) {
	for _, name := range names {
		if !slices.Contains(list(contenderNames()), name) {
			return nil, fmt.Errorf("no contender %q: choose from %s", name, contenderNames())
		}
	}
	var chosen []contender
	for _, c := range contenders() {
		var missing error
		if c.peer {
			_, missing = exec.LookPath(c.program)
		}
		switch named := slices.Contains(names, c.name); {
		case named && missing != nil:
			return nil, missing
		case named, len(names) == 0 && missing == nil:
			chosen = append(chosen, c)
		}
	}
	return chosen, nil
}

// withBaselines puts before each of chosen the contender that it is measured against, if that is missing.
func withBaselines(chosen []contender) (all []contender) {
	for _, c := range chosen {
		for _, base := range contenders() {
			isBase := func(other contender) bool { return other.name == base.name }
			if base.name == c.versus && !slices.ContainsFunc(chosen, isBase) && !slices.ContainsFunc(all, isBase) {
				all = append(all, base)
			}
		}
		all = append(all, c)
	}
	return all
}

func prepareCopy(_ context.Context, in *input, _ int) (job, error) {
	return job{scripts: []string{in.workload.CopySQL("t", in.path)}}, nil
}

func preparePgchute(_ context.Context, in *input, workers int) (job, error) {
	return job{scripts: []string{in.loadCall(in.path, workers, "")}, reports: true}, nil
}

func (in *input) loadCall(path string, workers int, more string) string {
	return fmt.Sprintf("CALL pgchute.load('t', %s, '%s', workers => %d%s)", cluster.Literal(path), in.workload.Options(), workers, more)
}

// loadCommand is loadCall for the client, and for CSV.
func (in *input) loadCommand(path string, workers int, flags ...string) []string {
	command := []string{in.cluster.Binary, "load", "--table=t", "--format=csv", "--header=false"}
	return slices.Concat(command, flags, []string{fmt.Sprintf("--workers=%d", workers), path})
}

// derive returns the path of a file beside the input, which write makes the first time that it is asked for.
func (in *input) derive(name string, write func(path string) error) (string, error) {
	path := filepath.Join(in.dir, name)
	if in.written[path] {
		return path, nil
	}
	in.written[path] = true
	if err := write(path); err != nil {
		return "", err
	}
	return path, syncFile(path)
}

func prepareSplitCopy(_ context.Context, in *input, workers int) (job, error) {
	parts, err := in.split(workers)
	var j job
	for _, part := range parts {
		j.scripts = append(j.scripts, in.workload.CopySQL("t", part))
	}
	return j, err
}

// prepareCeiling has the server itself write the binary files, so that the
// ceiling owes nothing to pgchute's encoders.
func prepareCeiling(ctx context.Context, in *input, workers int) (job, error) {
	parts, err := in.split(workers)
	if err != nil {
		return job{}, err
	}
	var j job
	for _, part := range parts {
		binary := part + ".bin"
		if _, err := in.admin.Exec(ctx, fmt.Sprintf("CREATE TEMP TABLE part (%s) ON COMMIT DROP; %s; COPY part TO %s (FORMAT binary)",
			in.workload.Columns, in.workload.CopySQL("part", part), cluster.Literal(binary))); err != nil {
			return job{}, err
		}
		if err := syncFile(binary); err != nil {
			return job{}, err
		}
		j.scripts = append(j.scripts, fmt.Sprintf("COPY t FROM %s (FORMAT binary)", cluster.Literal(binary)))
	}
	return j, nil
}

// split returns the input as n files.
func (in *input) split(n int) ([]string, error) {
	if in.parts[n] == nil {
		parts, err := in.workload.WriteParts(in.dir, in.plan.scale, n)
		if err != nil {
			return nil, err
		}
		in.parts[n] = parts
	}
	return in.parts[n], in.cluster.Share(in.dir)
}

// syncFile keeps the kernel from writing a new file out during a timed run.
func syncFile(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return f.Sync()
}
