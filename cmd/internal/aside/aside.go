// Package aside gathers the records that a tolerant emit sets aside into pages for the SQL function _judge.
package aside

import (
	"encoding/hex"
	"slices"
	"strings"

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
	Records []Record
	bytes   int
}

var quoter = strings.NewReplacer(`\`, `\\`, `"`, `""`)

// Add copies a into p, and reports whether p is now full.
func (p *Page) Add(a *preprocess.Aside) (full bool) {
	r := Record{Ordinal: a.Ordinal, File: a.File, Line: a.Line, Raw: hex.EncodeToString(a.Raw), Hint: a.Hint}
	if r.Doubted = slices.Index(p.Columns, a.Column) + 1; a.Error != nil {
		r.Error = new(*a.Error)
	}
	for _, value := range a.Values {
		field := ""
		if value != nil {
			field = `"` + quoter.Replace(string(value)) + `"`
		}
		r.Fields = append(r.Fields, field)
	}
	const perRecord, perField = 200, 8
	p.Records, p.bytes = append(p.Records, r), p.bytes+3*len(a.Raw)+perRecord+perField*len(r.Fields)
	return p.bytes >= pageBytes
}

// Take empties p, and returns what it held.
func (p *Page) Take() []Record {
	records := p.Records
	p.Records, p.bytes = nil, 0
	return records
}
