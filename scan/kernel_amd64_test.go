//go:build !purego

package scan

import (
	"testing"

	"golang.org/x/sys/cpu"
)

// Only the assembly writes into the slack, which shows which path a call took.
func TestAssemblyRunsWhereTheCPUAllows(t *testing.T) {
	want := cpu.X86.HasAVX2 && cpu.X86.HasPCLMULQDQ && cpu.X86.HasBMI1
	s := New(dialects[0])
	marks := AppendMarks(nil, s.Scan(nil, []byte("\x80,")), 0)
	if ran := marks[:2][1] != 0; ran != want {
		t.Errorf("flattenAVX2 ran: %t, want %t", ran, want)
	}
	// The assembly notes an unusual first byte in bit 0, the twin in bit 7.
	if ran := s.state.unusual == 1; ran != want {
		t.Errorf("scanBlocksAVX2 ran: %t, want %t", ran, want)
	}
	if named := Kernel() == "avx2"; named != want {
		t.Errorf("Kernel() = %q", Kernel())
	}
}
