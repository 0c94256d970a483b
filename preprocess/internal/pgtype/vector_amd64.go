//go:build !purego

package pgtype

import (
	"bytes"

	"golang.org/x/sys/cpu"
)

var useVectorKernel = cpu.X86.HasAVX2 && cpu.X86.HasBMI1

// putPlainElements writes a float4 for each element such as "-0.0123," at the front of src, and returns how many bytes
// it has written and read. It stops at any other spelling and near the end of src, so at least one element is left.
// Its twin is parseFloat4. It cannot be preempted, so a call is bounded by one vector.
//
// The caller must guarantee that useVectorKernel is true, and that out has four bytes for each comma in src.
//
//go:noescape
func putPlainElements(out, src []byte) (written, read int)

// elementTables holds the constants of putPlainElements. The diagram in the assembly shows them at work.
type elementTables struct {
	commas, form, limits, tens, hundreds [32]byte
	myriads                              [8]uint16
	weights                              [4]float64
	// The 32 bytes from offset 32-n keep the first n.
	keep [64]byte
}

var (
	vectorTables = newElementTables()
	_            = vectorTables // only the assembly reads it
)

func newElementTables() *elementTables {
	repeat := func(pattern ...byte) [32]byte { return [32]byte(bytes.Repeat(pattern, 32/len(pattern))) }
	t := &elementTables{
		commas: repeat(','), form: repeat('0'), limits: repeat(9), tens: repeat(10, 1), hundreds: repeat(100, 0, 1, 0),
		myriads: [8]uint16{10000, 1, 10000, 1, 10000, 1, 10000, 1},
		weights: [4]float64{1e-6, 1e-14, 1e-22, 1e-30},
	}
	// The second byte is the point.
	t.form[1], t.limits[1], t.tens[0] = '.', 0, 1
	*(*[32]byte)(t.keep[:]) = repeat(0xff)
	return t
}
