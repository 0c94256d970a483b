package emit

import (
	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/normalize"
	"github.com/pgchute/pgchute/preprocess/internal/plan"
	"github.com/pgchute/pgchute/preprocess/internal/read"
	"github.com/pgchute/pgchute/preprocess/internal/source"
	"github.com/pgchute/pgchute/preprocess/internal/split"
)

// Sum is a chunk's share of a file's checksum.
type Sum struct {
	File  int   `json:"file"`
	Value int64 `json:"value"`
}

// Count is what a chunk has read of one file. Blank counts the blank lines and comments among Read.
type Count struct {
	File        int
	Read, Blank int64
}

// chunkPass is one reading of a chunk.
type chunkPass struct {
	read.Pass
	plan  *plan.Plan
	chunk split.Chunk
	// metered asks for sums, and for the count of bytes consumed.
	metered bool

	counts   []Count
	sums     []Sum
	meter    *source.Meter // of the file being read
	finished int64         // stored bytes before that file
}

type (
	rulesFunc func(plan.File) normalize.Rules
	visitFunc func(plan.File, *batch.Batch) error
)

// loadRules returns the rules by which the chunk is loaded.
func (p *chunkPass) loadRules(f plan.File) normalize.Rules { return f.Rules(p.chunk.Text) }

// run returns the first error of the input or of visit.
func (p *chunkPass) run(rules rulesFunc, visit visitFunc) error {
	c := p.chunk
	if !split.InPlan(p.plan, c) {
		return fault.New(fault.BadOption, "the chunk is not one of this plan")
	}
	p.Omit = c.Loaded
	for file := c.File; file <= c.Through; file++ {
		rows, blank := p.Rows, p.Skipped
		if err := p.readFile(p.plan.File(file), rules, visit); err != nil {
			return err
		}
		rows, blank = p.Rows-rows, p.Skipped-blank
		p.counts = append(p.counts, Count{File: file, Read: rows + blank, Blank: blank})
	}
	if c.Records > 0 && p.Records != c.Records {
		return fault.InFile(p.plan.File(c.File).Source.Path, fault.New(fault.FileChanged,
			"file changed after reading began: lines %d to %d had %d records when they were counted, but now have %d",
			c.Line, c.LastLine, c.Records, p.Records))
	}
	return nil
}

func (p *chunkPass) readFile(f plan.File, rules rulesFunc, visit visitFunc) error {
	// Only this reading feeds the meter. The rules may start another, to prove the order of dates.
	metered := f
	from, to, stored := split.StoredRange(p.chunk, f)
	if p.metered && stored {
		metered.Source, p.meter = f.Source.Metered(from, to)
	}
	body, err := split.Open(p.chunk, metered, p.Final)
	if err != nil {
		return fault.InFile(f.Source.Path, err)
	}
	err = p.Body(f.Input, body, rules(f), func(b *batch.Batch) error { return visit(f, b) })
	if err != nil || p.meter == nil {
		return err
	}
	sum, err := p.meter.Sum()
	p.sums = append(p.sums, Sum{File: f.Index, Value: sum})
	p.meter = nil
	p.finished += to - from
	return fault.InFile(f.Source.Path, err)
}

// consumed returns how many of the chunk's stored bytes have been read.
func (p *chunkPass) consumed() int64 {
	if p.meter == nil {
		return p.finished
	}
	return p.finished + p.meter.Consumed()
}
