package jsonread

import (
	"encoding/json"
	"io"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// CutArray measures src up to the first record that starts at or after size bytes, for records that lie in an array.
//
// Nothing in the text shows how deep a place lies, so every byte is scanned as a reader would scan it.
// At any fault it returns batch.ErrNoBoundary, and leaves the report to the reader.
func CutArray(src io.Reader, c Config, size int64) (batch.Span, error) {
	c.DropTail = true // whether the end is a proper one is for the reader to say, too
	s := newStream(src, 1, c)
	if s.framer.resume(c.Nesting) != nil {
		return batch.Span{}, batch.ErrNoBoundary
	}
	scan := func(start int) int { return s.value(start, 0) }
	var b batch.Batch
	var before int64 // the bytes that precede s.data
	upTo := func(at int) batch.Span {
		return batch.Span{Bytes: before + int64(at), Lines: b.LineAt(uint32(at)) - 1, Records: batch.Uncounted}
	}
	for !s.done {
		before += int64(s.pos)
		if s.fill(&b) != nil {
			return batch.Span{}, batch.ErrNoBoundary
		}
		for record, ok := s.next(&b, scan); ok; record, ok = s.next(&b, scan) {
			if s.framer.outer.allowsCut() && before+int64(record.start) >= size {
				measured := upTo(record.start)
				measured.Nesting = s.framer.nesting()
				return measured, nil
			}
		}
	}
	if b.Fault != nil {
		return batch.Span{}, batch.ErrNoBoundary
	}
	all := upTo(len(s.data))
	all.Last = true
	return all, nil
}

// storedLevel is a level around a record, and so on the path. The ledger keeps these, so later releases must read them.
type storedLevel struct {
	Object bool   `json:"object,omitempty"`
	Index  int    `json:"index,omitempty"`
	Rest   string `json:"rest,omitempty"`
	// Outer, at the top level, has the source of the value for each rename path that starts with ../.
	Outer map[string][]byte `json:"outer,omitempty"`
}

// nesting spells the levels that are open at a record, for Config.Nesting.
func (f *framer) nesting() string {
	levels := make([]storedLevel, len(f.open))
	for i, open := range f.open {
		levels[i] = storedLevel{Object: open.closer == '}', Index: open.index, Rest: open.rest}
	}
	levels[0].Outer = f.outer.stored()
	text, _ := json.Marshal(levels) // these types always marshal
	return string(text)
}

// resume puts a new framer before a record with the given nesting. If that is empty, it stays at the start of a file.
func (f *framer) resume(nesting string) *fault.Error {
	if nesting == "" {
		return nil
	}
	var levels []storedLevel
	if err := json.Unmarshal([]byte(nesting), &levels); err != nil {
		return fault.New(fault.BadOption, "the chunk has no valid place in its JSON array: %v", err)
	}
	for _, stored := range levels {
		open := level{place: place{onPath: true, rest: stored.Rest}, closer: ']', index: stored.Index}
		if stored.Object {
			open.closer = '}'
		}
		if len(f.open) == 0 {
			f.outer.restore(stored.Outer)
		}
		f.open = append(f.open, open)
	}
	f.found = true
	return nil
}

// beforeRecord reports whether a record in an array may come next.
func (f *framer) beforeRecord() bool {
	return len(f.open) > 0 && f.top().isRecords() && (f.step == atValue || f.step == atFirstItem)
}
