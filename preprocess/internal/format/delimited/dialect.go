// Package delimited reads CSV, TSV, COPY text, MySQL exports and lines of fixed-width fields.
//
//	Feed --scan--> Marks --split--> Rows, Fields --decode dirty fields--> --sift--> Batch
//
// Cut finds chunk boundaries with the same scanner, so the two cannot disagree.
package delimited

import (
	"github.com/pgchute/pgchute/preprocess/internal/format/fixed"
	"github.com/pgchute/pgchute/scan"
)

// The formats.
const (
	CSV   = "csv"
	TSV   = "tsv"
	Text  = "text"
	MySQL = "mysql"
	Fixed = "fixed"
)

// MaxFields bounds the fields of one record, far above a table's 1,600 columns.
const MaxFields = 100_000

// endMarker on a line of its own ends the data of a COPY.
const endMarker = `\.`

// Dialect says how records are written.
type Dialect struct {
	Format    string `json:"format"`
	Delimiter string `json:"delimiter"`
	Quote     byte   `json:"quote,omitempty"`
	Escape    byte   `json:"escape,omitempty"` // zero where quotes are only doubled
	Comment   string `json:"comment,omitempty"`
	// Blanks makes a run of spaces and tabs the delimiter, which is then given as one space.
	Blanks bool `json:"blanks,omitempty"`
	// Widths divide the lines of format Fixed, whose Delimiter has no effect.
	Widths fixed.Widths `json:"widths,omitempty"`
	// Trimmed says that such lines may lack the spaces at their ends.
	Trimmed bool `json:"trimmed,omitempty"`
	// Full says that the first lines reach the end of their last field, so that one which does not is bad.
	Full bool `json:"full,omitempty"`
	// CommonLength is the bytes of each of the first lines, if they go on past their last field.
	CommonLength int `json:"common_length,omitempty"`
	// Null is compared with a field as it is written, before any decoding.
	Null string `json:"null,omitempty"`
	// Padded allows spaces around a quoted field.
	Padded bool `json:"padded,omitempty"`
	// DropTail leaves out a last record that has no line end.
	DropTail  bool `json:"drop_tail,omitempty"`
	MaxRecord int  `json:"max_record"`

	// Strict selects COPY's own rules.
	Strict bool `json:"strict,omitempty"`
	// LineEnd, if set, must end every record.
	LineEnd string `json:"line_end,omitempty"`
	// OldMarker selects the end marker rules of COPY before PostgreSQL 18.
	OldMarker bool `json:"old_marker,omitempty"`
}

// backslashed reports whether escapes stand for other bytes, inside quotes or not.
func (d *Dialect) backslashed() bool { return d.Format == Text || d.Format == MySQL }

func (d *Dialect) hasEndMarker() bool { return d.Format == Text || d.OldMarker }

func (d *Dialect) scanner() *scan.Scanner {
	return scan.New(scan.Dialect{
		Delimiter:      d.Delimiter,
		Blanks:         d.Blanks,
		Quote:          d.Quote,
		QuoteAnywhere:  d.Strict,
		PaddedQuotes:   d.Padded && d.Quote != 0,
		Escape:         d.Escape,
		EscapeInQuotes: d.Escape != 0 && !d.backslashed(),
		Comment:        d.Comment,
	})
}

// LineEndAt returns the line end that starts at data[i], or "" at the end of data.
func LineEndAt(data []byte, i int) string {
	switch {
	case i >= len(data):
		return ""
	case data[i] == '\n':
		return "\n"
	case i+1 < len(data) && data[i+1] == '\n':
		return "\r\n"
	}
	return "\r"
}
