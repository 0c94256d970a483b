// Package copyout writes batches as binary COPY or as COPY text, in UTF-8.
//
//	Batch --> precheck, in a load that tolerates bad rows --> binary writer --> bytes for COPY
//	                                                      \-> text writer   -/
//
// Writers append to the caller's buffer and only ever append whole rows.
package copyout

import "github.com/pgchute/pgchute/preprocess/internal/batch"

// NoField as a Column.Field makes the column NULL in every row.
const NoField = -1

// Writer writes one of COPY's two formats.
type Writer interface {
	// Append adds the rows of b to dst, and returns how many it took. If that
	// is not all, declined is the column that stopped it.
	Append(dst []byte, b *batch.Batch) (out []byte, rows int, declined batch.Column)
}
