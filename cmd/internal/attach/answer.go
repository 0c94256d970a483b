package attach

import (
	"encoding/base64"
	"io"
	"runtime"

	"github.com/pgchute/pgchute/cmd/internal/sidecar"
	"github.com/pgchute/pgchute/preprocess"
)

// When a table gets parts unasked. The planner gives four of them a process each, and more of them fewer.
const (
	mostParts    = 4
	bytesPerPart = 16 << 20
)

type request struct {
	Spec spec `json:"spec"`
	// Parts is 0 if the caller left it open. Workers is max_parallel_workers_per_gather.
	Parts   int `json:"parts"`
	Workers int `json:"workers"`
}

type answer struct {
	Spec    string   `json:"spec,omitempty"`
	Parts   int      `json:"parts"`
	Rows    int64    `json:"rows"`
	Notices []string `json:"notices,omitempty"`
}

// Answer writes the line of JSON that pgchute._answer reads.
func Answer(args []string, out io.Writer) error {
	var a answer
	var s spec
	var err error
	if args[0] == "prepare" {
		s, err = a.prepare(args[1])
	} else {
		s, err = a.estimate(args[:3])
	}
	return sidecar.WriteAnswer(out, a, sidecar.OnServer(err), s.Encoding)
}

func (a *answer) prepare(encoded string) (spec, error) {
	var r request
	var scan preprocess.Scan
	text, err := base64.StdEncoding.DecodeString(encoded)
	if err == nil {
		err = decode(text, &r)
	}
	if err == nil {
		err = r.Spec.apply(&scan)
	}
	if err != nil {
		return r.Spec, err
	}
	e, err := scan.Estimate()
	if err != nil {
		return r.Spec, err
	}
	// A log is usually read in order, and from one moment.
	if r.Parts == 0 && e.Divisible && r.Spec.Options["partial_tail"] != "ignore" {
		r.Parts = min(r.Workers, runtime.GOMAXPROCS(0), mostParts, int(e.Work/bytesPerPart))
	}
	scan.Parts = max(r.Parts, 1)
	r.Spec.Spread = scan.Balance()
	a.Parts, a.Rows, a.Notices = scan.Parts, e.Rows, e.Notices
	a.Spec, err = r.Spec.ascii()
	return r.Spec, err
}

func (a *answer) estimate(args []string) (spec, error) {
	var scan preprocess.Scan
	s, err := open(args, &scan)
	if err != nil {
		return s, err
	}
	e, err := scan.Estimate()
	a.Parts, a.Rows = scan.Parts, e.Rows
	return s, err
}
