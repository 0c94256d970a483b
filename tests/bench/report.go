package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
)

// sidecarLimit is the most that one pgchute process may hold, whatever the file's size.
const sidecarLimit = 64e6

func conditions(p plan, serverVersion string) string {
	return fmt.Sprintf("PostgreSQL %s; %d cores, %s; scale %g; medians of %d rounds.",
		serverVersion, runtime.NumCPU(), cmp.Or(procValue("/proc/cpuinfo", "model name"), runtime.GOARCH), p.scale, p.rounds)
}

func printHeading(out io.Writer, conditions string) {
	fmt.Fprint(out, conditions, `
Speed is a multiple of plain COPY's in the same round, unless noted. CPU covers server and loader.
Peak RSS is that of the loader's largest process. Every timed contender stored the same rows.

| Workload | Contender | Workers | Speed | Spread | Time (s) | CPU (s) | Peak RSS (MB) | Notes |
|---|---|--:|--:|--:|--:|--:|--:|---|
`)
}

// printRows prints one workload's entries.
func printRows(out io.Writer, entries []*entry) {
	for _, e := range entries {
		fmt.Fprintf(out, "| %s | %s | %d | ", e.workload.Name, e.name, e.workers)
		if e.failure != nil {
			fmt.Fprintln(out, "| | | | | failed, see below |")
			continue
		}
		var walls, cpus []float64
		speeds := e.speeds(entries)
		for _, s := range e.samples {
			walls, cpus = append(walls, s.wall.Seconds()), append(cpus, s.cpu.Seconds())
		}
		fmt.Fprintf(out, "%.2f | %.2f-%.2f | %.3f | %.2f | %s | %s |\n",
			median(speeds), slices.Min(speeds), slices.Max(speeds), median(walls), median(cpus),
			e.memoryCell(), e.notes(entries))
	}
}

// find returns the one of entries that has this name and suits this number of workers, or nil if none was timed.
func find(entries []*entry, name string, workers int) *entry {
	for _, e := range entries {
		if e.name == name && (e.serial || e.workers == workers) && e.failure == nil {
			return e
		}
	}
	return nil
}

// speeds returns, for each round, how many times faster e was than the one of entries that it is measured against.
func (e *entry) speeds(entries []*entry) []float64 {
	return e.speedsAgainst(find(entries, e.baseline(), e.workers))
}

func (e *entry) speedsAgainst(rival *entry) (speeds []float64) {
	for round, s := range e.samples {
		speeds = append(speeds, rival.samples[round].wall.Seconds()/s.wall.Seconds())
	}
	return speeds
}

// millisecondsMore returns the median of what e took longer than rival in a round.
func (e *entry) millisecondsMore(rival *entry) float64 {
	var more []float64
	for round, s := range e.samples {
		more = append(more, 1000*(s.wall-rival.samples[round].wall).Seconds())
	}
	return median(more)
}

func (e *entry) notes(entries []*entry) string {
	notes := []string{e.note}
	base := find(entries, e.baseline(), e.workers)
	switch ceiling := find(entries, "ceiling", e.workers); {
	case base == e:
	case e.versus != "":
		notes = append(notes, "against "+e.versus)
	case e.job.rejects:
		notes = append(notes, fmt.Sprintf("heap %.2f of the clean one", float64(e.heap)/float64(base.heap)))
	case e.workload.Tiny:
		notes = append(notes, fmt.Sprintf("%.0f ms more than COPY", e.millisecondsMore(base)))
	case e.name == "pgchute" && ceiling != nil:
		notes = append(notes, fmt.Sprintf("%.0f%% of the ceiling", 100*median(e.speedsAgainst(ceiling))))
	}
	return strings.Trim(strings.Join(notes, "; "), "; ")
}

func (e *entry) memoryCell() string {
	switch {
	case e.program == "":
		return "-"
	case e.peakRSS == 0:
		return "too brief to see"
	}
	return fmt.Sprintf("%.0f", float64(e.peakRSS)/1e6)
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func printPeerFailures(out io.Writer, entries []*entry) {
	for _, e := range entries {
		if e.failure != nil {
			fmt.Fprintf(out, "\n- %v: %s\n", e, strings.Join(strings.Fields(e.failure.Error()), " "))
		}
	}
}

// runsSidecars tells the SQL helpers from the client, which has the same program.
func (e *entry) runsSidecars() bool { return e.program == sidecar && e.job.command == nil }

func checkMemory(entries []*entry) error {
	var errs []error
	for _, e := range entries {
		if e.runsSidecars() && e.peakRSS > sidecarLimit {
			errs = append(errs, fmt.Errorf("%v: a sidecar held %s MB, over the limit of %.0f", e, e.memoryCell(), sidecarLimit/1e6))
		}
	}
	return errors.Join(errs...)
}
