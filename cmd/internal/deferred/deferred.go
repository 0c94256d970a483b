// Package deferred gathers the records that a tolerant emit leaves out of its COPY
// into pages, for the SQL function _validate_rows to reject or stage one by one.
package deferred

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pgchute/pgchute/preprocess"
)

// pageBytes is about how much a page holds. A record that has more is large.
const pageBytes = 1 << 20

// Record is one entry of a page, which travels as a JSON array.
type Record struct {
	Ordinal int64  `json:"ordinal"`
	File    int    `json:"file"`
	Line    int64  `json:"line"`
	Raw     string `json:"raw"` // in hex
	// Error is set if the record has no Fields for the server to parse.
	Error *preprocess.Error `json:"error,omitempty"`
	// Fields are spelled as in a record literal.
	Fields []string `json:"fields,omitempty"`
	// Suspect is the position, from 1, of the field that failed its precheck. Hint is about that field.
	Suspect int    `json:"doubted,omitempty"`
	Hint    string `json:"hint,omitempty"`
	// Large says that Raw and Fields went to Page.Large instead.
	Large bool `json:"large,omitempty"`
	// Ends gives the last character of each field in a large record's literal, from 1.
	Ends []int `json:"ends,omitempty"`
}

// Page is a run of records from one chunk.
type Page struct {
	// Columns are those of the chunk.
	Columns []string
	// Encoding is the database's.
	Encoding string
	// ErrorBudget is how many more rejects the load allows, or nil for any number.
	ErrorBudget *int64
	// Large gets the content of the large records of all pages, as the data of one COPY.
	Large io.Writer

	large   *copyWriter // nil until there is a large record
	records []Record
	bytes   int
	errors  int64
}

var errOverBudget = errors.New("too many bad records")

// OverBudget reports whether the records so far are certain to fail the load.
func (p *Page) OverBudget() bool { return p.ErrorBudget != nil && p.errors > *p.ErrorBudget }

// Add copies a record into p, and reports whether p is now full. It fails once p is OverBudget.
func (p *Page) Add(record *preprocess.Aside) (full bool, err error) {
	r := Record{
		Ordinal: record.Ordinal,
		File:    record.File,
		Line:    record.Line,
		Suspect: slices.Index(p.Columns, record.Column) + 1,
		Hint:    record.Hint,
	}
	if record.Error != nil {
		r.Error = new(*record.Error)
	} else {
		r.Error = p.check(record.Values)
	}
	if len(record.Raw) <= pageBytes {
		p.addSmall(&r, record)
	} else if err := p.addLarge(&r, record); err != nil {
		return false, err
	}
	const perRecord, perField = 200, 8
	p.records = append(p.records, r)
	p.bytes += perRecord + perField*len(record.Values)
	if r.Error != nil {
		p.errors++
		if p.OverBudget() {
			return true, errOverBudget
		}
	}
	return p.bytes >= pageBytes, nil
}

// addSmall puts the content of a record in its entry.
func (p *Page) addSmall(r *Record, record *preprocess.Aside) {
	r.Raw = hex.EncodeToString(record.Raw)
	p.bytes += 3 * len(record.Raw)
	if r.Error != nil {
		return
	}
	r.Fields = make([]string, len(record.Values))
	for i, value := range record.Values {
		for piece := range quotedPieces(value) {
			r.Fields[i] += piece
		}
	}
}

// check refuses what COPY would, and what a page could not carry unchanged.
func (p *Page) check(values [][]byte) *preprocess.Error {
	for i, value := range values {
		for piece := range pieces(value) {
			if e := p.checkText(piece); e != nil {
				return e.InColumn(p.Columns[i], value)
			}
		}
	}
	return nil
}

func (p *Page) checkText(text string) *preprocess.Error {
	switch {
	case !utf8.ValidString(text) || strings.Contains(text, "\x00"):
		return &preprocess.Error{Code: "22021", Message: `invalid byte sequence for encoding "UTF8"`}
	case preprocess.Storable(text, p.Encoding) != text:
		message := fmt.Sprintf("a character has no equivalent in encoding %q", p.Encoding)
		return &preprocess.Error{Code: "22P05", Message: message}
	}
	return nil
}

// Take empties p, and returns what it held.
func (p *Page) Take() []Record {
	records := p.records
	p.records = nil
	p.bytes = 0
	return records
}
