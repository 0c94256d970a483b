package jsonread

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// stream cuts its input into records, and reports all faults of syntax and size.
type stream struct {
	scanner
	framer   framer
	feed     *batch.Feed
	limit    int
	dropTail bool
	partial  bool
	lines    lineState

	pos     int  // the first byte of data that is still to read
	pending bool // data may hold more records
	done    bool
}

func newStream(src io.Reader, line int64, c Config) *stream {
	limit := c.MaxRecord
	if limit <= 0 {
		limit = batch.MaxRecord
	}
	return &stream{
		framer:   framer{wrapped: c.Array || c.Root != "", root: c.Root, outer: newOuterValues(c)},
		feed:     batch.NewFeed(src, line, limit),
		limit:    limit,
		dropTail: c.DropTail,
		partial:  c.Partial,
		lines:    lineState{on: c.Lines && !c.Array && c.Root == ""},
	}
}

// fill empties b and gives it input.
func (s *stream) fill(b *batch.Batch) error {
	if s.done {
		return io.EOF
	}
	if s.pending {
		// The feed would add to what is left, faster than we are taking it.
		b.Data, b.Rows, b.Fields, b.Skipped = b.Data[:len(s.data)], b.Rows[:0], b.Fields[:0], 0
		b.Rejects = b.Rejects[:0]
		return nil
	}
	s.lines.shift(s.data[:s.pos])
	s.feed.Consume(s.pos, batch.CountLines(s.data[:s.pos], false))
	if err := s.feed.Fill(b); err != nil {
		if e, ok := errors.AsType[*fault.Error](err); ok && e.Code == fault.LimitExceeded && s.readsAhead() {
			e.Hint = "A path with ../ in option rename needs all up to its key within option max_record, " +
				"or the whole JSON value if the key is missing. Check the path, or raise the limit."
		}
		return err
	}
	s.data, s.pos, s.pending = b.Data, 0, true
	if s.framer.outer != nil {
		s.framer.outer.cutShort = s.partial && s.feed.AtEnd()
	}
	return nil
}

// readsAhead reports whether the stream is still looking for the values around the records.
func (s *stream) readsAhead() bool { return s.framer.outer != nil && len(s.framer.open) == 0 }

// next returns the next whole record, having run scan on it. scan works like a
// method of the scanner. next returns false when b has no more, or has failed.
func (s *stream) next(b *batch.Batch, scan func(start int) int) (record span, ok bool) {
	if s.lines.on && b.Tolerant {
		return s.nextInLines(b, scan)
	}
	return s.nextAnywhere(b, scan)
}

// nextAnywhere is next for records in any layout. Bad syntax ends the stream.
func (s *stream) nextAnywhere(b *batch.Batch, scan func(start int) int) (record span, ok bool) {
	start, saw, err := s.framer.next(&s.scanner, s.pos)
	s.pos = start
	if saw == sawRecord {
		end := s.delimited(start, scan(start))
		if end != failed && end-start <= s.limit {
			s.framer.passRecord()
			s.pos = end
			return span{start: start, end: end}, true
		}
		if end != failed || s.at-start > s.limit {
			err = s.tooLarge()
		}
	}
	s.pending = false
	switch {
	case err != nil:
		s.abort(b, start, err)
	case saw != sawEnd && !s.ranOut():
		if err = s.syntaxError(b, saw == sawRecord); b.Tolerant && err.Code == fault.BadFormat {
			err.Hint = strings.TrimSpace(err.Hint + " Bad syntax can be set aside only in a file with one record on each line.")
		}
		s.abort(b, s.at, err)
	case s.feed.AtEnd():
		s.finish(b, saw)
	case saw == sawEnd && start > 0 && s.data[start-1] == '\r':
		s.pos-- // a CRLF must be counted in one piece
	}
	return span{}, false
}

// delimited checks what follows a record that does not show its own end. Else
// 007 would be three records, and a number could be cut by the buffer.
func (s *stream) delimited(start, end int) int {
	if c := s.data[start]; end == failed || c == '{' || c == '[' || c == '"' {
		return end
	}
	c := peek(s.data, end)
	switch {
	case isBlank(c), s.framer.wrapped && (c == ',' || c == ']'):
		return end
	case s.framer.wrapped:
		return s.fail(end, moreArray)
	case c == recordSeparator, end == len(s.data) && s.feed.AtEnd():
		return end
	}
	return s.fail(end, aBlank)
}

// ranOut reports whether the scanner failed for want of text. A line end that
// was added after the cut makes no difference.
func (s *stream) ranOut() bool { return skipBlanks(s.data, s.at) == len(s.data) }

// finish judges the end of the input.
func (s *stream) finish(b *batch.Batch, saw event) {
	s.done = true
	if saw == sawEnd && (len(s.framer.open) == 0 || s.partial && s.framer.beforeRecord()) {
		return
	}
	if s.dropTail {
		if saw == sawRecord || !s.framer.found {
			b.Skipped++
		}
		return
	}
	at, message := s.pos, "JSON input ends in the middle of the record that starts here"
	if saw != sawRecord {
		at, message = len(s.data), "JSON input ends before its last array or object is closed"
	}
	err := fault.New(fault.BadFormat, "%s", message).
		WithHint("The file seems truncated. If it is still being written, set option partial_tail to ignore.")
	s.abort(b, at, err)
}

// refuse sets a record aside, or else aborts.
func (s *stream) refuse(b *batch.Batch, record span, at int, err *fault.Error) {
	if !b.SetAside(uint32(record.start), uint32(record.end), err) {
		s.abort(b, at, err)
	}
}

// abort ends the stream with a fault at an offset.
func (s *stream) abort(b *batch.Batch, at int, err *fault.Error) {
	s.done = true
	b.Fail(len(b.Rows), err.AtLine(b.LineAt(uint32(at))))
}

func (s *stream) tooLarge() *fault.Error {
	err := batch.TooLarge(s.limit)
	if !s.framer.wrapped {
		err.Hint += " If it is an object around an array of records, name that array in option root."
	}
	return err
}

// syntaxError describes the scanner's last failure.
func (s *stream) syntaxError(b *batch.Batch, inRecord bool) *fault.Error {
	if s.expected == lessNesting {
		return fault.New(fault.LimitExceeded, "JSON is nested more than %d levels deep", maxDepth)
	}
	c := s.data[s.at]
	found := fmt.Sprintf("%q", string(rune(c)))
	if c >= 0x80 {
		found = fmt.Sprintf("byte 0x%02X", c)
	}
	err := fault.New(fault.BadFormat, "invalid JSON: expected %s, found %s", s.expected, found)
	if inRecord && s.at > s.pos {
		// A bracket that one line lacks is only missed on the next.
		if first := b.LineAt(uint32(s.pos)); first != b.LineAt(uint32(s.at)) {
			err.Message += fmt.Sprintf(", in the record that starts on line %d", first)
		}
		const shown = 60
		err.Detail = "The fault is at the end of " + fault.Show(s.data[max(s.pos, s.at-shown):s.at+1]) + "."
	}
	switch {
	case (c == 'N' || c == 'I') && (s.expected == aValue || s.expected == aDigit):
		err.Hint = "JSON has no NaN, Infinity or None. Write null, or a string such as \"NaN\"."
	case c == ',' && s.at == s.pos && len(s.framer.open) == 0:
		err.Hint = "Records may be separated by commas only within an array."
	}
	return err
}
