// Package detect works out how to read one file.
//
//	name, first bytes --> format --> dialect --> header, titles --> columns --> Layout
//
// It never guesses where a wrong guess would change data without an error:
// it fails and names the option to give.
package detect

import (
	"fmt"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/format/delimited"
	"github.com/pgchute/pgchute/preprocess/internal/format/jsonread"
	"github.com/pgchute/pgchute/preprocess/internal/options"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// JSON is the value of option format for JSON.
const JSON = jsonread.Name

// Layout is all that is needed to read a file. Exactly one of Dialect, JSON and Declared is set.
type Layout struct {
	// Preamble is the number of lines before the first record.
	Preamble int  `json:"preamble,omitempty"`
	Header   bool `json:"header,omitempty"`
	// Titles is the number of those lines that precede the header, or all of them if there is none.
	Titles int `json:"titles,omitempty"`
	// BelowHeader is the number of those lines that option skip_after_header leaves out.
	BelowHeader int `json:"below_header,omitempty"`
	// Empty says that the file shows no columns, having neither header nor records.
	Empty bool `json:"empty,omitempty"`

	Dialect  *delimited.Dialect `json:"dialect,omitempty"`
	Shape    *delimited.Shape   `json:"shape,omitempty"`
	JSON     *jsonread.Config   `json:"json,omitempty"`
	Declared *Declared          `json:"declared,omitempty"`

	// Columns are those that the file supplies, in the target's order, or with no target in the file's.
	Columns []batch.Column `json:"columns"`
	// CommaDecimals says that the first records have numbers such as 0,99, which no option explains.
	CommaDecimals bool `json:"comma_decimals,omitempty"`
	// NullMarkerTold says that a notice has pointed out a \N in the first records.
	NullMarkerTold bool `json:"null_marker_told,omitempty"`
	// OddLines is the number of lines after the preamble that look like units or titles, and not like records.
	OddLines int `json:"odd_lines,omitempty"`
	// Provisional says that the meaning of backslashes was judged from the front of a stream: see Guard.
	Provisional bool `json:"provisional,omitempty"`
}

// Width returns the number of fields in each row that the Layout's reader gives.
func (l *Layout) Width() int { return l.Format().Width() }

// Remarks are what the user may have to be told about one file.
type Remarks struct {
	Notices []string
	// UnusedRenames are the keys of option rename that match no field, and that no notice names.
	// Another file may have a use for them.
	UnusedRenames []string
	// NoRecords says that no JSON record was seen, so that nothing is known of the keys.
	NoRecords bool
}

type detector struct {
	file    *source.File
	options *options.Options
	target  *Target // may be nil
	layout  Layout
	remarks Remarks

	sample   []byte // the front of the file, after the preamble as known when it was read
	complete bool   // sample is all of it
	// trials are the readings of sample so far. They all use one batch, since fresh memory costs more than reading.
	trials map[delimited.Dialect]trial
	batch  batch.Batch

	earlier *Layout  // of the file that this one is an excerpt of, or nil
	unknown []string // the names that inference gives to the header's fields that have no column

	underlined bool // the header has dashes below it
}

// File returns the Layout of f, and remarks for the user. target may be nil.
// oldServer selects, under copy_compatible, the rules of COPY before PostgreSQL 18.
func File(f *source.File, o *options.Options, target *Target, oldServer bool) (*Layout, Remarks, error) {
	d := &detector{file: f, options: o, target: target, layout: Layout{Preamble: o.SkipLines}}
	err := d.detect(oldServer)
	return &d.layout, d.remarks, err
}

func (d *detector) detect(oldServer bool) error {
	err := d.readSample()
	if err != nil {
		return err
	}
	kind, isDeclared, err := d.declaredKind()
	if err != nil {
		return err
	}
	if isDeclared {
		return d.planDeclared(kind)
	}
	if format := d.format(); format == JSON {
		if err = d.planJSON(); err == nil {
			d.findOddJSONLines()
			err = d.doubtOneRecord()
			d.reportKeys()
		}
	} else if err = d.chooseDialect(format, oldServer); err == nil {
		err = d.planRecords()
	}
	return err
}

func (d *detector) notice(format string, args ...any) {
	d.remarks.Notices = append(d.remarks.Notices, fmt.Sprintf(format, args...))
}
