//go:build !purego

package copyout

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
)

var useQuick = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2

// quickRows takes steps until one declines its value, or a row cannot be begun: there is none, or it lacks room or
// fields. It leaves r.step and r.row at that place. It cannot be preempted, so a call is bounded by one batch.
//
// The caller must guarantee that:
//   - useQuick is true;
//   - r.dst has r.room bytes free, which may be overwritten even past its new length;
//   - r.data has quickSlack readable bytes after each field;
//   - r.row is -1 with r.step at stepNextRow, or is a row that an earlier call has begun.
//
//go:noescape
func quickRows(r *run)

// routine returns the address of a kind of step.
func routine(kind int) uintptr

// Only the assembly may jump to these.
func quickStop()      //nolint:unused
func quickInt2()      //nolint:unused
func quickInt4()      //nolint:unused
func quickInt8()      //nolint:unused
func quickNumeric()   //nolint:unused
func quickFloat4()    //nolint:unused
func quickFloat8()    //nolint:unused
func quickDate()      //nolint:unused
func quickTimestamp() //nolint:unused

func newStep(kind, field int) step {
	return step{routine: routine(kind), field: uint32(field) * uint32(fieldSize), kind: uint32(kind)}
}

// The layout of a batch, for the assembly.
const (
	fieldSize   = unsafe.Sizeof(batch.Field{})
	fieldOff    = unsafe.Offsetof(batch.Field{}.Off)
	fieldLen    = unsafe.Offsetof(batch.Field{}.Len)
	fieldKind   = unsafe.Offsetof(batch.Field{}.Kind)
	kindNull    = uint8(batch.Null)
	kindEncoded = uint8(batch.Encoded)
	rowSize     = unsafe.Sizeof(batch.Row{})
	rowFirst    = unsafe.Offsetof(batch.Row{}.First)
)

// The assembly multiplies by these sizes with shifts and scales.
var _ = [1]int{}[(fieldSize^12)|(rowSize^16)|(unsafe.Sizeof(step{})^16)]
