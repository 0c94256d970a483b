package parquet

import (
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// What a file may claim. docs/parquet.md repeats these.
const (
	maxFooter = 256 << 20
	// maxEntries bounds each list in the footer, and the columns times the row groups.
	maxEntries = 1 << 20
	// maxAllEntries bounds all its lists together. A column chunk takes up to ten entries.
	maxAllEntries = 16 << 20
	maxNesting    = 64
	// maxPage bounds a page as it is stored and as it is decoded, unless option max_record is higher.
	maxPage       = 256 << 20
	maxPageHeader = 16 << 20
	maxPageValues = 1 << 25
	maxPrecision  = 1000
	maxRows       = 1 << 48
)

// maxHeld bounds the pages and dictionaries of all the columns of a reader, once decoded. Tests lower it.
var maxHeld int64 = 4 << 30

const hintRewrite = "Write the file again with smaller pages and row groups."

func damaged(format string, args ...any) *fault.Error {
	return fault.New(fault.BadFormat, "the Parquet file is damaged: "+format, args...).AsFatal()
}

func tooLarge(what string, size, limit int64) *fault.Error {
	return fault.New(fault.LimitExceeded, "%s is %d, and the limit is %d", what, size, limit)
}

// explain is deferred around all decoding. It turns an index that a file has put out of range into an error,
// and blames a change of the file before its content.
//
// The loops over values panic with a *fault.Error instead of returning one, which explain also recovers.
func explain(file *source.Random, err *error) {
	switch cause := recover().(type) {
	case nil:
	case *fault.Error:
		*err = cause
	default:
		*err = damaged("its data cannot be decoded (%v)", cause)
	}
	if *err == nil {
		return
	}
	if changed := file.Verify(); changed != nil {
		*err = changed
	}
}
