package copyout

import (
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// The quick kernel writes the plainest spellings of the commonest types, a run
// of columns in one call. It stops at anything else, which is left to the
// column's encoder. The encoders are its plain twin: both give the same bytes.

// What the kernel can do for a column.
const (
	stepNone = iota
	stepText
	stepNumeric
	stepDate
	stepInt2
	stepInt4
	stepInt8
)

const (
	// quickText is the longest text that the kernel takes, and how far past a field's start it may read.
	quickText = 64
	// quickRoom is the most that it writes for one column.
	quickRoom = 4 + quickText
)

// step is the kernel's view of a column.
type step struct {
	kind  uint32
	field uint32
}

func newStep(field int, t pgtype.Type) step {
	if field == NoField {
		return step{}
	}
	s := step{field: uint32(field)}
	if t.Enum || slices.Contains([]string{"text", "varchar", "bpchar"}, t.Name) {
		s.kind = stepText
	} else if i := slices.Index([]string{"numeric", "date", "int2", "int4", "int8"}, t.Name); i >= 0 {
		s.kind = stepNumeric + uint32(i)
	}
	return s
}
