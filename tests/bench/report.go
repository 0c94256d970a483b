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

func printHeading(out io.Writer, p plan, serverVersion string) {
	fmt.Fprintf(out, "PostgreSQL %s; %d cores, %s; scale %g; medians of %d rounds.\n",
		serverVersion, runtime.NumCPU(), cmp.Or(procValue("/proc/cpuinfo", "model name"), runtime.GOARCH), p.scale, p.rounds)
	fmt.Fprint(out, `Speed is a multiple of plain COPY's in the same round. CPU covers server and loader.
Peak RSS is that of the loader's largest process. Every timed contender stored the same rows.

| Workload | Contender | Workers | Speed | Spread | Time (s) | CPU (s) | Peak RSS (MB) | Notes |
|---|---|--:|--:|--:|--:|--:|--:|---|
`)
}

// printRows prints one workload's entries, the first being plain COPY's.
func printRows(out io.Writer, entries []*entry) {
	for _, e := range entries {
		fmt.Fprintf(out, "| %s | %s | %d | ", e.workload.Name, e.name, e.workers)
		if e.failure != nil {
			fmt.Fprintln(out, "| | | | | failed, see below |")
			continue
		}
		var speeds, walls, cpus []float64
		for round, s := range e.samples {
			speeds = append(speeds, entries[0].samples[round].wall.Seconds()/s.wall.Seconds())
			walls, cpus = append(walls, s.wall.Seconds()), append(cpus, s.cpu.Seconds())
		}
		fmt.Fprintf(out, "%.2f | %.2f-%.2f | %.3f | %.2f | %s | %s |\n",
			median(speeds), slices.Min(speeds), slices.Max(speeds), median(walls), median(cpus), e.memoryCell(), e.note)
	}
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

func checkMemory(entries []*entry) error {
	var errs []error
	for _, e := range entries {
		if e.program == sidecar && e.peakRSS > sidecarLimit {
			errs = append(errs, fmt.Errorf("%v: a sidecar held %s MB, over the limit of %.0f", e, e.memoryCell(), sidecarLimit/1e6))
		}
	}
	return errors.Join(errs...)
}
