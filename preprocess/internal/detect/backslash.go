package detect

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/format/delimited"
)

// streamLook is how much of a stream is held back to judge its backslashes. A file is judged whole.
const streamLook = 2 << 20

// backslashes gathers, from all that is written to it, what backslashes are used for.
type backslashes struct {
	delimiter byte
	pending   bool // the last byte was a backslash
	marker    bool // the last two were \.
	last      byte

	seen    bool
	telling bool // \N or \\
	foreign bool // a sequence that COPY TO never writes
}

func (s *backslashes) add(data []byte) {
	for len(data) > 0 && !s.foreign {
		c, n := data[0], 1
		switch {
		case s.marker:
			s.marker, s.foreign = false, c != '\n' && c != '\r'
		case s.pending:
			s.pending, s.marker = false, c == '.' && (s.last == '\n' || s.last == '\r')
			s.telling = s.telling || c == 'N' || c == '\\' || s.marker
			s.foreign = !s.marker && c != s.delimiter && strings.IndexByte(`N\bfnrtv`, c) < 0
		case c == '\\':
			s.pending, s.seen = true, true
			data = data[1:]
			continue
		default:
			if n = bytes.IndexByte(data, '\\'); n < 0 {
				n = len(data)
			}
		}
		s.last, data = data[n-1], data[n:]
	}
}

// escapes reports whether every sequence is one that COPY TO writes.
func (s *backslashes) escapes() bool { return s.seen && !s.foreign && !s.pending }

func newBackslashes(dialect *delimited.Dialect) *backslashes {
	s := &backslashes{}
	// COPY TO writes a tab as \t, never as a backslash before a real one.
	if dialect.Delimiter != "\t" {
		s.delimiter = dialect.Delimiter[0]
	}
	return s
}

// weighBackslashes settles the format of a file whose name does not tell it.
func (d *detector) weighBackslashes(dialect delimited.Dialect) (delimited.Dialect, error) {
	tabs := dialect.Delimiter == "\t"
	if tabs {
		dialect.Format = delimited.TSV
	}
	if o := d.options; o.Quote != nil && *o.Quote != "" || o.Escape != nil {
		return dialect, nil
	}
	s, whole := newBackslashes(&dialect), false
	err := d.look(func(body io.Reader) error {
		buf := make([]byte, sampleBytes)
		for read := 0; !s.foreign && (!d.file.Stream || read < streamLook); {
			n, err := body.Read(buf)
			s.add(buf[:n])
			if read += n; err != nil {
				return err
			}
		}
		return nil
	})
	if whole = errors.Is(err, io.EOF); err != nil && !whole {
		return dialect, err
	}
	t := d.try(dialect)
	quoted := !tabs && t.quotedRecords() > 0
	d.layout.Provisional = !whole && !s.foreign && !quoted
	s.pending = s.pending && whole
	switch {
	case d.options.Tolerant && s.foreign && !quoted && d.options.NullIf == nil && showsNullMarker(t.records):
		// This may be COPY text with a damaged line.
	case !s.escapes() || quoted && !s.telling:
		return dialect, nil
	case s.telling && !quoted:
		text := d.given(delimited.Text)
		text.Delimiter = dialect.Delimiter
		return text, nil
	}
	return dialect, unclearBackslashes()
}

func showsNullMarker(records []record) bool {
	return slices.ContainsFunc(records, func(r record) bool { return slices.Contains(r.fields, `\N`) })
}

func unclearBackslashes() *fault.Error {
	return fault.New(fault.BadFormat, "cannot tell from the file's name or content whether its backslashes are escapes or data: option format settles it").
		WithHint("Set option format to text or mysql if they are escapes, or to tsv or csv if they are data.")
}

// Guard returns body, failing if the rest of a Provisional stream overturns the judgement made from its front.
func (l *Layout) Guard(body io.Reader) io.Reader {
	if !l.Provisional {
		return body
	}
	return &guard{body, newBackslashes(l.Dialect), l.Dialect.Format == delimited.Text}
}

type guard struct {
	src   io.Reader
	found *backslashes
	text  bool
}

func (g *guard) Read(p []byte) (int, error) {
	n, err := g.src.Read(p)
	g.found.add(p[:n])
	if g.text && g.found.foreign || !g.text && errors.Is(err, io.EOF) && g.found.escapes() {
		return 0, unclearBackslashes()
	}
	return n, err
}
