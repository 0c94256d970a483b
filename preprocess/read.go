package preprocess

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/detect"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/format/delimited"
	"github.com/pgchute/pgchute/preprocess/internal/normalize"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// errStop is how a visitor ends a pass early.
var errStop = errors.New("stop")

// pass is one reading of a chunk.
type pass struct {
	plan  *Plan
	chunk Chunk
	// rules returns the normalizing rules for a file.
	rules func(file int) normalize.Rules
	// visit gets each batch that has rows or rejects. There are rejects only if batch.Tolerant is set.
	visit func(file int, b *batch.Batch) error
	// last says that a stream need not be kept for another pass.
	last bool
	// metered asks for sums, and for the count of bytes consumed.
	metered bool

	batch         batch.Batch
	rows, skipped int64 // rows includes rejects
	headers       int64 // those that a reader passed over
	notices       []string
	sums          []Sum
	meter         *source.Meter // of the file being read
	finished      int64         // stored bytes before that file
}

func (p *Plan) layoutOf(file int) *detect.Layout { return p.c.Layouts[p.c.Files[file].Layout] }

// preamble returns the number of lines that a file's reader never sees, and
// whether a header follows them. By COPY's rules the header is read like a record.
func (p *Plan) preamble(file int) (lines int, header bool) {
	layout := p.layoutOf(file)
	if d := layout.Dialect; layout.Header && d != nil && d.Strict && d.Comment == "" {
		return p.c.Options.SkipLines, true
	}
	return layout.Preamble, false
}

// run returns the first error of the input or of visit.
func (s *pass) run() error {
	if !s.plan.holds(s.chunk) {
		return fault.New(fault.BadOption, "the chunk is not one of this plan")
	}
	for file := s.chunk.File; file <= s.chunk.Through; file++ {
		if err := s.meterFile(file); errors.Is(err, errStop) {
			return err
		} else if err != nil {
			return inFile(s.plan.c.Files[file].Source.Path, err)
		}
	}
	if c := s.chunk; c.Records > 0 && s.rows+s.skipped+s.headers != c.Records {
		return inFile(s.plan.c.Files[c.File].Source.Path, fault.New(fault.FileChanged,
			"lines %d to %d had %d records when they were counted, but now have %d", c.Line, c.LastLine, c.Records, s.rows+s.skipped+s.headers))
	}
	return nil
}

// meterFile is readFile, with a sum if one is wanted.
func (s *pass) meterFile(file int) error {
	f := s.plan.c.Files[file].Source
	if !s.metered || !f.Stored() || s.chunk.piece != nil {
		return s.readFile(file, f)
	}
	from, to := s.chunk.stretch().within(file, f.Size)
	f, s.meter = f.Metered(from, to)
	if err := s.readFile(file, f); err != nil {
		return err
	}
	sum, err := s.meter.Sum()
	s.sums, s.meter, s.finished = append(s.sums, Sum{File: file, Value: sum}), nil, s.finished+to-from
	return err
}

// consumed returns how many of the chunk's stored bytes have been read.
func (s *pass) consumed() int64 {
	if s.meter == nil {
		return s.finished
	}
	return s.finished + s.meter.Consumed()
}

func (s *pass) readFile(file int, f *source.File) error {
	input, body, line, err := s.open(file, f)
	if err != nil {
		return err
	}
	defer input.Close()
	layout, b := s.plan.layoutOf(file), &s.batch
	if layout.JSON != nil && s.chunk.Line > 0 && !s.chunk.Last {
		// Only the end of the file may be unfinished.
		inner, config := *layout, *layout.JSON
		config.DropTail, inner.JSON, layout = false, &config, &inner
	}
	reader, normalizer := layout.NewReader(body, line), normalize.New(s.rules(file), layout.Columns)
	if lines, header := s.plan.preamble(file); header && line == int64(lines)+1 {
		reader.(*delimited.Reader).ExpectHeader()
		s.headers, s.skipped = s.headers+1, s.skipped-1
	}
	for {
		if err := reader.Read(b); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		normalizer.Apply(b)
		s.plan.annotate(file, b)
		loaded := s.chunk.Loaded - s.rows
		s.rows, s.skipped = s.rows+int64(len(b.Rows)+len(b.Rejects)), s.skipped+b.Skipped
		if loaded > 0 {
			dropFront(b, loaded)
		}
		if len(b.Rows)+len(b.Rejects) > 0 {
			if err := s.visit(file, b); err != nil {
				return err
			}
		}
		if b.Fault != nil {
			return b.Fault
		}
	}
	if r, ok := reader.(*delimited.Reader); ok && r.DroppedAfter() > 0 {
		s.notices = append(s.notices, fmt.Sprintf(`file "%s": like COPY, stopped at the end-of-data marker on line %d, though more follows`,
			s.plan.c.Files[file].Source.Path, r.DroppedAfter()))
	}
	return nil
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
	b.Rows, b.Rejects = b.Rows[:copy(b.Rows, rows)], b.Rejects[:copy(b.Rejects, rejects)]
}

// open returns the chunk's records in one file as body, which reads from input, and their first line.
func (s *pass) open(file int, f *source.File) (input io.Closer, body io.Reader, line int64, err error) {
	switch c := s.chunk; {
	case c.Line == 0:
		return s.plan.openBody(file, f, s.last && s.plan.pipes == nil)
	case c.piece == nil:
		content, err := f.OpenRange(c.Start, c.End)
		return content, content, c.Line, err
	case c.piece.data != nil:
		return io.NopCloser(nil), bytes.NewReader(c.piece.data), c.Line, nil
	}
	if input, body, _, err = s.plan.openBody(file, f, false); err == nil {
		if _, err = io.CopyN(io.Discard, body, s.chunk.piece.from); err != nil {
			input.Close()
		}
	}
	return input, body, s.chunk.Line, err
}

// openBody is open for a whole file. With last, a pipe cannot be read again.
func (p *Plan) openBody(file int, f *source.File, last bool) (input io.Closer, body io.Reader, line int64, err error) {
	open := f.Open
	if last {
		open = f.OpenLast
	}
	content, err := open()
	if err != nil {
		return nil, nil, 0, err
	}
	preamble, _ := p.preamble(file)
	if body, _, err = detect.Body(content, preamble, &p.c.Options); err != nil {
		content.Close()
		return nil, nil, 0, err
	}
	return content, p.layoutOf(file).Guard(body), int64(preamble) + 1, nil
}

// annotate gives each row two more fields, its file and its line, if a column wants either.
func (p *Plan) annotate(file int, b *batch.Batch) {
	if p.c.Options.FileColumn == "" && p.c.Options.LineColumn == "" {
		return
	}
	path := b.Adopt(append(b.Data, validText(p.c.Files[file].Source.Path)...), batch.Quoted)
	for i := range b.Rows {
		row, first := &b.Rows[i], uint32(len(b.Fields))
		line := b.Adopt(strconv.AppendInt(b.Data, b.LineAt(row.Start), 10), batch.Typed)
		b.Fields = append(append(b.Fields, b.FieldsOf(i)...), path, line)
		row.First, row.Count = first, row.Count+2
	}
}

// rulesFor returns the rules by which a file is loaded. Only text needs the
// zone of option time_zone written out, since the binary encoders have it.
func (p *Plan) rulesFor(file int, text bool) normalize.Rules {
	o, f, layout := &p.c.Options, &p.c.Files[file], p.layoutOf(file)
	rules := normalize.Rules{
		Strict: o.CopyCompatible, ForceNull: o.ForceNull, ForceNotNull: o.ForceNotNull,
		JSON: layout.JSON != nil, EmptyIsNull: o.EmptyIsNull, Trim: o.Trim,
		DateOrder: o.DateOrder, Epoch: o.Epoch, Decimal: o.Decimal, Thousands: o.Thousands, Currency: o.Currency,
		ReplaceBad: o.ReplacesBadBytes(), Encoding: f.Source.Encoding, Suggest: source.SuggestEncoding,
	}
	if layout.Dialect != nil {
		rules.NullMarker = layout.Dialect.Null
	}
	if !o.CopyCompatible {
		rules.NullIf = o.NullIf
	}
	if text {
		rules.TimeZone = o.TimeZone
	}
	rules.ProveOrder = func() (string, error) { return p.proveDateOrder(file, true) }
	if t := p.c.Target; t != nil && t.Encoding != "" && t.Encoding != "UTF8" && t.Encoding != "SQL_ASCII" {
		rules.Database, rules.Storable = t.Encoding, func(r rune) bool { return source.CanEncode(t.Encoding, r) }
	}
	return rules
}
