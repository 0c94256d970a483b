package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/pgchute/pgchute/tests/internal/workload"
)

// targetWorkers is the number of workers for which the targets are set.
const targetWorkers = 2

// target is what a contender should reach against a rival. For a tiny workload the goal is the most
// milliseconds that it may take longer. For any other it is the least multiple of the rival's speed.
type target struct {
	workload, contender, rival string
	goal                       float64
}

var targets = []target{
	{"orders-indexed", "replace", "refresh-copy", 4.2},
	{"orders-indexed", "replace", "refresh-expert", 1},
	{"orders-indexed", "rebuild", "refresh-expert", 1},
	{"orders-keys", "replace", "refresh-copy", 6},
	{"orders-keys", "replace", "refresh-expert", 1},
	{"orders-keys", "rebuild", "refresh-copy", 5},
	{"orders-keys", "rebuild", "refresh-expert", 1},
	{"orders-indexed", "sync", "snapshot-copy", 3.5},
	{"orders-indexed", "sync", "snapshot-expert", 1},
	{"embeddings", "pgchute", "copy", 3.5},
	{"orders", "gzip", "zcat", 1.8},
	{"orders", "s3", "pgchute", 0.8},
	{"orders", "parquet", "pgchute", 1},
	{"orders", "parquet", "duckdb", 2.5},
	{"metrics", "parquet", "pgchute", 1},
	{"metrics", "parquet", "duckdb", 2.5},
	{"orders", "constant", "pgchute", 0.95},
	{"orders", "compute", "insert-select", 1.4},
	{"orders", "violations", "copy", 1},
	{"mixed100", "pgchute", "ceiling", 0.85},
	{"mixed100-indexed", "pgchute", "ceiling", 0.85},
	{"orders", "pgchute", "ceiling", 0.85},
	{"metrics", "pgchute", "ceiling", 0.72},
	{"metrics-hypertable", "pgchute", "timescaledb-parallel-copy", 1},
	{"orders-distributed", "pgchute", "copy", 1},
	{"orders-1000", "default-workers", "copy", 25},
}

// inTargets reports whether a target needs c to run on w.
func inTargets(w workload.Workload, c contender) bool {
	return slices.ContainsFunc(targets, func(t target) bool {
		return t.workload == w.Name && (t.contender == c.name || t.rival == c.name)
	})
}

// printTargets prints a row for each target that the groups of entries have measured. A miss is no error.
func printTargets(out io.Writer, groups [][]*entry) {
	var rows string
	for _, t := range targets {
		for _, entries := range groups {
			rows += t.row(entries)
		}
	}
	var peak int64
	for _, e := range slices.Concat(groups...) {
		if e.runsSidecars() {
			peak = max(peak, e.peakRSS)
		}
	}
	if peak > 0 {
		rows += fmt.Sprintf("| all | the largest sidecar | | %.0f MB | %.0f MB | %s |\n",
			float64(peak)/1e6, sidecarLimit/1e6, verdict(peak <= sidecarLimit))
	}
	if rows != "" {
		fmt.Fprintf(out, "\nThe targets are set for scale 1, %d workers and as many cores.\n\n", targetWorkers)
		fmt.Fprint(out, "| Workload | Contender | Against | Measured | Target | |\n|---|---|---|--:|--:|---|\n", rows)
	}
}

// row is empty unless the entries of one workload hold both sides of t.
func (t target) row(entries []*entry) string {
	e, rival := find(entries, t.contender, targetWorkers), find(entries, t.rival, targetWorkers)
	if e == nil || rival == nil || e.workload.Name != t.workload {
		return ""
	}
	start := fmt.Sprintf("| %s | %s | %s |", t.workload, t.contender, t.rival)
	if e.workload.Tiny {
		more := e.millisecondsMore(rival)
		return fmt.Sprintf("%s %.0f ms more | %.0f ms more | %s |\n", start, more, t.goal, verdict(more <= t.goal))
	}
	speed := median(e.speedsAgainst(rival))
	return fmt.Sprintf("%s %.2f | %.2f | %s |\n", start, speed, t.goal, verdict(speed >= t.goal))
}

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "**missed**"
}
