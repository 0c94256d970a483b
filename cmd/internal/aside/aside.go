// Package aside gathers the records that a tolerant emit sets aside into pages for the SQL function _judge.
package aside

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pgchute/pgchute/preprocess"
)

// pageBytes is about how much a page holds, unless one record is larger.
const pageBytes = 1 << 20

// Record is one entry of a page, which travels as a JSON array.
type Record struct {
	Ordinal int64  `json:"ordinal"`
	File    int    `json:"file"`
	Line    int64  `json:"line"`
	Raw     string `json:"raw"` // in hex
	// Error is set if the record has no Fields for the server to judge.
	Error *preprocess.Error `json:"error,omitempty"`
	// Fields are spelled as in a record literal.
	Fields []string `json:"fields,omitempty"`
	// Doubted is the position, from 1, of the field that Hint is about.
	Doubted int    `json:"doubted,omitempty"`
	Hint    string `json:"hint,omitempty"`
}

// Page is a run of records from one chunk.
type Page struct {
	// Columns are those of the chunk.
	Columns []string
	// Encoding is the database's.
	Encoding string
	// Room is how many more rejects the load allows, or nil for any number.
	Room *int64

	records []Record
	bytes   int
	errors  int64
}

var errOverflow = errors.New("too many bad records")

// Overflows reports whether the records so far are certain to fail the load.
func (p *Page) Overflows() bool { return p.Room != nil && p.errors > *p.Room }

var quoter = strings.NewReplacer(`\`, `\\`, `"`, `""`)

// Add copies a into p, and reports whether p is now full. It fails once p Overflows.
func (p *Page) Add(a *preprocess.Aside) (full bool, err error) {
	r := Record{Ordinal: a.Ordinal, File: a.File, Line: a.Line, Raw: hex.EncodeToString(a.Raw), Hint: a.Hint}
	if r.Doubted = slices.Index(p.Columns, a.Column) + 1; a.Error != nil {
		r.Error = new(*a.Error)
	}
	for i, value := range a.Values {
		field := ""
		if value != nil {
			field = `"` + quoter.Replace(string(value)) + `"`
		}
		if r.Error = p.check(field); r.Error != nil {
			r.Error, r.Fields = r.Error.InColumn(p.Columns[i], value), nil
			break
		}
		r.Fields = append(r.Fields, field)
	}
	const perRecord, perField = 200, 8
	p.records, p.bytes = append(p.records, r), p.bytes+3*len(a.Raw)+perRecord+perField*len(r.Fields)
	if r.Error != nil {
		if p.errors++; p.Overflows() {
			return true, errOverflow
		}
	}
	return p.bytes >= pageBytes, nil
}

// check refuses what COPY would, and what a page could not carry unchanged.
func (p *Page) check(field string) *preprocess.Error {
	switch {
	case !utf8.ValidString(field) || strings.Contains(field, "\x00"):
		return &preprocess.Error{Code: "22021", Message: `invalid byte sequence for encoding "UTF8"`}
	case preprocess.Storable(field, p.Encoding) != field:
		return &preprocess.Error{Code: "22P05", Message: fmt.Sprintf("a character has no equivalent in encoding %q", p.Encoding)}
	}
	return nil
}

// Take empties p, and returns what it held.
func (p *Page) Take() []Record {
	records := p.records
	p.records, p.bytes = nil, 0
	return records
}
