package split

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/plan"
)

// Stripes start small, so that the first rows come at once, and double with each round.
const (
	firstStripe   = 64 << 10
	largestStripe = 4 << 20
)

// Part is one of several processes that share out the rows of files, though they cannot talk to each other.
// They agree because each makes the same cuts. Which rows a part gets is promised, and must not change.
type Part struct {
	// Number counts from 1. With a Count below 2 the part gets every row.
	Number, Count int
}

// Visitor gets each chunk of a Part. If filter is not nil, it must be applied to each
// batch of the chunk, where it removes the rows of other parts.
type Visitor func(c Chunk, filter func(*batch.Batch)) error

// Block visits the part's share of a file that is cut into one block for each part.
func (part Part) Block(p *plan.Plan, file int, visit Visitor) error {
	f := p.File(file)
	if part.Count < 2 || !f.Splittable() {
		return visit(WholeFile(p, file), part.roundRobin())
	}
	size := f.Source.Size/int64(part.Count) + 1
	s := part.splitter(p, file, func(Cursor) int64 { return size })
	for number := 1; s.at.File == file; number++ {
		chunk, err := s.Next()
		if err != nil {
			return err
		}
		// A cut that stops short has met an overlong record. Going on would leave the file's end to no part.
		if !chunk.Last && chunk.End-chunk.Start < size {
			return fault.InFile(f.Source.Path, batch.TooLarge(p.Options.RecordLimit()).AtLine(s.at.Line))
		}
		if number == part.Number {
			return visit(chunk, nil)
		}
	}
	return nil
}

// Stripes visits the part's share of a file whose chunks go to the parts in turn.
//
// A record's part follows from the file's path, the seed and the bytes before the record alone. So parts
// that start at different moments cannot lose or repeat a row when a file grows or a new one appears.
// A file that cannot be split goes to one part, or with seed 0 is read by all.
func (part Part) Stripes(p *plan.Plan, file int, seed uint32, visit Visitor) error {
	f := p.File(file)
	if part.Count < 2 || !f.Splittable() && seed == 0 {
		return visit(WholeFile(p, file), part.roundRobin())
	}
	owner := FirstOwner(f.Source.Path, seed, part.Count)
	if !f.Splittable() {
		if owner != part.Number {
			return nil
		}
		return visit(WholeFile(p, file), nil)
	}
	s := part.splitter(p, file, func(at Cursor) int64 {
		return cmp.Or(int64(p.Options.ChunkSize), min(max(2*at.Size, firstStripe), largestStripe))
	})
	for ; s.at.File == file; owner = owner%part.Count + 1 {
		chunk, err := s.Next()
		if err == nil && owner == part.Number {
			err = visit(chunk, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// FirstOwner returns the number of the part that gets a file's first stripe.
func FirstOwner(path string, seed uint32, parts int) int {
	sum := sha256.Sum256(append(binary.BigEndian.AppendUint32(nil, seed), path...))
	return int(binary.BigEndian.Uint32(sum[:])%uint32(parts)) + 1
}

// splitter starts at a splittable file, and makes rounds of one byte range for each part.
func (part Part) splitter(p *plan.Plan, file int, roundSize func(Cursor) int64) *Splitter {
	return &Splitter{plan: p, at: &Cursor{File: file}, workers: part.Count, roundSize: roundSize, rangesOnly: true}
}

// roundRobin returns a filter that keeps the part's turn of the rows, for a file that every part reads whole.
func (part Part) roundRobin() func(*batch.Batch) {
	if part.Count < 2 {
		return nil
	}
	owner := 0
	return func(b *batch.Batch) {
		kept := b.Rows[:0]
		for _, row := range b.Rows {
			owner = owner%part.Count + 1
			if owner == part.Number {
				kept = append(kept, row)
			}
		}
		b.Rows = kept
	}
}
