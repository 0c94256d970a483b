// Package plan decides, once, how each file of a load is read.
//
//	sources --list, inspect--> source.File --detect--> Layout --prove date order--> Plan
//
// A Plan travels to other processes as JSON and is stored with an interrupted
// load, so the JSON of version 1 must stay readable.
package plan

import (
	"encoding/json"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/detect"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/options"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
	"github.com/pgchute/pgchute/preprocess/internal/read"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// version changes whenever a Plan's JSON changes meaning.
const version = 1

// Plan holds every decision about the files of a load. It is not safe for
// concurrent use, since reading a file may record the order of its dates: see Clone.
type Plan struct {
	Version int             `json:"version"`
	Options options.Options `json:"options"`
	// Target is nil if there is no table. Its columns are left out, as Output has those that matter.
	Target *Target `json:"target,omitempty"`
	// Output lists the columns of a COPY that names none, or those of option columns.
	Output []detect.Column `json:"output,omitempty"`
	Zone   *pgtype.Zone    `json:"zone,omitempty"`
	Files  []Entry         `json:"files"`
	// Layouts are shared, as most files of a load have the same.
	Layouts []*detect.Layout `json:"layouts"`
	// LeftOut counts the files that were loaded before.
	LeftOut int `json:"left_out,omitempty"`
	// Skipped lists the files that were left out for a fault.
	Skipped []SkippedFile `json:"skipped,omitempty"`
	// Excluded is the input that needs no more chunks. It is in order, and no two ranges touch.
	Excluded []Range `json:"excluded,omitempty"`
	// FirstFile is the position of Files[0]. It is above 0 only in a slice of a Plan, which the sidecar puts
	// together from the JSON. A slice is never stored, and serves only to emit the chunks that lie within it.
	FirstFile int `json:"first_file,omitempty"`

	// Notices is what the user should be told about how the files will be read.
	Notices []string `json:"-"`
	// KeepPipes says that a Pipes owns the pipes among the files, and will have them read again.
	KeepPipes bool `json:"-"`

	// common has the columns of every chunk of a keyed load, or is nil if each has those of its files.
	common []detect.Column
	// lister has the copies of archives' members, unless a Pipes does.
	lister *source.Lister
}

// Entry is what a Plan stores about one file.
type Entry struct {
	Source *source.File `json:"source"`
	Layout int          `json:"layout"` // a position in Plan.Layouts
	// ProvedOrder is what the whole file shows of the order of day and month, if it was read for that.
	ProvedOrder *string `json:"proved_order,omitempty"`
	// Partition has the values that the file's folders give to some columns of option constants.
	Partition options.Constants `json:"partition,omitempty"`
	// Lines is set if Source holds only some records of the file that it names.
	Lines read.LineMap `json:"lines,omitempty"`
}

// Boundary is a place between chunks. Offset 0 is before a file's preamble, and has no line.
type Boundary struct {
	File int `json:"file"`
	// Offset counts stored bytes if the file is Splittable, and else those of its records in UTF-8.
	Offset int64 `json:"offset,omitempty"`
	Line   int64 `json:"line,omitempty"`
	// These are for a file that is not Splittable. Stored is about how many of its stored bytes hold the
	// records so far. It divides the file's size and checksum among the chunks. Nesting is that of a batch.Span.
	Stored  int64  `json:"stored,omitempty"`
	Nesting string `json:"nesting,omitempty"`
}

// Range is the input from one Boundary up to another.
type Range struct {
	From Boundary `json:"from"`
	To   Boundary `json:"to"`
}

// Decode fills p from JSON. It refuses a Plan of another version.
func (p *Plan) Decode(data []byte) error {
	if err := json.Unmarshal(data, p); err != nil {
		return err
	}
	if p.Version != version {
		return fault.New(fault.NotSupported, "the plan has version %d, but this pgchute reads version %d",
			p.Version, version)
	}
	p.findCommonColumns()
	return nil
}

// findCommonColumns lets the files of a keyed load share chunks and one stage, whichever columns they supply.
func (p *Plan) findCommonColumns() {
	p.common = nil
	if !p.Options.Keyed || p.Target == nil || len(p.Layouts) < 2 {
		return
	}
	supplied := map[string]bool{p.Options.FileColumn: true, p.Options.LineColumn: true}
	for _, layout := range p.Layouts {
		for _, column := range layout.Columns {
			supplied[column.Name] = true
		}
	}
	for _, column := range p.Output {
		if _, isConstant := p.Options.Constants[column.Name]; isConstant || supplied[column.Name] {
			p.common = append(p.common, column)
		}
	}
}

// Clone returns a copy of p for another goroutine. The two share their pipes.
func (p *Plan) Clone() *Plan {
	clone := *p
	clone.Files = slices.Clone(p.Files)
	return &clone
}

// Close releases the pipes among the files, unless a Pipes keeps them.
func (p *Plan) Close() {
	p.lister.Close()
	if p.KeepPipes {
		return
	}
	for _, f := range p.Files {
		_ = f.Source.Close() // nothing was written
	}
}

// Size returns the files' bytes on disk.
func (p *Plan) Size() (bytes int64) {
	for _, f := range p.Files {
		bytes += f.Source.Size
	}
	return bytes
}

// Verify fails if any file is no longer the one that was planned. A pipe cannot change.
func (p *Plan) Verify() error { return source.Verify(p.sources()) }

// OneStatement reports whether triggers or keys could tell several COPYs from one.
func (p *Plan) OneStatement() bool { return p.Target != nil && p.Target.OneStatement }

// Run is a series of files that supply the same columns. First and Last are positions in the Plan.
type Run struct {
	First   int      `json:"first"`
	Last    int      `json:"last"`
	Columns []string `json:"columns"`
}

// Runs divides the files into the fewest runs.
func (p *Plan) Runs() []Run {
	runs := []Run{}
	for file := range p.Files {
		columns := p.File(file).ColumnNames()
		if last := len(runs) - 1; last >= 0 && slices.Equal(runs[last].Columns, columns) {
			runs[last].Last = file
		} else {
			runs = append(runs, Run{First: file, Last: file, Columns: columns})
		}
	}
	return runs
}
