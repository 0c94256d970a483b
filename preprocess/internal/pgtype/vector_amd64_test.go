//go:build !purego && unix

package pgtype

import (
	"encoding/binary"
	"math"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/tests/guard"
)

func TestKernelStaysWithinItsBuffers(t *testing.T) {
	srcPage, dstPage := guard.Pages(t, 1), guard.Pages(t, 1)
	for last := range 40 {
		text := "[0.25, -0.5, -1." + strings.Repeat("0", last) + "]"
		src := srcPage[len(srcPage)-len(text):]
		copy(src, text)
		dst := dstPage[len(dstPage)-vectorHeader-12:]
		if field, ok := (vector{}).encode(dst[:0], src); !ok || binary.BigEndian.Uint32(field[12:]) != 0xbf000000 {
			t.Errorf("%q: got %x, %t", text, field, ok)
		}
	}
}

func TestKernelTakesPlainElements(t *testing.T) {
	if !useVectorKernel {
		t.Skip("this CPU lacks AVX2")
	}
	const plain = "3.012345678,-0.5, -0,7, 0.006929283495992422123456789,"
	out := make([]byte, 40)
	written, read := putPlainElements(out, []byte(plain+"1e5,"+strings.Repeat("0", 40)))
	if written != 20 || read != len(plain) || binary.BigEndian.Uint32(out) != math.Float32bits(3.012345678) {
		t.Errorf("read %d bytes and wrote %x", read, out[:written])
	}
}
