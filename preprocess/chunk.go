package preprocess

import (
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/copyout"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// Chunk is the input of one COPY: a byte range of one file, or a run of whole
// files. It can be sent to another process as JSON.
type Chunk struct {
	// Text says that the chunk is written as COPY text, and not as binary COPY.
	Text bool `json:"text"`
	// File and Through are the first and last file, by their position in the Plan.
	File    int `json:"file"`
	Through int `json:"through"`
	// Start and End bound a byte range of File.
	Start int64 `json:"start,omitempty"`
	End   int64 `json:"end,omitempty"`
	// Line and LastLine are the physical lines of a byte range. Both are 0 for whole files.
	Line     int64 `json:"line,omitempty"`
	LastLine int64 `json:"last_line,omitempty"`
	// Records is the number of records in a byte range, if they were counted.
	Records int64 `json:"records,omitempty"`
	// First and Last mark the byte ranges that begin and end their file, and so stand for its preamble and footer too.
	First bool `json:"first,omitempty"`
	Last  bool `json:"last,omitempty"`
	// Loaded is the number of rows and rejects at the front that the binary lane has already dealt with.
	Loaded int64 `json:"loaded,omitempty"`

	piece *piece // set only by a Cutter
}

// Columns returns the column list for c's COPY. Columns that the file lacks are not in it, and so take their defaults.
func (p *Plan) Columns(c Chunk) []string {
	if !p.holds(c) {
		return nil
	}
	var names []string
	for _, column := range p.columnsOf(c.File) {
		names = append(names, column.Name)
	}
	return names
}

// holds reports whether c names files that p has.
func (p *Plan) holds(c Chunk) bool { return c.File >= 0 && max(c.File, c.Through) < len(p.c.Files) }

// Weight returns the stored bytes that c stands for. Those of all chunks add up to Size.
func (p *Plan) Weight(c Chunk) (bytes int64) {
	if c.piece != nil {
		return c.piece.weight
	}
	for file := c.File; file <= c.Through && p.holds(c); file++ {
		from, to := c.stretch().within(file, p.c.Files[file].Source.Size)
		bytes += to - from
	}
	return bytes
}

// columnsOf returns the columns that a file supplies. The fields for option
// file_column and option line_column follow the file's own.
func (p *Plan) columnsOf(file int) []batch.Column {
	layout := p.layoutOf(file)
	columns := slices.Clone(layout.Columns)
	for i, name := range []string{p.c.Options.FileColumn, p.c.Options.LineColumn} {
		if name != "" {
			columns = append(columns, batch.Column{Name: name, Field: layout.Width() + i, Type: p.typeOf(name)})
		}
	}
	return columns
}

func (p *Plan) typeOf(column string) pgtype.Type {
	for _, c := range p.c.Output {
		if c.Name == column {
			return c.Type
		}
	}
	return pgtype.Type{}
}

// wholeFile returns the chunk that is all of one file.
func (p *Plan) wholeFile(file int) Chunk {
	return Chunk{File: file, Through: file, Text: p.oneStatement() || copyout.Unencodable(p.columnsOf(file)) != nil}
}

func (p *Plan) oneStatement() bool { return p.c.Target != nil && p.c.Target.OneStatement }
