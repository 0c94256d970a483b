package sidecar

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"

	"github.com/pgchute/pgchute/preprocess"
)

// When a load is worth more than one session. Starting workers takes some tens of milliseconds.
const (
	mostWorkers    = 8
	bytesPerWorker = 2 << 20
	// tinyLoad stays in one session even if the caller names a number of workers.
	tinyLoad = 64 << 10
)

type request struct {
	Source  string          `json:"source"`
	Options json.RawMessage `json:"options"`
	Target  json.RawMessage `json:"target"`
	// Workers is 0 if the caller left it open.
	Workers         int `json:"workers"`
	FreeConnections int `json:"free_connections"`

	given   map[string]any
	options preprocess.Options
}

func loadRequest(dir folder) (r request, err error) {
	if err := dir.load("request", &r); err != nil {
		return r, err
	}
	decoder := json.NewDecoder(bytes.NewReader(r.Options))
	decoder.UseNumber()
	if decoder.Decode(&r.given) != nil {
		return r, &preprocess.Error{Code: "22023", Message: "options must be a JSON object", Hint: `Write them like '{"delimiter": ";"}'.`}
	}
	if r.options, err = preprocess.ParseOptions(r.given); err != nil {
		return r, err
	}
	if !filepath.IsAbs(r.Source) {
		return r, &preprocess.Error{Code: "42602", Message: fmt.Sprintf("source must be an absolute path on the server, not %q", r.Source)}
	}
	return r, nil
}

// onServer makes clear whose files were looked for.
func onServer(err error) error {
	var e *preprocess.Error
	if errors.As(err, &e) && (e.Code == "58P01" || e.Code == "42501") {
		e.Message += "; it is the database server that looked"
		e.Hint = `The path must be on the server's machine, and readable by its OS user. For a file on the client, use psql's \copy with "pgchute emit".`
	}
	return err
}

// job holds the keys that the plan adds to the SQL helpers' job.
type job struct {
	Files        int    `json:"files"`
	Bytes        int64  `json:"bytes"`
	Workers      int    `json:"workers"`
	SerialReason string `json:"serial_reason,omitempty"`
}

type planAnswer struct {
	Job        job      `json:"job"`
	Queue      queue    `json:"queue"`
	ZoneWanted string   `json:"zone_wanted,omitempty"`
	Notices    []string `json:"notices,omitempty"`
}

func plan(dir folder) (*planAnswer, error) {
	r, err := loadRequest(dir)
	if err != nil {
		return nil, err
	}
	target, err := preprocess.ParseTarget(r.Target)
	if err != nil {
		return nil, err
	}
	p, err := preprocess.NewPlan([]string{r.Source}, r.options, target, preprocess.Selection{Spool: string(dir)})
	if err != nil {
		return nil, onServer(err)
	}
	defer p.Close()
	a := &planAnswer{Notices: p.Notices(), ZoneWanted: p.ZoneWanted()}
	a.Job.Files, a.Job.Bytes = p.Size()
	a.Job.Workers, a.Job.SerialReason = r.chooseWorkers(p)
	if a.Queue, err = fill(p, position{Workers: a.Job.Workers}); err != nil {
		return nil, err
	}
	if tasks := len(a.Queue.Tasks); a.Queue.Next == nil && tasks < a.Job.Workers {
		if a.Job.Workers = tasks; tasks == 1 {
			a.Job.SerialReason = "the input makes a single chunk: it is small, or one file that cannot be split (compressed, UTF-16 or a JSON array)"
		}
	}
	return a, dir.save("plan", p)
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

// describe needs no clean-up step, as it removes the folder before it starts to read.
func describe(dir folder) (*preprocess.Description, error) {
	r, err := loadRequest(dir)
	if err := errors.Join(err, dir.remove()); err != nil {
		return nil, err
	}
	description, err := preprocess.Describe([]string{r.Source}, r.options)
	return description, onServer(err)
}
