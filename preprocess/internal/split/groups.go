package split

import (
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/format"
	"github.com/pgchute/pgchute/preprocess/internal/plan"
)

// groupsAhead are the groups of a table that follow a line.
type groupsAhead struct {
	file   int
	line   int64
	groups []format.Group
}

// moveTo reads the groups of f, unless they are at hand, and drops those before line.
func (a *groupsAhead) moveTo(f plan.File, line int64) (err error) {
	if a.groups == nil || a.file != f.Index {
		*a = groupsAhead{file: f.Index, line: 1}
		if a.groups, err = f.AsTable().Groups(f.Source); err != nil {
			return err
		}
	}
	for len(a.groups) > 0 && a.line < line {
		a.take()
	}
	if len(a.groups) == 0 || a.line != line {
		return fault.New(fault.FileChanged, "file changed after reading began: no row group starts at row %d", line)
	}
	return nil
}

func (a *groupsAhead) take() {
	a.line += a.groups[0].Rows
	a.groups = a.groups[1:]
}

// cutGroups is cutStored for a table. The lines of its chunk say which rows to read, and the bytes only what share
// of the file's size and checksum it stands for.
func (s *Splitter) cutGroups(f plan.File, end int64) (Chunk, error) {
	chunk := WholeFile(s.plan, f.Index)
	chunk.Start, chunk.Line = s.at.Offset, max(s.at.Line, 1)
	ahead := &s.groups
	if err := ahead.moveTo(f, chunk.Line); err != nil {
		return Chunk{}, err
	}
	size := s.at.Size
	if !s.rangesOnly {
		size /= f.WorkIn(1)
	}
	ahead.take()
	for len(ahead.groups) > 0 && ahead.groups[0].Start < min(chunk.Start+size, end) {
		ahead.take()
	}
	chunk.Records, chunk.LastLine = ahead.line-chunk.Line, ahead.line-1
	chunk.First, chunk.Last = chunk.Start == 0, len(ahead.groups) == 0
	if chunk.Last {
		chunk.End = f.Source.Size
		s.at.moveTo(plan.Boundary{File: f.Index + 1})
	} else {
		chunk.End = ahead.groups[0].Start
		s.at.moveTo(plan.Boundary{File: f.Index, Offset: chunk.End, Line: ahead.line})
	}
	return chunk, nil
}
