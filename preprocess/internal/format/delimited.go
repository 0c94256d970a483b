package format

import (
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/detect"
	"github.com/pgchute/pgchute/preprocess/internal/format/delimited"
	"github.com/pgchute/pgchute/preprocess/internal/options"
)

// delimitedText is CSV, TSV, COPY text or a MySQL export.
type delimitedText struct{ layout *detect.Layout }

func (f delimitedText) Traits() Traits {
	d := f.layout.Dialect
	return Traits{
		ASCII:       !strings.ContainsFunc(d.Delimiter+d.Comment, func(r rune) bool { return r > unicode.MaxASCII }),
		ReadsHeader: f.layout.Header && d.Strict && d.Comment == "" && f.layout.BelowHeader == 0,
		NullMarker:  d.Null,
		LineEnd:     d.LineEnd,
	}
}

func (f delimitedText) Cut(body io.Reader, _ string, size int64) (batch.Span, error) {
	return delimited.Cut(body, *f.layout.Dialect, size)
}

func (f delimitedText) NewReader(body io.Reader, at Position) batch.Reader {
	reader := delimited.NewReader(body, at.Line, *f.layout.Dialect, f.layout.Shape)
	if at.AtHeader {
		reader.ExpectHeader()
	}
	return reader
}

func (f delimitedText) Settings() [][2]string {
	d := f.layout.Dialect
	character := func(c byte) string { return strings.Trim(string(c), "\x00") }
	delimiter := d.Delimiter
	if d.Blanks {
		delimiter = options.Whitespace
	}
	return [][2]string{
		{"format", d.Format},
		{"delimiter", delimiter},
		{"quote", character(d.Quote)},
		{"escape", character(d.Escape)},
		{"header", strconv.FormatBool(f.layout.Header)},
		{"skip_lines", strconv.Itoa(f.layout.Titles)},
	}
}

func (delimitedText) Frame(lineEnd string) Frame { return Frame{Between: lineEnd, Close: lineEnd} }
