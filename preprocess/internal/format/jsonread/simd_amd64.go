//go:build !purego

package jsonread

import (
	"bytes"

	simdjson "github.com/minio/simdjson-go"
	"golang.org/x/sys/cpu"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
)

// simdjson-go v0.4.5 rounds numbers, accepts some that are not JSON, decodes
// bad \u escapes to wrong characters, drops what follows a NUL after a literal,
// trims blanks that JSON lacks, and has no depth limit. So it is shown only
// lines without \u and NUL, and trusted only for keys and strings. All other
// values are read from the source by the scanner.

// maxSIMDInput bounds the tape, and the time in assembly that cannot be preempted.
const maxSIMDInput = 8 * batch.Size

// simdSupported also asks x/sys/cpu, so that GODEBUG=cpu.avx2=off is obeyed.
// simdjson-go picks its AVX-512 code, which needs BW, on F alone.
func simdSupported() bool {
	return cpu.X86.HasAVX2 && simdjson.SupportedCPU() && (!cpu.X86.HasAVX512F || cpu.X86.HasAVX512BW)
}

type simdParser struct {
	// kept is a copy of a result of Parse. ParseND reuses memory only when
	// given that, and not when given its own result.
	kept simdjson.ParsedJson
}

var keepStringsInPlace = simdjson.WithCopyStrings(false)

// parse fills p.kept's tape and strings, and reports whether lines were accepted.
func (p *simdParser) parse(lines []byte) bool {
	if p.kept.Tape == nil {
		first, err := simdjson.Parse([]byte("{}"), nil)
		if err != nil {
			return false
		}
		p.kept = *first
	}
	parsed, err := simdjson.ParseND(lines, &p.kept, keepStringsInPlace)
	if err != nil {
		return false
	}
	p.kept.Tape, p.kept.Strings = parsed.Tape, parsed.Strings
	return true
}

// safeLines returns the whole lines at the front of data, from { to }, or nil
// if they hold anything that simdjson-go is known to get wrong.
func safeLines(data []byte) []byte {
	data = data[:min(len(data), maxSIMDInput)]
	data = bytes.TrimRight(data[:bytes.LastIndexByte(data, '\n')+1], " \t\r\n")
	if peek(data, 0) != '{' || data[len(data)-1] != '}' || bytes.IndexByte(data, 0) >= 0 {
		return nil
	}
	for rest := data; ; {
		i := bytes.IndexByte(rest, '\\')
		if i < 0 {
			return data
		}
		if rest[i+1] == 'u' {
			return nil
		}
		rest = rest[i+2:]
	}
}

// read adds rows for the whole lines at the stream's position. It stops
// before the first record in doubt, where the scanner carries on.
func (p *simdParser) read(r *reader, b *batch.Batch) {
	s := r.stream
	base := skipBlanks(s.data, s.pos)
	lines := safeLines(s.data[base:])
	if lines == nil {
		return
	}
	if !p.parse(lines) {
		r.simd.usable = false // these are not JSON lines, or the scanner is about to fail
		return
	}
	t := tape{words: p.kept.Tape, strings: p.kept.Strings.B, base: base}
	for t.at < len(t.words) && r.hasRoom(b) {
		record, ok := r.bindTape(&t, skipBlanks(s.data, s.pos))
		if !ok || record.end-record.start > s.limit {
			break
		}
		s.pos = record.end
		r.addRow(b, record)
		r.simd.records++
	}
	for i := range r.columns {
		r.columns[i].decoded = decodedString{}
	}
}

// tape is a position in simdjson-go's result. A word holds a tag and a payload.
// Strings and numbers take a second word, which for a string is its length.
type tape struct {
	words   []uint64
	strings []byte // the strings that had escapes, decoded
	base    int    // where in scanner.data the parsed text starts
	at      int
}

func (t *tape) tag() simdjson.Tag { return simdjson.Tag(t.words[t.at] >> simdjson.JSONTAGOFFSET) }

// inPlace returns the source between the quotes of the current string, unless it has escapes.
func (t *tape) inPlace() (start, end int, ok bool) {
	word := t.words[t.at]
	start = t.base + int(word&simdjson.STRINGBUFMASK)
	return start, start + int(t.words[t.at+1]), word&simdjson.STRINGBUFBIT == 0
}

// decoded returns the current string, which has escapes.
func (t *tape) decoded() []byte {
	return t.strings[t.words[t.at]&simdjson.STRINGBUFMASK:][:t.words[t.at+1]]
}

// skip moves past the current value.
func (t *tape) skip() {
	switch t.tag() {
	case simdjson.TagObjectStart, simdjson.TagArrayStart:
		t.at = int(t.words[t.at] & simdjson.JSONVALUEMASK)
	case simdjson.TagNull, simdjson.TagBoolTrue, simdjson.TagBoolFalse:
		t.at++
	default:
		t.at += 2
	}
}

// bindTape does what binder.scan does, for the next line on the tape.
func (r *reader) bindTape(t *tape, start int) (record span, ok bool) {
	b, data := r.binder, r.binder.data
	if t.at++; t.tag() != simdjson.TagObjectStart { // after the root tag that opens each line
		return span{}, false
	}
	b.reset()
	after := skipBlanks(data, start+1)
	for t.at++; t.tag() != simdjson.TagObjectEnd; {
		keyStart, keyEnd, ok := t.inPlace()
		if !ok {
			return span{}, false
		}
		t.skip()
		k := b.lookup(data[keyStart:keyEnd])
		v := r.tapeValue(t, k, skipBlanks(data, skipBlanks(data, keyEnd+1)+1))
		if v.end == failed {
			return span{}, false
		}
		if after = skipBlanks(data, v.end); data[after] != ',' && data[after] != '}' {
			return span{}, false // the scanner stopped within a number such as -01.5
		}
		b.bind(&k.target, v)
	}
	t.at += 2 // the brace and the root tag that close the line
	return span{start: start, end: after + 1}, true
}

// tapeValue moves past the value of k, and returns its span.
func (r *reader) tapeValue(t *tape, k *key, start int) span {
	s := r.binder.scanner
	if t.tag() != simdjson.TagString {
		t.skip()
		s.marked = false
		end := s.value(start, 1)
		return span{start, end, s.marked}
	}
	if _, end, ok := t.inPlace(); ok {
		t.skip()
		return span{start: start, end: end + 1}
	}
	text := t.decoded()
	if k.column != noColumn {
		r.columns[k.column].decoded = decodedString{start, text}
	}

	// The tape does not say where this string ends. Its closing quote is the
	// last one before the next key, or else before the end of the line.
	var bound int
	if t.skip(); t.tag() == simdjson.TagObjectEnd {
		least := start + len(text)
		bound = least + bytes.IndexByte(s.data[least:], '\n')
	} else if next, _, ok := t.inPlace(); ok {
		bound = next - 1
	} else {
		return span{end: failed}
	}
	return span{start, bytes.LastIndexByte(s.data[:bound], '"') + 1, true}
}
