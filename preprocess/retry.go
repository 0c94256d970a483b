package preprocess

import (
	"fmt"
	"iter"
	"path/filepath"

	"github.com/pgchute/pgchute/preprocess/internal/excerpt"
	"github.com/pgchute/pgchute/preprocess/internal/plan"
)

// Templates returns what it takes to read some records of p's files again, once those are gone. Files that
// are written alike share a template, and positions says which each has. It is nil if its file cannot be read.
func (p *Plan) Templates() (templates [][]byte, positions []int) { return excerpt.Templates(&p.plan) }

// KeptRecord is a record that a load has kept: its Line, and its Raw bytes as in [Aside].
type KeptRecord = excerpt.Record

// KeptRecords are some records of the file at Path, in their order there. Template comes from [Plan.Templates].
type KeptRecords struct {
	Path     string
	Template []byte
	Records  iter.Seq[KeptRecord]
}

// NewPlanOfKept is [NewPlan] for records that are kept apart from their files. It copies them into the folder spool.
// They are read as their files were, unless o says otherwise, and they keep their paths and lines.
func NewPlanOfKept(files []KeptRecords, o Options, target *Target, spool string) (*Plan, error) {
	r := plan.Request{Options: o.set, Target: target.internal()}
	for i, f := range files {
		x, err := excerpt.Write(filepath.Join(spool, fmt.Sprint("kept.", i)), f.Path, f.Template, o.set, f.Records)
		if err != nil {
			return nil, err
		}
		r.Excerpts = append(r.Excerpts, x)
	}
	p, err := plan.New(r)
	if err != nil {
		return nil, err
	}
	return &Plan{*p}, nil
}
