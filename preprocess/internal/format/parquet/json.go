package parquet

import (
	"bytes"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// appendJSON appends the next value of part.
func (n *nested) appendJSON(dst []byte, part *node) []byte {
	switch {
	case n.skipBelow(part, part.present):
		return append(dst, "null"...)
	case part.shape == isStruct:
		before := byte('{')
		for _, child := range part.children {
			dst = append(appendJSONString(append(dst, before), []byte(child.name)), ':')
			dst, before = n.appendJSON(dst, child), ','
		}
		return append(dst, '}')
	case part.shape != isScalar:
		return n.appendItems(dst, part)
	}
	value := n.takeValue(part)
	if !part.isValid(value) {
		// No JSON holds a bare word, so the reject is refused again if it is retried.
		n.misfit = fault.New(fault.BadValue, "field %q is not valid JSON", part.name)
		return appendJSONString(append(dst, "invalid "...), value)
	}
	return part.appendJSON(dst, value)
}

// appendItems appends a list as an array, or a map as an object.
func (n *nested) appendItems(dst []byte, part *node) []byte {
	brackets := "[]"
	if part.shape == isMap {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for more := n.hasFirst(part); more; {
		if part.shape == isMap {
			dst = append(n.appendKey(dst, part.children[0]), ':')
		}
		dst = n.appendJSON(dst, part.children[len(part.children)-1])
		if len(dst) > batch.MaxRecord {
			panic(tooLong(batch.MaxRecord))
		}
		if more = n.hasNext(part); more {
			dst = append(dst, ',')
		}
	}
	return append(dst, brackets[1])
}

// appendKey makes a string of a key that is none.
func (n *nested) appendKey(dst []byte, key *node) []byte {
	out := n.appendJSON(dst, key)
	if text := out[len(dst):]; text[0] != '"' {
		return appendJSONString(out[:len(dst)], bytes.Clone(text))
	}
	return out
}
