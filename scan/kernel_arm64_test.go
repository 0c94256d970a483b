//go:build !purego

package scan

import (
	"os"
	"strings"
	"testing"
)

// Every arm64 CPU that runs Go has NEON, so only GODEBUG may turn it off.
func TestAssemblyRunsUnlessTurnedOff(t *testing.T) {
	debug := os.Getenv("GODEBUG")
	want := !strings.Contains(debug, "cpu.asimd=off") && !strings.Contains(debug, "cpu.all=off")
	s := New(dialects[0])
	marks := AppendMarks(nil, s.Scan(nil, []byte("\x80,")), 0)
	// Only the assembly writes into the slack.
	if ran := marks[:2][1] != 0; ran != want {
		t.Errorf("flattenNEON ran: %t, want %t", ran, want)
	}
	// The assembly notes an unusual first byte in bits 0 to 7, the twin in bit 7 alone.
	if ran := s.state.unusual == 0xff; ran != want {
		t.Errorf("scanBlocksNEON ran: %t, want %t", ran, want)
	}
	if named := Kernel() == "neon"; named != want {
		t.Errorf("Kernel() = %q", Kernel())
	}
}
