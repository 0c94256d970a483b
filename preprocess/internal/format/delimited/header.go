package delimited

import (
	"bytes"
	"math"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/names"
)

// Files that were joined have a header further down. It must not become a row, and
// if it differs from the first, the values below it would go to the wrong columns.

const byteOrderMark = "\ufeff"

// commentStart begins many a comment, and few values.
const commentStart = "# "

const joinedHint = "If several files were joined, load each on its own."

// headers knows the records that may be another header. Most records are ruled out by one byte.
type headers struct {
	names    [][]byte // those of the first, without blanks around them
	folded   []string
	hasBlank bool // the first of them is blank, as above an index
	// starts[i] holds the bytes that such a record may have at offset i. Where records start with a quote, the second tells more.
	starts [2][256]bool
	// lengths has, for the first byte of a field, a bit for each length of such a name, modulo 64.
	lengths [256]uint64
}

func newHeaders(d *Dialect, shape *Shape) *headers {
	if shape == nil {
		return nil
	}
	h := &headers{}
	h.starts[0][endMarker[0]], h.starts[1][endMarker[1]] = true, true // it also needs a closer look
	h.addStart(commentStart)
	if shape.Header == nil {
		return h
	}
	for _, name := range shape.Header {
		name = strings.TrimSpace(name)
		h.names, h.folded = append(h.names, []byte(name)), append(h.folded, names.Fold(name))
		for _, spelling := range []string{name, strings.ToLower(name), strings.ToUpper(name)} {
			if name != "" {
				h.lengths[spelling[0]] |= 1 << (len(spelling) % 64)
			}
			h.addStart(spelling + d.Delimiter + " ")
			h.addStart(string(d.Quote) + spelling + string(d.Quote))
		}
	}
	h.hasBlank = len(h.names[0]) == 0
	for _, padding := range []string{byteOrderMark, "  "} {
		h.lengths[padding[0]] = math.MaxUint64
		h.addStart(padding)
	}
	// Blanks may follow a name, too.
	if d.Padded || slices.ContainsFunc(shape.Header, func(name string) bool { return strings.HasSuffix(name, " ") }) {
		for first, lengths := range h.lengths {
			h.lengths[first] = lengths | -lengths
		}
	}
	return h
}

func (h *headers) addStart(record string) {
	h.starts[0][record[0]], h.starts[1][record[1]] = true, true
}

// mayStart reports whether the first field of a record is a name in the header.
func (h *headers) mayStart(value []byte) bool {
	if len(value) == 0 {
		return h.hasBlank
	}
	return h.lengths[value[0]]>>(len(value)%64)&1 != 0 && h.has(value)
}

func (h *headers) has(value []byte) bool {
	if rest, found := bytes.CutPrefix(value, []byte(byteOrderMark)); found {
		value = bytes.Trim(rest, `"`)
	}
	value = bytes.TrimSpace(value)
	for _, name := range h.names {
		if len(name) == len(value) && isSameName(name, value) {
			return true
		}
	}
	return false
}

// isSameName compares names of one length but for their case, and for the marks between their words.
func isSameName(a, b []byte) bool {
	isMark := func(c byte) bool { return c == ' ' || c == '_' || c == '-' || c == '.' }
	from := 0
	for i := range a {
		if isMark(a[i]) && isMark(b[i]) {
			if !bytes.EqualFold(a[from:i], b[from:i]) {
				return false
			}
			from = i + 1
		}
	}
	return bytes.EqualFold(a[from:], b[from:])
}

// weighHeader reports whether a record repeats the header, and fails if it is a different one.
func (r *Reader) weighHeader(b *batch.Batch, row *batch.Row) (repeats bool, err *fault.Error) {
	s, fields := r.shape, b.Fields[row.First:row.First+row.Count]
	misfit := len(fields) > len(s.Names) && !s.DropExtra || len(fields) < len(s.Names) && !s.PadShort
	if s.Header == nil {
		return false, nil
	}
	// A header of another width may start with a new name.
	if !misfit && !r.headers.mayStart(b.Value(fields[0])) && (len(fields) < 2 || !r.headers.mayStart(b.Value(fields[1]))) {
		return false, nil
	}
	// With another delimiter, the whole header is one field.
	if misfit && len(fields) == 1 && r.isHeaderLine(b.Value(fields[0])) {
		return false, r.secondHeader(row)
	}
	var filled, known, inPlace int
	var seen []string
	for i, f := range fields {
		name := names.Fold(string(b.Value(f)))
		if name == "" {
			continue
		}
		filled++
		if i < len(r.headers.folded) && name == r.headers.folded[i] {
			inPlace++
		} else if !slices.Contains(r.headers.folded, name) || slices.Contains(seen, name) {
			continue
		}
		known++
		seen = append(seen, name)
	}
	named := len(r.headers.folded) - count(r.headers.folded, "")
	switch {
	case named == 1 && filled == 1 && inPlace == 1 && !misfit:
		b.Doubt(row.Start, "this line is the same as the header, and is read as data")
		return false, nil
	case named == 2 && filled == 2 && known == 1 && !misfit && s.AllText:
		b.Doubt(row.Start, "this line has one of the header's two names, and is read as data; "+
			"if several files were joined, load each on its own")
		return false, nil
	case known < 2 || 2*known <= filled && known < named:
		return false, nil
	case !misfit && inPlace == named && filled > named:
		b.Doubt(row.Start, "skipped a second header; it has more fields than the first, and those are ignored")
		return true, nil
	case !misfit && inPlace == filled && s.Framed:
		b.Doubt(row.Start, "skipped this line and any others that repeat the header, but titles, dashes or units "+
			"that come again with them are read as rows; if several files were joined, load each on its own")
		return true, nil
	case !misfit && inPlace == filled:
		b.Doubt(row.Start, "skipped this line and any others that repeat the header")
		return true, nil
	case !misfit && known == inPlace:
		b.Doubt(row.Start, "this line has most of the header's names, and is read as data; "+
			"if several files were joined, load each on its own")
		return false, nil
	}
	return false, r.secondHeader(row)
}

// isHeaderLine reports whether line has the header's names in their order, whatever stands between them.
func (r *Reader) isHeaderLine(line []byte) bool {
	return len(r.headers.folded) > 1 && names.Fold(string(line)) == strings.Join(r.headers.folded, "")
}

func (r *Reader) secondHeader(row *batch.Row) *fault.Error {
	return fault.New(fault.BadFormat, "this line looks like a second header, whose fields differ from the first's: %s",
		fault.Show(r.raw[row.Start:row.End])).
		WithHint(joinedHint).AsFatal()
}

func count(list []string, s string) (n int) {
	for _, each := range list {
		if each == s {
			n++
		}
	}
	return n
}
