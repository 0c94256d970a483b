// Command bench times pgchute.load against other ways into PostgreSQL, in a
// throwaway cluster, and prints a Markdown table. It needs Linux's /proc.
//
// For each workload, every contender runs once as a warm-up, in which its rows
// are compared with plain COPY's and its memory is watched. The timed rounds
// then run the contenders in turn, so that a slow spell of the machine hits all
// alike. Each run has a new logged table, and starts straight after a checkpoint.
// A second table compares the results with the targets in targets.go.
//
// It exits 1 if pgchute fails, stores other rows than COPY or uses too much memory.
//
// With -growth it reports how CPU time grows with the input instead: see reportGrowth.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/pgchute/pgchute/tests/internal/cluster"
	"github.com/pgchute/pgchute/tests/internal/workload"
)

// plan is what the flags ask for.
type plan struct {
	scale      float64
	rounds     int
	workers    []int
	workloads  []workload.Workload
	contenders []contender // besides plain COPY
	// forTargets runs on each workload only the contenders that its targets need.
	forTargets bool
	// everything says that no workload was named, so that those which the server cannot run are left out.
	everything bool
	chart      string // the path of an SVG, or empty
}

func main() {
	scale := flag.Float64("scale", 1, "multiplies each workload's rows")
	rounds := flag.Int("rounds", 3, "timed runs of each contender")
	workers := flag.String("workers", "2", "list of worker counts")
	workloads := flag.String("workloads", "", "list of workloads (default all)")
	contenders := flag.String("contenders", "", "list from "+contenderNames()+
		"; or targets, for those that have one (default all that are installed)")
	chart := flag.String("chart", "", "also draw the speeds to this SVG file")
	growth := flag.Bool("growth", false, "instead, report the CPU time of awkward inputs at two sizes")
	program := flag.String("program", "", "with -growth, a pgchute to measure in place of a fresh build")
	flag.Parse()
	if *growth {
		exitOn(reportGrowth(context.Background(), os.Stdout, *program, list(*workloads)))
		return
	}

	p, err := newPlan(*scale, *rounds, list(*workers), list(*workloads), list(*contenders))
	if p.chart = *chart; flag.NArg() > 0 {
		err = fmt.Errorf("unexpected argument %q", flag.Arg(0))
	}
	if err == nil {
		err = p.run(context.Background(), os.Stdout)
	}
	exitOn(err)
}

func exitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, cluster.Explain(err))
		os.Exit(1)
	}
}

// list splits at commas and spaces.
func list(s string) []string { return strings.Fields(strings.ReplaceAll(s, ",", " ")) }

func newPlan(scale float64, rounds int, workers, workloads, contenders []string) (p plan, err error) {
	if !(scale > 0) || math.IsInf(scale, 0) || rounds < 1 || len(workers) == 0 {
		return p, errors.New("the scale must be above zero, with at least one round and one worker count")
	}
	p = plan{scale: scale, rounds: rounds}
	for _, text := range workers {
		n, err := strconv.Atoi(text)
		if err != nil || n < 1 {
			return p, fmt.Errorf("worker count %q is not a positive number", text)
		}
		p.workers = append(p.workers, n)
	}
	for _, name := range workloads {
		w, err := workload.Named(name)
		if err != nil {
			return p, err
		}
		p.workloads = append(p.workloads, w)
	}
	if p.everything = len(workloads) == 0; p.everything {
		p.workloads = workload.All()
	}
	if p.forTargets = slices.Equal(contenders, []string{"targets"}); p.forTargets {
		contenders = nil
	}
	p.contenders, err = chooseContenders(contenders)
	if err != nil || len(p.contenders) == 0 {
		return p, err
	}
	idle := func(w workload.Workload) bool { return len(p.contendersFor(w)) == 0 }
	if at := slices.IndexFunc(p.workloads, idle); at >= 0 && !p.everything {
		return p, fmt.Errorf("none of the chosen contenders runs on %s", p.workloads[at].Name)
	}
	p.workloads = slices.DeleteFunc(p.workloads, idle)
	return p, nil
}

// contendersFor returns those that run on w besides plain COPY.
func (p plan) contendersFor(w workload.Workload) []contender {
	return withBaselines(slices.DeleteFunc(slices.Clone(p.contenders), func(c contender) bool {
		return !c.runsOn(w) || p.forTargets && !inTargets(w, c)
	}))
}

// settings keep checkpoints and vacuum out of the timed runs, and let the WAL
// files of the warm-up be reused. Durability stays as shipped.
func (p plan) settings() map[string]string {
	wal := fmt.Sprintf("%.0fGB", math.Ceil(4*p.scale))
	return map[string]string{
		"shared_buffers":     "1GB",
		"max_wal_size":       wal,
		"min_wal_size":       wal,
		"checkpoint_timeout": "1d",
		"autovacuum":         "off",
		"max_connections":    strconv.Itoa(100 + 2*slices.Max(p.workers)),
	}
}

func (p plan) run(ctx context.Context, out io.Writer) error {
	b, err := startBench(ctx, p)
	if err != nil {
		return err
	}
	defer b.cluster.Stop()
	title := conditions(p, strings.Fields(b.admin.PgConn().ParameterStatus("server_version"))[0])
	printHeading(out, title)
	var groups [][]*entry
	var leftOut []error
	for _, w := range p.workloads {
		if err := b.checkExtension(w); err != nil {
			err = fmt.Errorf("%s: %w", w.Name, err)
			if !p.everything {
				return err
			}
			leftOut = append(leftOut, err)
			continue
		}
		entries, err := b.measureOnItsServer(ctx, w)
		if err != nil {
			return fmt.Errorf("%s: %w", w.Name, err)
		}
		printRows(out, entries)
		groups = append(groups, entries)
	}
	all := slices.Concat(groups...)
	printPeerFailures(out, all)
	for _, reason := range leftOut {
		fmt.Fprintf(out, "\n- Left out: %v\n", reason)
	}
	printTargets(out, groups)
	if p.chart != "" {
		err = os.WriteFile(p.chart, []byte(drawChart(title, groups)), 0o644)
	}
	return errors.Join(err, checkMemory(all))
}
