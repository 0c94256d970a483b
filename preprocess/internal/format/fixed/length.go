package fixed

import (
	"bytes"
	"unicode/utf8"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// This file judges lines of another length than the widths add up to. Editors and file transfers often remove the
// spaces at the ends of lines, which is harmless. Any other cause means that values are cut or in the wrong fields.

// ShortHint is for a line that lacks fields.
const ShortHint = "Check option widths. If only the spaces at the end of the line are missing, " +
	"set option short_rows to null."

const bytesHint = "Option widths counts characters. If the file is padded by bytes, " +
	"export it again by characters, or in an encoding with one byte for each."

// LooksTrimmed reports whether the lines of a sample have lost the spaces at their ends.
func (s *Splitter) LooksTrimmed(sample []byte) bool {
	lines := linesOf(sample)
	short := 0
	// The first and the last line may be a title and a trailer.
	for i := 1; i < len(lines)-1; i++ {
		if bytes.HasSuffix(lines[i], []byte(" ")) {
			return false
		}
		if len(lines[i]) < s.Total && !bytes.Contains(lines[i], []byte("\t")) {
			short++
		}
	}
	return short >= 2
}

// LooksFull reports whether nine in ten lines of a sample reach the end of the last field.
func (s *Splitter) LooksFull(sample []byte) bool {
	lines, full := linesOf(sample), 0
	for _, line := range lines {
		if len(line) >= s.Total {
			full++
		}
	}
	return full > 0 && 10*full >= 9*len(lines)
}

// CommonLength returns the bytes that every line of a sample has, if lines go on past the last field and
// one of them is ASCII. Otherwise it returns 0.
func (s *Splitter) CommonLength(sample []byte) (length int) {
	lines := linesOf(sample)
	if len(lines) > 3 { // the first and the last may be a title and a trailer
		lines = lines[1 : len(lines)-1]
	}
	for _, line := range lines {
		if len(line) != len(lines[0]) || len(line) <= s.Total {
			return 0
		}
		if utf8.RuneCount(line) == len(line) {
			length = len(line)
		}
	}
	return length
}

// CheckShifted returns an error if a line that may be long enough shows a cause that moves its fields.
// rest is what follows the last field, and commonLength the file's CommonLength.
func (s *Splitter) CheckShifted(text, rest []byte, commonLength int) *fault.Error {
	switch {
	case text[0] == '\f':
		return fault.New(fault.BadFormat, "a page break has moved the fields: %s", fault.Show(text)).
			WithHint(`Remove the page breaks, as tr -d '\f' does.`)
	case len(text) == commonLength && len(text)-len(rest) > s.Total:
		return fault.New(fault.BadFormat, "the line has %d characters, but the others have %d: %s",
			utf8.RuneCount(text), commonLength, fault.Show(text)).WithHint(bytesHint)
	}
	return nil
}

func linesOf(sample []byte) [][]byte {
	return bytes.FieldsFunc(sample, func(r rune) bool { return r == '\r' || r == '\n' })
}

// ShortAmongFull is the error for a line that ends within its last field, in a file that LooksFull.
func (s *Splitter) ShortAmongFull(text []byte) *fault.Error {
	return s.wrongLength(text).WithHint("Other lines are full, so its values may have moved into the wrong fields. " +
		"If only the spaces at the end of the line are missing, set option short_rows to null.")
}

// CheckShort returns an error if a short line shows a cause that moves its fields.
// In a trimmed file, a line can be short by chance, unless it still ends with a space.
func (s *Splitter) CheckShort(text []byte, isTrimmed bool) *fault.Error {
	switch {
	case bytes.Contains(text, []byte("\t")):
		return s.wrongLength(text).
			WithHint("It has a tab, which may stand for several spaces. Replace the tabs, as the program expand does.")
	case len(text) >= s.Total && bytes.HasSuffix(text, []byte(" ")):
		return s.wrongLength(text).WithHint(bytesHint)
	case len(text) >= s.Total && !isTrimmed:
		return s.wrongLength(text).
			WithHint(bytesHint +
				" If only the spaces at the end of the line are missing, set option short_rows to null.")
	}
	return nil
}

// CutOff is the error for a last line that is short and has no line end, below a full one.
func (s *Splitter) CutOff(text []byte) *fault.Error {
	return s.wrongLength(text).WithHint("The file may be cut short. If it is whole, set option short_rows to null.")
}

// TooLong is the error for a line with text after its last field.
func (s *Splitter) TooLong(text []byte) *fault.Error {
	return s.wrongLength(text).
		WithHint("Check option widths and option encoding. " +
			"If the text after the last field is not needed, set option extra_fields to ignore.")
}

// CheckLineEnds refuses a file that is one line with the length of several records.
func (s *Splitter) CheckLineEnds(text []byte) *fault.Error {
	if length := utf8.RuneCount(text); length == s.Total || length%s.Total != 0 {
		return nil
	}
	return s.wrongLength(text).
		WithHint("Each record needs a line end. If they have none, add them, as fold -w %d does.", s.Total).AsFatal()
}

func (s *Splitter) wrongLength(text []byte) *fault.Error {
	return fault.New(fault.BadFormat, "the line has %d characters, but option widths adds up to %d: %s",
		utf8.RuneCount(text), s.Total, fault.Show(text))
}
