package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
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
	versus  string
	feature bool
	// prepare does the untimed work, once for all runs.
	prepare func(ctx context.Context, in *input, workers int) (job, error)
}

// job is what gets timed: either a script for each of several sessions at
// once, or a command.
type job struct {
	scripts []string
	command []string
	// setup runs untimed on the new table t.
	setup string
	// table has the rows afterwards, if that is not t.
	table string
	// reports says that the script is a call of pgchute.load.
	reports bool
}

// input is a workload's file, in a folder that is removed after its last run.
type input struct {
	*bench
	workload  workload.Workload
	dir, path string
	parts     map[int][]string
}

const sidecar = "pgchute"

var plainCopy = contender{name: "copy", prepare: prepareCopy}

var loaders = []contender{
	{name: "split-copy", prepare: prepareSplitCopy},
	{name: "timescaledb-parallel-copy", program: "timescaledb-parallel-copy", peer: true, prepare: prepareTimescale},
	{name: "pgloader", program: "pgloader", peer: true, prepare: preparePgloader},
	{name: "pgchute", program: sidecar, prepare: preparePgchute},
	{name: "ceiling", prepare: prepareCeiling},
}

func contenders() []contender {
	all := slices.Concat(loaders, features)
	for i := len(loaders); i < len(all); i++ {
		all[i].feature = true
	}
	return all
}

func contenderNames() string {
	names := []string{plainCopy.name}
	for _, c := range contenders() {
		names = append(names, c.name)
	}
	return strings.Join(names, ", ")
}

// chooseContenders leaves out plain COPY, which always runs as the yardstick.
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
	for _, c := range chosen {
		if len(names) > 0 && c.versus != "" && !slices.Contains(names, c.versus) {
			return nil, fmt.Errorf("%s is measured against %s, so name that too", c.name, c.versus)
		}
	}
	return chosen, nil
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
