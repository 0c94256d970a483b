package normalize

import (
	"bytes"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// elements walks over the dates or amounts in an array, range or multirange literal, or in
// a JSON list. It does not check the structure, which the server will.
type elements struct {
	value      []byte
	nesting    nesting
	start, end int // the current element, with its quotes
}

func newElements(value []byte, nesting nesting) elements {
	e := elements{value: value, nesting: nesting}
	if nesting == inArray {
		e.end = max(0, bytes.IndexByte(value, '{')) // past any bounds, as in [0:1]={a,b}
	}
	return e
}

func (e *elements) isPunctuation(b byte) bool {
	switch b {
	case '{', '}', '[', ']', ',':
		return true
	}
	return e.nesting == inRange && (b == '(' || b == ')')
}

func (e *elements) next() bool {
	v, i := e.value, e.end
	for i < len(v) && (isSpace(v[i]) || e.isPunctuation(v[i])) {
		i++
	}
	e.start = i
	for quoted := false; i < len(v) && (quoted || !e.isPunctuation(v[i])); i++ {
		switch v[i] {
		case '"':
			quoted = !quoted
		case '\\':
			i++
		}
	}
	e.end = min(i, len(v))
	return e.start < e.end
}

// text returns the current element without its outer quotes. Escapes remain.
func (e *elements) text() []byte {
	return bytes.Trim(e.value[e.start:e.end], "\" \t\r\n")
}

// appendElements rewrites the dates inside value, and keeps all else.
func (n *Normalizer) appendElements(dst, value []byte, t temporal) ([]byte, *fault.Error) {
	return n.appendEach(dst, value, t.nesting, func(dst, text []byte) ([]byte, *fault.Error) {
		if n.rules.DateFormat != nil && isAnyWord(text, "null", "empty") {
			return dst, nil // these belong to the array or range, and are no dates
		}
		return n.appendTemporal(dst, text, t.base)
	})
}

// appendEach rewrites the elements inside value with rewrite, and keeps all else.
func (n *Normalizer) appendEach(
	dst, value []byte, nesting nesting, rewrite func(dst, text []byte) ([]byte, *fault.Error),
) ([]byte, *fault.Error) {
	out, copied := dst, 0
	for e := newElements(value, nesting); e.next(); {
		text := n.unescape(e.text())
		// The new spelling goes first, since most elements have none.
		mark := len(out)
		var err *fault.Error
		if out, err = rewrite(out, text); err != nil {
			err.Detail = "The element is " + fault.Show(text) + "."
			return dst, err
		}
		if len(out) == mark {
			continue
		}
		n.element = append(n.element[:0], out[mark:]...)
		out = append(append(out[:mark], value[copied:e.start]...), '"')
		out = append(append(out, n.element...), '"')
		copied = e.end
	}
	if copied == 0 {
		return dst, nil
	}
	return append(out, value[copied:]...), nil
}

// unescape drops quotes and backslashes, which no date or amount holds as data.
// The result is valid until n.element is next used.
func (n *Normalizer) unescape(text []byte) []byte {
	if !bytes.ContainsAny(text, `"\`) {
		return text
	}
	n.element = n.element[:0]
	for _, b := range text {
		if b != '"' && b != '\\' {
			n.element = append(n.element, b)
		}
	}
	return n.element
}
