package main

import (
	"context"
	"encoding/xml"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/pgchute/pgchute/tests/internal/workload"
)

func startSmallBench(t *testing.T, contenders string) *bench {
	t.Helper()
	p, err := newPlan(0.001, 1, []string{"2"}, list("mixed100-indexed events narrow-txt-escapes"), list(contenders))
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
	b := startSmallBench(t, "split-copy,pgchute,ceiling")
	for _, w := range b.plan.workloads {
		entries, err := b.measure(t.Context(), w)
		if err != nil || len(entries) != 4 {
			t.Errorf("%s: %d entries, %v", w.Name, len(entries), err)
		}
	}
}

func TestFeaturesEndWithCopysRows(t *testing.T) {
	b := startSmallBench(t, "pgchute,client,bad-values,violations,on-conflict,upsert,file_fdw,attach")
	orders, _ := workload.Named(featureWorkload)
	entries, err := b.measure(t.Context(), orders)
	if err != nil || len(entries) != 9 || entries[4].note != "12 rejects" {
		t.Fatalf("%d entries, %v", len(entries), err)
	}
	chart := drawChart("a & b", [][]*entry{entries})
	if err := xml.Unmarshal([]byte(chart), new(any)); err != nil || !strings.Contains(chart, "pgchute (2)") || strings.Contains(chart, "upsert") {
		t.Errorf("%v in:\n%s", err, chart)
	}
}

func TestOneChangedValueIsCaught(t *testing.T) {
	b := startSmallBench(t, "copy")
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
