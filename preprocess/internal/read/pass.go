package read

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/format"
	"github.com/pgchute/pgchute/preprocess/internal/normalize"
)

// ErrStop is how a Visitor ends a Pass early.
var ErrStop = errors.New("stop")

// Visitor gets each batch that has rows or rejects. The batch is valid only during the call.
type Visitor func(b *batch.Batch) error

// Pass reads one file after another through the same buffers, and counts their records.
type Pass struct {
	// Tolerant makes bad records rejects. Without it the first one is an error.
	Tolerant bool
	// Final says that pipes need not be kept for another Pass.
	Final bool
	// Omit is the number of rows and rejects at the front that the Visitor does not get.
	Omit int64
	// Encode says that the Visitor takes fields of kind batch.Encoded.
	Encode bool

	// Rows counts rows and rejects, Skipped blank lines and comments, and Records all that the readers met.
	Rows, Skipped, Records int64
	Notices                []string

	// Normalizer is that of the file being read.
	Normalizer *normalize.Normalizer

	batch batch.Batch
	// doubts has, for the message of each doubt, the files that have given it.
	doubts map[string][]string
}

// File reads all of a file. It returns ErrStop as it is, and names the file in any other error.
func (p *Pass) File(in Input, rules normalize.Rules, visit Visitor) error {
	body, err := in.Open(p.Final)
	if err != nil {
		return fault.InFile(in.Source.Path, err)
	}
	return p.Body(in, body, rules, visit)
}

// Body is File for some of a file's records. It closes body.
func (p *Pass) Body(in Input, body *Body, rules normalize.Rules, visit Visitor) error {
	reader, closer, err := p.open(in, body, rules)
	if err != nil {
		return fault.InFile(in.Source.Path, err)
	}
	defer closer.Close()
	columns := in.Layout.Columns
	if table, ok := reader.(batch.Table); ok {
		columns = slices.DeleteFunc(slices.Clone(columns), func(c batch.Column) bool { return table.Encodes(c.Field) })
	}
	p.Normalizer = normalize.New(rules, columns)
	err = p.drain(in, reader, newAdder(in, rules.TimeZone), body.Partial, visit)
	if errors.Is(err, ErrStop) {
		return err
	}
	if err != nil {
		located := fault.From(err)
		return fault.InFile(in.Source.Path, located.AtLine(in.Lines.Original(located.Line)))
	}
	if r, ok := reader.(interface{ DroppedAfter() int64 }); ok && r.DroppedAfter() > 0 {
		p.Notices = append(p.Notices, fmt.Sprintf(
			`file "%s": like COPY, stopped at the end-of-data marker on line %d, though more follows`,
			in.Source.Path, r.DroppedAfter()))
	}
	return nil
}

func (p *Pass) open(in Input, body *Body, rules normalize.Rules) (batch.Reader, io.Closer, error) {
	if table := in.AsTable(); table != nil {
		rows := format.Rows{First: body.Line, Last: body.LastLine, Columns: in.Layout.Columns}
		rows.Encodes = func(c batch.Column) bool { return p.Encode && !rules.NeedsText(c) }
		reader, err := table.Open(body.File, rows)
		return reader, reader, err
	}
	at := format.Position{Line: body.Line, Partial: body.Partial, Nesting: body.Nesting}
	if in.Format().Traits().ReadsHeader && body.Line == int64(in.Preamble())+1 {
		at.AtHeader = true
		p.Skipped-- // the reader counts the header as skipped, but users do not
	}
	return in.Format().(format.Stream).NewReader(body.Reader, at), body, nil
}

func (p *Pass) drain(in Input, reader batch.Reader, added *adder, partial bool, visit Visitor) error {
	b := &p.batch
	b.Tolerant = p.Tolerant
	for {
		err := reader.Read(b)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		b.Last = b.Last && !partial
		p.Normalizer.Apply(b)
		in.weighEdges(b)
		p.noteDoubts(in, b)
		if added != nil {
			added.apply(b)
		}
		omit := p.Omit - p.Rows
		rows := int64(len(b.Rows) + len(b.Rejects))
		p.Rows += rows
		p.Skipped += b.Skipped
		p.Records += rows + b.Skipped
		if omit > 0 {
			dropFront(b, omit)
		}
		if len(b.Rows)+len(b.Rejects) > 0 {
			if err := visit(b); err != nil {
				return err
			}
		}
		if b.Fault != nil {
			return b.Fault
		}
	}
}

// filesPerDoubt is how many files get a notice for the same doubt.
const filesPerDoubt = 3

func (p *Pass) noteDoubts(in Input, b *batch.Batch) {
	path := in.Source.Path
	for _, d := range b.Doubts {
		files := p.doubts[d.Message]
		if len(files) == filesPerDoubt || slices.Contains(files, path) {
			continue
		}
		if p.doubts == nil {
			p.doubts = map[string][]string{}
		}
		p.doubts[d.Message] = append(files, path)
		line := in.Lines.Original(d.Line)
		p.Notices = append(p.Notices, (&fault.Error{File: path, Line: line, Message: d.Message}).Error())
	}
}

// dropFront removes the first n of the rows and rejects of b, or as many as it has.
func dropFront(b *batch.Batch, n int64) {
	rows, rejects := b.Rows, b.Rejects
	for ; n > 0 && len(rows)+len(rejects) > 0; n-- {
		if len(rows) == 0 || len(rejects) > 0 && rejects[0].Start <= rows[0].Start {
			rejects = rejects[1:]
		} else {
			rows = rows[1:]
		}
	}
	b.Rows = append(b.Rows[:0], rows...)
	b.Rejects = append(b.Rejects[:0], rejects...)
}
