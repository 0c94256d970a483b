// Package scan finds the fields and records of delimited text.
//
//	bytes --Scanner.Scan--> Blocks of bit masks --AppendMarks--> offsets
//
// Blocks alone give record boundaries and line counts. The package does no
// I/O, and allocates only when a slice passed in is too small. It uses AVX2
// and CLMUL, or NEON, where the CPU has them. The purego build tag selects the
// word-at-a-time twin, as does GODEBUG=cpu.avx2=off, or cpu.all=off on arm64.
package scan

import "slices"

// BlockSize is the number of bytes that one Block describes.
const BlockSize = 64

// MaxToken is the longest delimiter or comment prefix, in bytes.
const MaxToken = 8

// stride bounds the blocks in one call of a kernel, as assembly cannot be preempted.
const stride = 1024

// Dialect says which bytes have a meaning. They must differ from each other and from CR and LF.
type Dialect struct {
	// Delimiter has 1 to MaxToken bytes.
	Delimiter string
	// Quote opens a field at its start and is data elsewhere. Zero means none.
	Quote byte
	// QuoteAnywhere makes every quote open or close, as in COPY.
	QuoteAnywhere bool
	// PaddedQuotes lets spaces stand before an opening quote.
	PaddedQuotes bool
	// Escape hides the next byte. Zero means none.
	Escape byte
	// EscapeInQuotes makes Escape plain data outside quotes, as in COPY's CSV.
	EscapeInQuotes bool
	// Comment, of up to MaxToken bytes, starts a record that is one field up to the line end.
	Comment string
	// Blanks makes a run of spaces and tabs the delimiter, whatever Delimiter says. Only the first blank after a
	// field is marked, so a field may start with blanks, and blanks at the end of a record give it an empty field.
	Blanks bool
}

// Block describes 64 bytes, with bit 0 for the first.
// LF, CRLF and CR each end a line, and a CRLF is marked at its CR.
type Block struct {
	// Seps marks what ends a field: a line end, or the last byte of a
	// delimiter, that is neither quoted nor escaped.
	Seps uint64
	// Ends marks the Seps that also end a record.
	Ends uint64
	// Dirty marks the Seps whose field holds an escape, or any quoting other
	// than one pair around the whole of it.
	Dirty uint64
	// Lines marks every line end, even a quoted or escaped one.
	Lines uint64
}

// Scanner holds the state carried from block to block.
type Scanner struct {
	dialect Dialect
	state   state
	// general serves the dialects that the kernels cannot express.
	general *general
	kernel  func(s *state, dst []Block, data []byte)
}

// New returns a Scanner at the start of a record.
func New(d Dialect) *Scanner {
	s := &Scanner{dialect: d, kernel: scanBlocks}
	if len(d.Delimiter) > 1 || d.Comment != "" || d.PaddedQuotes || d.EscapeInQuotes || d.Blanks {
		s.general = &general{}
		s.kernel = s.general.scan
	}
	s.Reset()
	return s
}

// Reset puts s at the start of a record.
func (s *Scanner) Reset() {
	s.state = newState(s.dialect)
	if s.general != nil {
		*s.general = newGeneral(s.dialect)
	}
}

// Scan appends the Blocks of data to dst. It goes on from the previous call,
// whose data must have been a whole number of blocks.
func (s *Scanner) Scan(dst []Block, data []byte) []Block {
	dst = slices.Grow(dst, len(data)/BlockSize+1)
	for len(data) >= BlockSize {
		n := min(len(data)/BlockSize, stride)
		s.kernel(&s.state, dst[len(dst):len(dst)+n], data[:n*BlockSize])
		dst, data = dst[:len(dst)+n], data[n*BlockSize:]
	}
	if len(data) > 0 {
		s.state.padTail(data, s.dialect)
		s.kernel(&s.state, dst[len(dst):len(dst)+1], s.state.tail[:])
		dst = dst[:len(dst)+1]
	}
	return dst
}

// InQuote reports whether the input so far ends inside quotes.
func (s *Scanner) InQuote() bool { return s.state.inQuote != 0 }

// PlainASCII reports whether every byte since Reset was in the range 1 to 127.
func (s *Scanner) PlainASCII() bool { return s.state.unusual == 0 }

// Signless reports whether the input since Reset is known to hold neither a backslash nor an equals sign.
// Only a kernel that can tell at next to no cost ever says so.
func (s *Scanner) Signless() bool {
	return findsSigns && useAssembly && s.general == nil && s.state.signs == 0
}

// Kernel names the implementation in use: "avx2", "neon" or "go".
func Kernel() string {
	if useAssembly {
		return assemblyName
	}
	return "go"
}
