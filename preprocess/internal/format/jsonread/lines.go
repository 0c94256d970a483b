package jsonread

import (
	"bytes"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// This file reads JSON lines past bad syntax. It judges a run at a time: the
// values from the start of a line to the first line end that is outside them.
// That is nearly always one record. If a run is not JSON its first line is
// rejected whole, and reading takes up again on the next.
//
// No judgement looks across a Boundary, so none depends on where chunks start.

// lineState is what a stream remembers of the lines that it has judged. Its offsets are in the stream's data.
type lineState struct {
	on     bool
	sound  int  // the records before this offset belong to a good run
	alone  int  // a broken run reached this far, so each line before it must stand alone, which keeps the work linear
	last   byte // what the run before ended with, if it was rejected; else 0
	before byte // what came before the data
}

// shift takes the bytes that are about to leave the front of the data.
func (l *lineState) shift(gone []byte) {
	if n := len(gone); n > 0 {
		l.sound, l.alone, l.before = max(l.sound-n, 0), max(l.alone-n, 0), gone[n-1]
	}
}

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

// nextInLines is next for a tolerant batch of JSON lines.
func (s *stream) nextInLines(b *batch.Batch, scan func(start int) int) (record span, ok bool) {
	for l := &s.lines; len(b.Rejects) < maxBatchRejects && b.Fault == nil; {
		start, saw, _ := s.framer.next(&s.scanner, s.pos)
		if saw != sawRecord || start < l.sound {
			return s.nextAnywhere(b, scan)
		}
		if s.pos = start; l.last == 0 && start >= l.alone {
			if end := scan(start); end != failed && isLineEnd(peek(s.data, end)) && end-start <= s.limit {
				s.pos = end
				return span{start: start, end: end}, true
			}
		}
		if !s.judgeRun(b, start) {
			s.pending = false
			break
		}
	}
	return span{}, false
}

// judgeRun marks the run at start as sound, or refuses its front. It returns false if that takes more input.
func (s *stream) judgeRun(b *batch.Batch, start int) bool {
	l, more := &s.lines, !s.feed.AtEnd()
	lineEnd := len(s.data)
	if n := bytes.IndexAny(s.data[start:], "\r\n"); n >= 0 {
		lineEnd = start + n
	} else if more {
		return false
	}
	if start >= l.alone {
		switch end := s.scanRun(start); {
		case end != failed:
			return s.judgeValues(b, start, end)
		case s.ranOut() && more:
			return false
		case s.ranOut() && s.dropTail:
			l.sound = len(s.data) // finish skips the last record
			return true
		}
		l.alone = s.at
		if s.ranOut() {
			l.alone = len(s.data)
		}
	}
	all := s.data
	s.data = all[:min(lineEnd+1, len(all))]
	end, err := s.scanRun(start), (*fault.Error)(nil)
	if end == failed && s.ranOut() {
		err = fault.New(fault.BadFormat, "invalid JSON: the line ends in the middle of a record")
	} else if end == failed {
		err = s.syntaxError(b, true)
	}
	if s.data = all; err == nil {
		return s.judgeValues(b, start, end)
	}
	s.rejectLines(b, start, lineEnd, err)
	return true
}

// scanRun returns the end of the last value in the run at start, or failed.
func (s *stream) scanRun(start int) int {
	for i := start; ; {
		end := s.delimited(i, s.value(i, 0))
		if end == failed {
			return failed
		}
		for i = end; i < len(s.data) && !isLineEnd(s.data[i]) && (isBlank(s.data[i]) || s.data[i] == recordSeparator); {
			i++
		}
		if i == len(s.data) && !s.feed.AtEnd() {
			return s.fail(i, aBlank)
		} else if i == len(s.data) || isLineEnd(s.data[i]) {
			return end
		}
	}
}

// judgeValues is judgeRun for a run that is JSON. Below a rejected line it may
// yet be an inner value of that record: if it is indented, or has the marks of one on both sides.
func (s *stream) judgeValues(b *batch.Batch, start, end int) bool {
	l, before := &s.lines, s.lines.before
	if start > 0 {
		before = s.data[start-1]
	}
	inner := l.last != 0 && (before == ' ' || before == '\t')
	if !inner && strings.IndexByte(":[,", l.last) >= 0 {
		next := skipBlanks(s.data, end)
		if next == len(s.data) && !s.feed.AtEnd() {
			return false
		}
		inner = strings.IndexByte(",]}", peek(s.data, next)) >= 0
	}
	if inner {
		s.rejectLines(b, start, end, fault.New(fault.BadFormat, "this JSON value seems to be part of the broken record above it"))
	} else {
		l.sound, l.last = end, 0
	}
	return true
}

func (s *stream) rejectLines(b *batch.Batch, start, end int, err *fault.Error) {
	if end-start > s.limit {
		err = s.tooLarge()
	}
	text := bytes.TrimRight(s.data[start:end], " \t")
	s.pos, s.lines.last = end, max(text[len(text)-1], 1) // a NUL must not pass for none
	s.refuse(b, span{start: start, end: end}, start, err)
}
