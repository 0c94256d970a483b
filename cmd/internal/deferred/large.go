package deferred

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/pgchute/pgchute/preprocess"
)

// A large record would be copied many times over as a part of a page. So its entry has only its place, and its
// content goes by binary COPY into a table, which pgchute._copy_large_statement describes. It takes two rows there:
// one with its raw bytes, and one with a record literal of the stage's row type.

// maxLiteral leaves some room below the largest value that the server can hold, which is 1 GB.
const maxLiteral = 1020 << 20

// addLarge writes the content of a record to p.Large, and completes its entry.
func (p *Page) addLarge(r *Record, record *preprocess.Aside) error {
	r.Large = true
	origin := fmt.Sprintf("%d,%d,%d,,)", r.Ordinal, r.File, r.Line)
	var bytes int
	if r.Error == nil {
		r.Ends, bytes = p.measure(record.Values)
	}
	if bytes > maxLiteral {
		return &preprocess.Error{
			Code:    "54000",
			Line:    r.Line,
			Message: "record is too large for a load that allows bad rows",
			Detail:  fmt.Sprintf("With quotes and backslashes doubled, its values take more than %d bytes.", maxLiteral),
			Hint:    "Load it without allowing bad rows.",
		}
	}
	if p.large == nil {
		p.large = newCopyWriter(p.Large)
	}
	p.large.rawRow(r.Ordinal, record.Raw)
	if r.Error == nil {
		p.large.literalRow(r.Ordinal, bytes+len(origin), record.Values, origin)
	}
	return p.large.Flush()
}

// measure returns Record.Ends for values, and the bytes of their literal up to the comma after the last.
func (p *Page) measure(values [][]byte) (ends []int, bytes int) {
	count := utf8.RuneCountInString
	if p.Encoding == "SQL_ASCII" {
		count = func(text string) int { return len(text) }
	}
	bytes, characters := len("("), len("(")
	for _, value := range values {
		for piece := range quotedPieces(value) {
			bytes += len(piece)
			characters += count(piece)
		}
		ends = append(ends, characters)
		bytes += len(",")
		characters += len(",")
	}
	return ends, bytes
}

// EndLarge ends the data in p.Large, and reports whether there is any.
func (p *Page) EndLarge() (written bool, err error) {
	if p.large == nil {
		return false, nil
	}
	p.large.put(int16(-1))
	return true, p.large.Flush()
}

// pieces yields a value in small parts, and splits no character.
func pieces(value []byte) iter.Seq[string] {
	const pieceBytes = 64 << 10
	return func(yield func(string) bool) {
		for rest := value; len(rest) > 0; {
			n := min(pieceBytes, len(rest))
			for limit := min(n+utf8.UTFMax, len(rest)); n < limit && !utf8.RuneStart(rest[n]); {
				n++
			}
			if !yield(string(rest[:n])) {
				return
			}
			rest = rest[n:]
		}
	}
}

var quoter = strings.NewReplacer(`\`, `\\`, `"`, `""`)

// quotedPieces yields a value as a field of a record literal, in which NULL is nothing.
func quotedPieces(value []byte) iter.Seq[string] {
	return func(yield func(string) bool) {
		if value == nil || !yield(`"`) {
			return
		}
		for piece := range pieces(value) {
			if !yield(quoter.Replace(piece)) {
				return
			}
		}
		yield(`"`)
	}
}

// copyWriter writes binary COPY data. It keeps the first error for Flush to return.
type copyWriter struct{ *bufio.Writer }

const (
	largeColumns = int16(3)
	nullLength   = int32(-1)
)

func newCopyWriter(out io.Writer) *copyWriter {
	const noFlags, noExtension = int32(0), int32(0)
	w := &copyWriter{bufio.NewWriter(out)}
	w.text("PGCOPY\n\xff\r\n\x00")
	w.put(noFlags, noExtension)
	return w
}

func (w *copyWriter) rawRow(ordinal int64, raw []byte) {
	w.put(largeColumns, int32(binary.Size(ordinal)), ordinal, int32(len(raw)))
	_, _ = w.Write(raw)
	w.put(nullLength)
}

func (w *copyWriter) literalRow(ordinal int64, bytes int, values [][]byte, origin string) {
	w.put(largeColumns, int32(binary.Size(ordinal)), ordinal, nullLength, int32(bytes))
	w.text("(")
	for _, value := range values {
		for piece := range quotedPieces(value) {
			w.text(piece)
		}
		w.text(",")
	}
	w.text(origin)
}

func (w *copyWriter) put(numbers ...any) {
	for _, number := range numbers {
		_ = binary.Write(w, binary.BigEndian, number)
	}
}

func (w *copyWriter) text(text string) { _, _ = w.WriteString(text) }
