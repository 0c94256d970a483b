package copyout

import (
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// The quick kernel is assembly that writes the plainest spellings of short text, numbers, dates and timestamps, a whole
// batch in one call. It stops at any other value, which goes to the column's encoder, and is then called again.
//
//	run.steps   column 1 --> column 2 --> ... --> next row --> column 1 ...
//	                            | not plain           | no more rows, or no room
//	                            v                     v
//	                      pgtype.Encoder        appendQuickly
//
// Each column is a step with a routine for its type, which jumps to the routine of the next step. The kernel's plain
// Go twin is appendPlainly, with pgtype's encoders: both give the same bytes. docs/performance.md has what it gains.

// The routines, in the order of their table in the assembly.
const (
	stepStop = iota
	stepNextRow
	stepNull
	stepText
	stepEncoded
	stepInt2
	stepInt4
	stepInt8
	stepNumeric
	stepFloat4
	stepFloat8
	stepDate
	stepTimestamp
	stepTimestamptz
	stepKinds
)

var stepOfType = map[string]int{
	"text": stepText, "varchar": stepText, "bpchar": stepText, "json": stepText,
	"int2": stepInt2, "int4": stepInt4, "int8": stepInt8,
	"numeric": stepNumeric, "float4": stepFloat4, "float8": stepFloat8,
	"date": stepDate, "timestamp": stepTimestamp, "timestamptz": stepTimestamptz,
}

const (
	// quickSlack is how far past a field's end the kernel may read, and the longest text that it takes.
	quickSlack = 64
	// quickRoom is the most that it writes for one column without looking for room.
	quickRoom = 4 + quickSlack
)

// step is the kernel's view of a column.
type step struct {
	routine uintptr //nolint:unused // the assembly jumps to it
	field   uint32  // in bytes from the row's first
	kind    uint32
}

// run is the kernel's input and state.
type run struct {
	dst    []byte // the kernel extends it
	data   []byte
	fields []batch.Field
	rows   []batch.Row
	steps  []step // one for each column, and then stepNextRow

	room   int    // the most that a row takes
	width  int    // the fields of a row that steps use
	header uint16 // of a row, with its bytes swapped
	// A timestamptz with no zone is east seconds ahead of UTC, if it is within these bounds.
	steadyFrom, steadyTo, east int64

	// The next step to take, the row that it belongs to, and that row's start in dst.
	step, row, rowStart int
	// Bounds that the kernel works out for itself.
	lastRow, lastFirst uintptr //nolint:unused // by the assembly
}

// newRun returns nil if the CPU has no kernel.
func newRun(columns []batch.Column, zone *pgtype.Zone) *run {
	if !useQuick {
		return nil
	}
	n := len(columns)
	r := &run{room: 2 + n*quickRoom, header: uint16(n<<8 | n>>8)}
	r.steadyFrom, r.steadyTo, r.east = zone.Steady()
	for _, c := range columns {
		kind := stepOfType[c.Type.Name]
		if c.Field == NoField {
			kind = stepNull
		} else if c.Encoded {
			kind = stepEncoded
		} else if c.Type.Enum {
			kind = stepText
		}
		r.steps = append(r.steps, newStep(kind, c.Field))
		r.width = max(r.width, c.Field+1)
	}
	r.steps = append(r.steps, newStep(stepNextRow, 0))
	return r
}

// appendQuickly is Append with the kernel.
func (w *binaryWriter) appendQuickly(dst []byte, b *batch.Batch) ([]byte, int, batch.Column) {
	b.Data = slices.Grow(b.Data, quickSlack)
	r, last := w.quick, len(w.plan)
	r.dst, r.data, r.fields, r.rows = dst, b.Data, b.Fields, b.Rows
	r.step, r.row = last, -1 // about to move to the first row
	for r.step < last || r.row+1 < len(b.Rows) {
		if r.steps[r.step].kind != stepStop {
			if cap(r.dst)-len(r.dst) < r.room {
				r.dst = slices.Grow(r.dst, r.room+len(r.dst))
			}
			quickRows(r)
			if r.step == last { // it stopped between rows
				if next := r.row + 1; next < len(b.Rows) && int(b.Rows[next].First)+r.width > len(b.Fields) {
					panic("copyout: a row has too few fields")
				}
				continue
			}
		}
		// The encoder takes the value that the kernel has left.
		var ok bool
		r.dst, ok = w.plan[r.step].append(r.dst, b, r.row)
		if !ok {
			return r.dst[:r.rowStart], r.row, w.columns[r.step]
		}
		r.step++
	}
	return r.dst, len(b.Rows), batch.Column{}
}
