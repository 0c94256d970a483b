package preprocess

import (
	"cmp"
	"slices"
)

// place is a boundary between chunks. Offset 0 is before a file's preamble, and has no line.
type place struct {
	File   int   `json:"file"`
	Offset int64 `json:"offset,omitempty"`
	Line   int64 `json:"line,omitempty"`
}

func (a place) compare(b place) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Offset, b.Offset))
}

// stretch is the input from one place up to another.
type stretch struct {
	From place `json:"from"`
	To   place `json:"to"`
}

// stretch returns all that c stands for, with any preamble and footer.
func (c Chunk) stretch() stretch {
	s := stretch{place{File: c.File}, place{File: c.Through + 1}}
	if c.Line > 0 && !c.First {
		s.From = place{c.File, c.Start, c.Line}
	}
	if c.Line > 0 && !c.Last {
		s.To = place{c.File, c.End, c.LastLine + 1}
	}
	return s
}

// within returns the offsets that s covers in one of its files.
func (s stretch) within(file int, size int64) (from, to int64) {
	if to = size; file == s.To.File {
		to = s.To.Offset
	}
	if file == s.From.File {
		from = s.From.Offset
	}
	return from, to
}

// Exclude makes Split and Done pass over the input of chunks that Split made
// earlier, given in any order. It replaces the list of an earlier call.
func (p *Plan) Exclude(done []Chunk) {
	stretches := make([]stretch, len(done))
	for i, c := range done {
		stretches[i] = c.stretch()
	}
	slices.SortFunc(stretches, func(a, b stretch) int { return a.From.compare(b.From) })
	var merged []stretch
	for _, s := range stretches {
		if last := len(merged) - 1; last < 0 || merged[last].To.compare(s.From) < 0 {
			merged = append(merged, s)
		} else if merged[last].To.compare(s.To) < 0 {
			merged[last].To = s.To
		}
	}
	p.c.Excluded = merged
}

// ahead returns the first input from the cursor on that is not excluded, as far as it is unbroken.
func (p *Plan) ahead(at Cursor) stretch {
	free := stretch{place{at.File, at.Offset, at.Line}, place{File: len(p.c.Files)}}
	for _, s := range p.c.Excluded {
		if free.From.compare(s.From) < 0 {
			free.To = s.From
			break
		}
		if free.From.compare(s.To) < 0 {
			free.From = s.To
		}
	}
	return free
}
