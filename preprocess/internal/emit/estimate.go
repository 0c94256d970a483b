package emit

import (
	"errors"
	"math"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/plan"
	"github.com/pgchute/pgchute/preprocess/internal/read"
	"github.com/pgchute/pgchute/preprocess/internal/split"
)

// estimateSample is how many stored bytes an Estimate rests on.
const estimateSample = 8 << 20

// Estimate is the size of a Scan's files, scaled up from the first of them.
type Estimate struct {
	Rows int64
	// Work is the bytes of content.
	Work int64
	// Divisible says that parts need not all decode the same bytes.
	Divisible bool
	Notices   []string
}

// Estimate fails if a file in its sample cannot be planned. It leaves bad records for a query to report.
func (s *Scan) Estimate() (e Estimate, err error) {
	var stored, sampled, work, rows int64
	for _, l := range s.Files {
		stored += l.size
	}
	for i := 0; i < len(s.Files) && sampled < estimateSample; i++ {
		l := s.Files[i]
		p, err := s.plan(l)
		if err != nil {
			return e, fault.InFile(l.file.Path, err)
		}
		n, bytes := countFront(p, estimateSample-sampled)
		rows += n
		sampled += bytes
		work += bytes * (p.File(0).Work() / max(l.size, 1))
		e.Divisible = (len(s.Files) > 1 || p.File(0).Splittable()) && !l.file.IsCopied()
		e.Notices = append(e.Notices, p.Notices...)
		p.Close()
	}
	scale := float64(max(stored, 1)) / float64(max(sampled, 1))
	e.Rows = int64(math.Round(float64(rows) * scale))
	e.Work = int64(float64(work) * scale)
	return e, nil
}

// countFront counts the rows in about limit stored bytes of the first file, and says how many bytes those were.
func countFront(p *plan.Plan, limit int64) (rows, bytes int64) {
	if f := p.File(0); f.AsTable() != nil {
		rows, _ = f.CountRows() // a query reports the fault
		return rows, f.Source.Size
	}
	pass := chunkPass{plan: p, chunk: split.WholeFile(p, 0), metered: true}
	pass.Tolerant = true
	err := pass.run(plan.File.NullRules, func(plan.File, *batch.Batch) error {
		if pass.consumed() >= limit {
			return read.ErrStop
		}
		return nil
	})
	if err != nil && !errors.Is(err, read.ErrStop) && pass.Rows == 0 {
		return 0, 0
	}
	return pass.Rows, pass.consumed()
}
