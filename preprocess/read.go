package preprocess

import (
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
	// visit gets each batch that has rows.
	visit func(file int, b *batch.Batch) error
	// last says that a stream need not be kept for another pass.
	last bool

	batch         batch.Batch
	rows, skipped int64
	headers       int64 // those that a reader passed over
	notices       []string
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
	for file := s.chunk.File; file <= s.chunk.Through; file++ {
		if err := s.readFile(file); errors.Is(err, errStop) {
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

func (s *pass) readFile(file int) error {
	input, body, line, err := s.open(file)
	if err != nil {
		return err
	}
	defer input.Close()
	layout, b := s.plan.layoutOf(file), &s.batch
	if layout.JSON != nil && s.chunk.Line > 0 && s.chunk.End < s.plan.c.Files[file].Source.Size {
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
		before := s.rows
		s.rows, s.skipped = s.rows+int64(len(b.Rows)), s.skipped+b.Skipped
		if loaded := s.chunk.Loaded - before; loaded > 0 {
			b.Rows = b.Rows[:copy(b.Rows, b.Rows[min(loaded, int64(len(b.Rows))):])]
		}
		if len(b.Rows) > 0 {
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

// open returns the chunk's records in one file as body, which reads from input, and their first line.
func (s *pass) open(file int) (input io.Closer, body io.Reader, line int64, err error) {
	f, layout := s.plan.c.Files[file].Source, s.plan.layoutOf(file)
	if s.chunk.Line > 0 {
		content, err := f.OpenRange(s.chunk.Start, s.chunk.End)
		return content, content, s.chunk.Line, err
	}
	open := f.Open
	if s.last {
		open = f.OpenLast
	}
	content, err := open()
	if err != nil {
		return nil, nil, 0, err
	}
	preamble, _ := s.plan.preamble(file)
	if body, _, err = detect.Body(content, preamble, &s.plan.c.Options); err != nil {
		content.Close()
		return nil, nil, 0, err
	}
	return content, layout.Guard(body), int64(preamble) + 1, nil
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
