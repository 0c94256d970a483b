package preprocess

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"iter"
	"math"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
)

// The parts of a Scan are processes that cannot talk, and start at different
// moments. So a record's part follows from its file's path and the bytes before
// it alone: a file that grows, or a new one, cannot make them lose or repeat a row.

// Parts take turns at stripes, which start small so that first rows come at once.
const (
	firstStripe   = 64 << 10
	largestStripe = 4 << 20
)

// share returns the part's chunks of the one file of p, and perhaps a filter for their rows.
func (s *Scan) share(p *Plan) (iter.Seq2[Chunk, error], func(*batch.Batch)) {
	whole := func(yield func(Chunk, error) bool) { yield(p.wholeFile(0), nil) }
	if s.Parts < 2 {
		return whole, nil
	}
	turn := firstTurn(p.c.Files[0].Source.Path, s.Spread, s.Parts)
	switch {
	case p.splittable(0):
		return s.stripes(p, turn), nil
	case s.Spread == 0:
		return whole, dealer(s.Part, s.Parts)
	case turn == s.Part-1:
		return whole, nil
	}
	return func(func(Chunk, error) bool) {}, nil
}

func (s *Scan) stripes(p *Plan, turn int) iter.Seq2[Chunk, error] {
	return func(yield func(Chunk, error) bool) {
		size := int64(firstStripe)
		for at, n := (Cursor{}), 0; at.File == 0; n++ {
			if n > 0 && n%s.Parts == 0 {
				size = min(2*size, largestStripe)
			}
			chunk, err := p.cut(&at, cmp.Or(int64(p.c.Options.ChunkSize), size))
			if (err != nil || (turn+n)%s.Parts == s.Part-1) && !yield(chunk, err) || err != nil {
				return
			}
		}
	}
}

// firstTurn returns the part, from 0, that a file starts with.
func firstTurn(path string, spread uint32, parts int) int {
	sum := sha256.Sum256(append(binary.BigEndian.AppendUint32(nil, spread), path...))
	return int(binary.BigEndian.Uint32(sum[:]) % uint32(parts))
}

// Balance returns the Spread that gives the parts the most even shares of the
// listed files, if those that cannot be split each go to one part. With too few
// files it returns 0, at which every part reads them and keeps its turn of the rows.
func (s *Scan) Balance() (spread uint32) {
	const tries = 64
	if s.Parts < 2 || len(s.files) < s.Parts {
		return 0
	}
	best := int64(math.MaxInt64)
	for try := uint32(1); try <= tries; try++ {
		loads := make([]int64, s.Parts)
		for _, f := range s.files {
			loads[firstTurn(f.path, try, s.Parts)] += f.info.Size()
		}
		if heaviest := slices.Max(loads); heaviest < best {
			best, spread = heaviest, try
		}
	}
	return spread
}
