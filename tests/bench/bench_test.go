package main

import (
	"context"
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pgchute/pgchute/tests/internal/workload"
)

func startSmallBench(t *testing.T, workloads, contenders string) *bench {
	t.Helper()
	p, err := newPlan(0.001, 1, []string{"2"}, list(workloads), list(contenders))
	if err != nil {
		t.Fatal(err)
	}
	b, err := startBench(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.cluster.Stop)
	return b
}

func TestContendersAgreeInEveryFormat(t *testing.T) {
	b := startSmallBench(t, "mixed100-indexed events narrow-txt-escapes", "split-copy,pgchute,ceiling")
	for _, w := range b.plan.workloads {
		entries, err := b.measure(t.Context(), w)
		if err != nil || len(entries) != 4 {
			t.Errorf("%s: %d entries, %v", w.Name, len(entries), err)
		}
	}
}

func TestFeaturesEndWithCopysRows(t *testing.T) {
	b := startSmallBench(t, "orders", "client,bad-values,violations,upsert,attach,gzip,client-gzip")
	entries, err := b.measure(t.Context(), b.plan.workloads[0])
	if err != nil || len(entries) != 12 || entries[4].note != "12 rejects" {
		t.Fatalf("%d entries, %v", len(entries), err)
	}
	chart := drawChart("a & b", [][]*entry{entries})
	err = xml.Unmarshal([]byte(chart), new(any))
	if err != nil || !strings.Contains(chart, "pgchute, 2 workers") || strings.Contains(chart, "upsert") {
		t.Errorf("%v in:\n%s", err, chart)
	}
}

func TestParquetEndsWithCopysRows(t *testing.T) {
	b := startSmallBench(t, "orders", "parquet")
	entries, err := b.measure(t.Context(), b.plan.workloads[0])
	if err != nil || len(entries) != 2 {
		t.Fatalf("%d entries, %v", len(entries), err)
	}
}

func TestShapedAndDownloadedRowsAreChecked(t *testing.T) {
	b := startSmallBench(t, "orders", "constant,compute,s3")
	entries, err := b.measure(t.Context(), b.plan.workloads[0])
	if err != nil || len(entries) != 6 {
		t.Fatalf("%d entries, %v", len(entries), err)
	}
}

func TestRealTablesAreReportedAndDrawn(t *testing.T) {
	p, err := newPlan(0.001, 1, []string{"2"}, list("orders-indexed orders-1000"),
		list("refresh-expert truncate snapshot-expert sync client-sync default-workers"))
	if err != nil {
		t.Fatal(err)
	}
	p.chart = filepath.Join(t.TempDir(), "chart.svg")
	var out strings.Builder
	if err := p.run(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	chart, _ := os.ReadFile(p.chart)
	for _, words := range []string{
		"| orders-indexed | refresh-copy | 1 | 1.00 |", "against snapshot-copy", "ms more than COPY", "| 25 ms more |",
		"TRUNCATE and COPY", "refresh-expert</text>",
	} {
		if !strings.Contains(out.String()+string(chart), words) {
			t.Errorf("%q is not in:\n%s%s", words, &out, chart)
		}
	}
}

func TestIdleOrLossyRefreshIsCaught(t *testing.T) {
	b := startSmallBench(t, "orders-keys", "copy")
	for script, words := range map[string]string{
		"SELECT": "but plain COPY stored",
		"ALTER TABLE t DROP CONSTRAINT t_part_fkey": "changed the table",
	} {
		b.plan.contenders = []contender{{name: "careless", prepare: overOldRows(func(*input, int) job {
			return job{scripts: []string{script}}
		})}}
		if _, err := b.measure(t.Context(), b.plan.workloads[0]); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%s: got %v, want %q", script, err, words)
		}
	}
	var buffers string
	if err := b.admin.QueryRow(t.Context(), "SHOW shared_buffers").Scan(&buffers); err != nil || buffers != "128MB" {
		t.Errorf("shared_buffers is %s, %v", buffers, err)
	}
}

func TestEveryTargetCanBeMeasured(t *testing.T) {
	p, err := newPlan(1, 1, []string{"2"}, nil, []string{"targets"})
	if err != nil {
		t.Fatal(err)
	}
	p.contenders = contenders() // also the peers that this machine lacks
	var groups [][]*entry
	for _, w := range p.workloads {
		var entries []*entry
		for _, c := range append(p.contendersFor(w), plainCopy) {
			e := &entry{contender: c, workload: w, workers: 2, peakRSS: 20e6}
			e.samples = []sample{{wall: 5 * time.Second}}
			if c.program == sidecar {
				e.samples[0].wall = time.Second
			}
			entries = append(entries, e)
		}
		groups = append(groups, entries)
	}
	var out strings.Builder
	printTargets(&out, groups)
	missed := "| orders-keys | replace | refresh-copy | 5.00 | 6.00 | **missed** |"
	if text := out.String(); strings.Count(text, "| met |") != len(targets) || !strings.Contains(text, missed) {
		t.Errorf("want one target missed, and all the others and that of memory met:\n%s", text)
	}
}

func TestOneChangedValueIsCaught(t *testing.T) {
	b := startSmallBench(t, "mixed100-indexed", "copy")
	w := b.plan.workloads[0]
	b.plan.contenders = []contender{{name: "careless", prepare: func(_ context.Context, in *input, _ int) (job, error) {
		return job{scripts: []string{w.CopySQL("t", in.path) + "; UPDATE t SET c99 = -1 WHERE ctid = '(0,1)'"}}, nil
	}}}
	if _, err := b.measure(t.Context(), w); err == nil || !strings.Contains(err.Error(), "but plain COPY stored") {
		t.Errorf("got %v, want a mismatch", err)
	}

	b.plan.contenders[0].peer = true
	entries, err := b.measure(t.Context(), w)
	if err != nil || entries[1].failure == nil || len(entries[1].samples) > 0 {
		t.Errorf("a peer's mismatch must be kept and not timed: %v, %v", entries, err)
	}
}

func TestSpeedIsTheMedianOfEachRoundsRatio(t *testing.T) {
	timed := func(c contender, seconds ...time.Duration) *entry {
		e := &entry{contender: c, workload: workload.Workload{Name: "w"}, workers: 2, peakRSS: 20e6}
		for _, s := range seconds {
			e.samples = append(e.samples, sample{wall: s * time.Second, cpu: 2 * s * time.Second})
		}
		return e
	}
	var out strings.Builder
	printRows(&out, []*entry{timed(plainCopy, 4, 6, 20), timed(contender{name: "x", program: "x"}, 1, 3, 4)})
	if want := "| w | x | 2 | 4.00 | 2.00-5.00 | 3.000 | 6.00 | 20 |  |\n"; !strings.HasSuffix(out.String(), want) {
		t.Errorf("got:\n%swant it to end with:\n%s", &out, want)
	}
}

func TestMemoryLimitBindsOnlyTheSidecar(t *testing.T) {
	for _, c := range []struct {
		program string
		rss     int64
		fails   bool
	}{{sidecar, sidecarLimit, false}, {sidecar, sidecarLimit + 1, true}, {"pgloader", 1e9, false}} {
		if err := checkMemory([]*entry{{contender: contender{program: c.program}, peakRSS: c.rss}}); (err != nil) != c.fails {
			t.Errorf("%s at %d bytes: %v", c.program, c.rss, err)
		}
	}
}

func TestWatchMemorySeesAProcess(t *testing.T) {
	self, _ := readProcess(os.Getpid())
	if peak := watchMemory(self.name)(); peak < 1e6 {
		t.Errorf("peak RSS of %q = %d", self.name, peak)
	}
}
