// Package locate finds, for the error of a COPY, the file, line, column and value that are at fault.
package locate

import (
	"cmp"
	"strconv"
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

// InContext reads a context line such as `COPY t, line 3, column c: "x"`. The row is 0 if there is none.
// The words depend on lc_messages, so only the names and the number are relied on.
func (f Failure) InContext(columns []string) (row int64, column string) {
	for line := range strings.Lines(f.Context) {
		rest, ok := strings.CutPrefix(line, "COPY "+f.Table)
		if !ok {
			// Some languages put the table first.
			rest, ok = strings.CutPrefix(line, f.Table)
			ok = ok && strings.Contains(rest, "COPY")
		}
		start := strings.IndexAny(rest, "0123456789")
		if !ok || start < 0 {
			continue
		}
		after := strings.TrimLeft(rest[start:], "0123456789")
		row, _ = strconv.ParseInt(rest[start:len(rest)-len(after)], 10, 64)
		return row, columnIn(after, columns)
	}
	return 0, ""
}

// columnIn reads what follows the row's number: the row's text, or a word for "column" and then the name.
func columnIn(text string, columns []string) (column string) {
	_, named, ok := strings.Cut(strings.TrimPrefix(text, ", "), " ")
	if !ok || strings.HasPrefix(text, ":") {
		return ""
	}
	for _, name := range columns {
		tail, ok := strings.CutPrefix(named, name)
		if ok && len(name) > len(column) && (tail == "" || strings.ContainsAny(tail[:1], ":\n ")) {
			column = name
		}
	}
	return column
}
