package sidecar

import (
	"encoding/json"
	"errors"
	"runtime"
	"time"

	"github.com/pgchute/pgchute/preprocess"
)

// When a load is worth more than one session. Starting workers takes some tens of milliseconds.
const (
	mostWorkers    = 8
	bytesPerWorker = 2 << 20
	// tinyLoad stays in one session even if the caller names a number of workers.
	tinyLoad = 64 << 10
)

// job holds the keys that the plan adds to the SQL helpers' job.
type job struct {
	Files        int    `json:"files"`
	FilesSkipped int    `json:"files_skipped"`
	Bytes        int64  `json:"bytes"`
	Workers      int    `json:"workers"`
	SerialReason string `json:"serial_reason,omitempty"`
	// Linked says that the load goes through workers. Then Plan is set, for resume to reuse.
	Linked bool   `json:"linked"`
	Plan   []byte `json:"plan,omitempty"`
	Runs   []run  `json:"runs,omitempty"`
	Queue  queue  `json:"queue"`
}

// run is a series of files that share a stage. Path and Bytes are those of the first.
type run struct {
	Columns []string `json:"columns"`
	Path    string   `json:"path"`
	Bytes   int64    `json:"bytes"`
}

type planAnswer struct {
	Job        job      `json:"job"`
	ZoneWanted string   `json:"zone_wanted,omitempty"`
	Notices    []string `json:"notices,omitempty"`
}

func plan(dir folder, argument string) (*planAnswer, error) {
	r, err := readRequest(dir, argument)
	if err == nil {
		err = dir.renew()
	}
	if err != nil {
		return nil, err
	}
	p, err := r.plan(dir)
	if err != nil {
		return nil, onServer(err)
	}
	defer p.Close()
	a := &planAnswer{Notices: p.Notices(), ZoneWanted: p.ZoneWanted()}
	if err := a.Job.lay(p, &r); err != nil {
		return nil, err
	}
	stored, err := json.Marshal(p)
	if err != nil {
		return nil, err
	}
	if a.Job.Linked && r.Stored == nil {
		a.Job.Plan = stored
	}
	s := summary{Label: r.Label, Started: time.Now(), Bytes: a.Job.Bytes, Idle: len(a.Job.Queue.Tasks) == 0}
	for _, e := range r.Ledger {
		s.Earlier.add(progress{Rows: e.Rows, Bytes: p.Weight(e.Chunk), Sums: e.Sums})
	}
	return a, errors.Join(dir.write("plan", stored), dir.save("summary", s))
}

// plan makes a plan, or reopens the stored one.
func (r *request) plan(dir folder) (*preprocess.Plan, error) {
	if r.Stored == nil {
		target, err := preprocess.ParseTarget(r.Target)
		if err != nil {
			return nil, err
		}
		return preprocess.NewPlan([]string{r.Source}, r.options, target, preprocess.Selection{Spool: string(dir), AllowEmpty: r.AllowEmpty, Loaded: r.Loaded})
	}
	p := &preprocess.Plan{}
	if err := json.Unmarshal(r.Stored, p); err != nil {
		return nil, err
	}
	var done []preprocess.Chunk
	for _, e := range r.Ledger {
		done = append(done, e.Chunk)
	}
	if p.Exclude(done); p.Done(preprocess.Cursor{}) {
		return p, nil
	}
	return p, p.Verify()
}

// lay chooses the workers, and cuts their first tasks.
func (j *job) lay(p *preprocess.Plan, r *request) (err error) {
	j.Files, j.Bytes = p.Size()
	j.FilesSkipped = p.LeftOut()
	j.Workers, j.SerialReason = r.chooseWorkers(p)
	at := position{Workers: j.Workers, Placed: r.Tolerant || r.Keyed}
	for _, e := range r.Ledger {
		at.Number = max(at.Number, e.Number+1)
	}
	if j.Queue, err = fill(p, at); err != nil {
		return err
	}
	tasks := len(j.Queue.Tasks)
	if j.Queue.Next == nil && tasks < j.Workers {
		if j.Workers = max(tasks, 1); tasks == 1 {
			j.SerialReason = "the input makes a single chunk: it is small, or one file that cannot be split (compressed, UTF-16 or a JSON array)"
		}
	}
	j.Linked = j.Workers > 1 || r.Stepwise && r.FreeConnections >= 2 && (tasks > 1 || j.Queue.Next != nil)
	if j.Linked || tasks == 0 {
		j.SerialReason = ""
	}
	if r.Keyed && tasks > 0 {
		inputs := p.Inputs()
		for _, each := range p.Runs() {
			j.Runs = append(j.Runs, run{Columns: each.Columns, Path: inputs[each.First].Path, Bytes: inputs[each.First].Bytes})
		}
	}
	return nil
}

func (r *request) chooseWorkers(p *preprocess.Plan) (workers int, serialReason string) {
	if r.Workers == 1 {
		return 1, ""
	}
	work, wanted := p.Work(), r.Workers
	sized := r.given["chunk_size"] != nil
	if wanted == 0 {
		if wanted = min(mostWorkers, runtime.GOMAXPROCS(0)); wanted == 1 {
			return 1, "the server has one core; the argument workers overrides this"
		}
		if !sized {
			wanted = min(wanted, int(work/bytesPerWorker))
		}
	}
	switch {
	case wanted < 2 || work < tinyLoad && !sized:
		return 1, "the input is too small to gain from workers"
	case r.FreeConnections < 3:
		return 1, "too few connections are free; a parallel load needs one for each worker and one more"
	}
	return min(wanted, r.FreeConnections-1), ""
}
