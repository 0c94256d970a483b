package preprocess

import (
	"errors"
	"math"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/normalize"
)

// estimateSample is how many stored bytes an Estimate rests on.
const estimateSample = 8 << 20

// Estimate is the size of a Scan's files, judged by the first of them.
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
	for _, f := range s.files {
		stored += f.info.Size()
	}
	for i := 0; i < len(s.files) && sampled < estimateSample; i++ {
		p, err := s.plan(s.files[i])
		if err != nil {
			return e, inFile(s.files[i].path, err)
		}
		n, bytes := p.countFront(estimateSample - sampled)
		rows, sampled, work = rows+n, sampled+bytes, work+bytes*(p.weight(0)/max(s.files[i].info.Size(), 1))
		e.Divisible, e.Notices = len(s.files) > 1 || p.splittable(0), append(e.Notices, p.Notices()...)
		p.Close()
	}
	scale := float64(max(stored, 1)) / float64(max(sampled, 1))
	e.Rows, e.Work = int64(math.Round(float64(rows)*scale)), int64(float64(work)*scale)
	return e, nil
}

// countFront counts the rows in about limit stored bytes of the first file, and says how many bytes those were.
func (p *Plan) countFront(limit int64) (rows, bytes int64) {
	s := pass{plan: p, chunk: p.wholeFile(0), metered: true, rules: func(int) normalize.Rules { return p.nullRules(0) }}
	s.batch.Tolerant = true
	s.visit = func(int, *batch.Batch) error {
		if s.consumed() >= limit {
			return errStop
		}
		return nil
	}
	if err := s.run(); err != nil && !errors.Is(err, errStop) && s.rows == 0 {
		return 0, 0
	}
	return s.rows, s.consumed()
}
