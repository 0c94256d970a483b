//go:build linux

// Package core measures the sidecar alone, on one core and with no server:
//
//	go test ./tests/bench/core -run - -bench . -benchtime 20x
//
// Rates are by the CPU time of one thread, the kernel's reading of the file included.
package core

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"os"
	"runtime"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/pgchute/pgchute/preprocess"
	"github.com/pgchute/pgchute/scan"
	"github.com/pgchute/pgchute/tests/internal/workload"
)

// benchScale gives files of some megabytes, which outgrow a core's own caches.
const benchScale = 0.1

// input is a workload's file, planned.
type input struct {
	path string
	plan *preprocess.Plan
	rows int64
}

func prepare(tb testing.TB, w workload.Workload, scale float64, more map[string]any) input {
	tb.Helper()
	path, errFile := w.WriteFile(tb.TempDir(), scale)
	errJSON := json.Unmarshal([]byte(w.Options()), &more)
	options, errOptions := preprocess.ParseOptions(more)
	target, errTarget := preprocess.ParseSchema(w.Columns)
	check(tb, errors.Join(errFile, errJSON, errOptions, errTarget))
	plan, err := preprocess.NewPlan([]string{path}, options, target, preprocess.Selection{})
	check(tb, err)
	return input{path, plan, int64(w.Rows(scale))}
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func (in input) emit(tb testing.TB, text bool) {
	if o := in.plan.Emit(io.Discard, preprocess.Chunk{Text: text}, preprocess.Manner{}); o.Rows != in.rows || o.Error != nil {
		tb.Fatalf("wrote %d rows of %d: %+v", o.Rows, in.rows, o)
	}
}

func (in input) findBoundaries(tb testing.TB) {
	for at := (preprocess.Cursor{}); !in.plan.Done(at); {
		_, err := in.plan.Split(&at, 1)
		check(tb, err)
	}
}

func (in input) scanFields(tb testing.TB) {
	f, err := os.Open(in.path)
	check(tb, err)
	defer f.Close()
	scanner, buf := scan.New(scan.Dialect{Delimiter: ",", Quote: '"'}), make([]byte, 64<<10)
	var blocks []scan.Block
	var marks []scan.Mark
	for err == nil {
		var n int
		n, err = io.ReadFull(f, buf)
		for stride := range slices.Chunk(buf[:n], 4096) {
			blocks = scanner.Scan(blocks[:0], stride)
			marks = scan.AppendMarks(marks[:0], blocks, 0)
		}
	}
}

func (in input) readWithEncodingCSV(tb testing.TB) {
	f, err := os.Open(in.path)
	check(tb, err)
	defer f.Close()
	r := csv.NewReader(f)
	r.ReuseRecord = true
	for err == nil {
		_, err = r.Read()
	}
	if !errors.Is(err, io.EOF) {
		tb.Fatal(err)
	}
}

// cpuSeconds returns the CPU time that work takes on the calling thread.
func cpuSeconds(tb testing.TB, work func(testing.TB)) float64 {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var before, after unix.Timespec
	check(tb, unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &before))
	work(tb)
	check(tb, unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &after))
	return float64(after.Nano()-before.Nano()) / 1e9
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

// BenchmarkAgainstEncodingCSV gives each stage as a multiple of encoding/csv
// merely reading the same file. Ratios are taken within a round.
func BenchmarkAgainstEncodingCSV(b *testing.B) {
	orders, err := workload.Named("orders")
	check(b, err)
	in := prepare(b, orders, benchScale, map[string]any{"chunk_size": "4000000"})
	stages := map[string]func(testing.TB){
		"x-boundaries": in.findBoundaries,
		"x-fields":     in.scanFields,
		"x-binary":     func(tb testing.TB) { in.emit(tb, false) },
	}
	ratios := map[string][]float64{}
	for b.Loop() {
		standard := cpuSeconds(b, in.readWithEncodingCSV)
		for name, stage := range stages {
			ratios[name] = append(ratios[name], standard/cpuSeconds(b, stage))
		}
	}
	for name := range stages {
		b.ReportMetric(median(ratios[name]), name)
	}
}

func BenchmarkEmit(b *testing.B) {
	eachWorkload(b, func(tb testing.TB, in input) { in.emit(tb, false) })
}

func BenchmarkEmitText(b *testing.B) {
	eachWorkload(b, func(tb testing.TB, in input) { in.emit(tb, true) })
}

func BenchmarkSplit(b *testing.B) {
	eachWorkload(b, func(tb testing.TB, in input) { in.findBoundaries(tb) })
}

// distinctFiles leaves out the workloads that repeat another's file, or whose types only a server can tell.
func distinctFiles() []workload.Workload {
	return slices.DeleteFunc(workload.All(), func(w workload.Workload) bool {
		return !w.Bare() || w.Tiny || w.Extension != "" || w.Engine != ""
	})
}

func eachWorkload(b *testing.B, work func(testing.TB, input)) {
	for _, w := range distinctFiles() {
		b.Run(w.Name, func(b *testing.B) {
			in := prepare(b, w, benchScale, map[string]any{"chunk_size": "1000000"})
			var times []float64
			for b.Loop() {
				times = append(times, cpuSeconds(b, func(tb testing.TB) { work(tb, in) }))
			}
			_, size := in.plan.Size()
			b.ReportMetric(float64(size)/1e6/median(times), "MB/cpu-s")
		})
	}
}

func TestEmitAllocatesNothingPerRow(t *testing.T) {
	for _, w := range distinctFiles() {
		// Buffers still grow in the first batches, so compare two files that both have several.
		small, large := prepare(t, w, 0.02, nil), prepare(t, w, 0.04, nil)
		for _, text := range []bool{false, true} {
			count := func(in input) int64 { return int64(testing.AllocsPerRun(1, func() { in.emit(t, text) })) }
			if extra, rows := count(large)-count(small), large.rows-small.rows; extra > min(rows/100, 50) {
				t.Errorf("%s, text %t: %d more rows took %d more allocations", w.Name, text, rows, extra)
			}
		}
	}
}
