package delimited

import (
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/format"
	"github.com/pgchute/pgchute/preprocess/internal/options"
)

// File is the format.Stream of CSV, TSV, COPY text, a MySQL export or lines of fixed-width fields.
type File struct {
	Dialect *Dialect
	Shape   *Shape
	Header  bool
	// Titles and BelowHeader count the lines that are left out above the header, and below it.
	Titles, BelowHeader int
}

// Width implements format.Format.
func (f File) Width() int { return len(f.Shape.Names) }

// Traits implements format.Format.
func (f File) Traits() format.Traits {
	d := f.Dialect
	return format.Traits{
		ASCII:       !strings.ContainsFunc(d.Delimiter+d.Comment, func(r rune) bool { return r > unicode.MaxASCII }),
		ReadsHeader: f.Header && d.Strict && d.Comment == "" && f.BelowHeader == 0,
		NullMarker:  d.Null,
		LineEnd:     d.LineEnd,
	}
}

// Cut implements format.Stream.
func (f File) Cut(body io.Reader, _ string, size int64) (batch.Span, error) {
	return Cut(body, *f.Dialect, size)
}

// NewReader implements format.Stream.
func (f File) NewReader(body io.Reader, at format.Position) batch.Reader {
	reader := NewReader(body, at.Line, *f.Dialect, f.Shape)
	if at.AtHeader {
		reader.ExpectHeader()
	}
	return reader
}

// Settings implements format.Format.
func (f File) Settings() [][2]string {
	d := f.Dialect
	character := func(c byte) string { return strings.Trim(string(c), "\x00") }
	delimiter := d.Delimiter
	if d.Blanks {
		delimiter = options.Whitespace
	}
	if d.Format == Fixed {
		delimiter = ""
	}
	return [][2]string{
		{"format", d.Format},
		{"widths", string(d.Widths)},
		{"delimiter", delimiter},
		{"quote", character(d.Quote)},
		{"escape", character(d.Escape)},
		{"header", strconv.FormatBool(f.Header)},
		{"skip_lines", strconv.Itoa(f.Titles)},
	}
}

// Frame implements format.Stream.
func (File) Frame(lineEnd string) format.Frame { return format.Frame{Between: lineEnd, Close: lineEnd} }
