// Package locate finds, for the error of a COPY, the file, line, column and value that are at fault.
package locate

import (
	"cmp"
	"strings"

	"github.com/pgchute/pgchute/preprocess"
)

// Failure is the server's error for the COPY of a chunk.
type Failure struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Detail  string `json:"detail"`
	Hint    string `json:"hint"`
	Column  string `json:"column"`
	Context string `json:"context"`
	// Table is the bare name of the table or stage that was copied into.
	Table string `json:"table"`
	// Tolerant says that records may have been deferred, so that COPY's row number leads nowhere.
	Tolerant bool `json:"tolerant"`
}

// InFile returns the failure with its place in the chunk, or nil if it is about no row.
func (f Failure) InFile(p *preprocess.Plan, c preprocess.Chunk) *preprocess.Error {
	row, column := f.InContext(p.Columns(c))
	if row == 0 && !isAboutRows(f.Code) {
		return nil
	}
	if f.Tolerant {
		row = -1
	}
	e := p.Locate(c, row, cmp.Or(column, f.Column))
	e.Code = f.Code
	e.Message = f.Message
	e.Detail = strings.TrimSpace(f.Detail + " " + e.Detail)
	e.Hint = cmp.Or(e.Hint, f.Hint)
	return e
}

// isAboutRows reports whether a SQLSTATE is that of a data, constraint or PL/pgSQL error.
func isAboutRows(code string) bool {
	return strings.HasPrefix(code, "22") || strings.HasPrefix(code, "23") || strings.HasPrefix(code, "P0")
}
