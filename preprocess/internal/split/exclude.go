package split

import (
	"cmp"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/plan"
)

// Exclude makes Splitters pass over the input of chunks that one made earlier,
// given in any order. It replaces the list of an earlier call.
func Exclude(p *plan.Plan, done []Chunk) {
	ranges := make([]plan.Range, len(done))
	for i, c := range done {
		ranges[i] = c.extent()
	}
	excludeRanges(p, ranges)
}

// excludeRanges is Exclude for ranges, which it sorts.
func excludeRanges(p *plan.Plan, ranges []plan.Range) {
	slices.SortFunc(ranges, func(a, b plan.Range) int { return compare(a.From, b.From) })
	var merged []plan.Range
	for _, r := range ranges {
		if last := len(merged) - 1; last < 0 || compare(merged[last].To, r.From) < 0 {
			merged = append(merged, r)
		} else if compare(merged[last].To, r.To) < 0 {
			merged[last].To = r.To
		}
	}
	p.Excluded = merged
}

// Done reports whether no chunk follows the cursor.
func Done(p *plan.Plan, at Cursor) bool { return nextFree(p, at).From.File >= len(p.Files) }

// WorkLeft estimates the bytes of content from the cursor on that are not excluded.
func WorkLeft(p *plan.Plan, at Cursor) int64 {
	rest := restFrom(p, at)
	left := workIn(p, rest)
	for _, r := range p.Excluded {
		if compare(r.From, rest.From) >= 0 {
			left -= workIn(p, r)
		}
	}
	return left
}

func workIn(p *plan.Plan, r plan.Range) int64 {
	bytes := workBefore(p, r.To) - workBefore(p, r.From)
	for file := r.From.File; file < r.To.File; file++ {
		bytes += p.File(file).Work()
	}
	return bytes
}

// workBefore estimates the content of b's file up to b.
func workBefore(p *plan.Plan, b plan.Boundary) int64 {
	if b.Offset == 0 {
		return 0 // also past the last file
	}
	f := p.File(b.File)
	return f.WorkIn(storedBefore(f, b))
}

// storedBefore returns the stored bytes of f that the chunks up to b stand for.
func storedBefore(f plan.File, b plan.Boundary) int64 {
	if f.Splittable() {
		return b.Offset
	}
	return b.Stored
}

// nextFree returns the first input from the cursor on that is not excluded, as far as it is unbroken.
func nextFree(p *plan.Plan, at Cursor) plan.Range {
	free := restFrom(p, at)
	for _, r := range p.Excluded {
		if compare(free.From, r.From) < 0 {
			free.To = r.From
			break
		}
		if compare(free.From, r.To) < 0 {
			free.From = r.To
		}
	}
	return free
}

func restFrom(p *plan.Plan, at Cursor) plan.Range {
	from := plan.Boundary{File: at.File, Offset: at.Offset, Line: at.Line}
	return plan.Range{From: from, To: plan.Boundary{File: len(p.Files)}}
}

// extent returns all that c stands for, with any preamble and footer.
func (c Chunk) extent() plan.Range {
	if c.Piece != nil {
		return c.Piece.Range
	}
	r := plan.Range{From: plan.Boundary{File: c.File}, To: plan.Boundary{File: c.Through + 1}}
	if c.Line > 0 && !c.First {
		r.From = plan.Boundary{File: c.File, Offset: c.Start, Line: c.Line}
	}
	if c.Line > 0 && !c.Last {
		r.To = plan.Boundary{File: c.File, Offset: c.End, Line: c.LastLine + 1}
	}
	return r
}

// offsets returns the stored bytes that r covers in one of its files.
func offsets(r plan.Range, f plan.File) (from, to int64) {
	if f.Index == r.From.File {
		from = storedBefore(f, r.From)
	}
	if f.Index == r.To.File {
		return from, storedBefore(f, r.To)
	}
	return from, f.Source.Size
}

func compare(a, b plan.Boundary) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Offset, b.Offset))
}
