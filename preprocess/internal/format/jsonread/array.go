package jsonread

import "github.com/pgchute/pgchute/preprocess/internal/fault"

// maxDimensions is PostgreSQL's limit for an array.
const maxDimensions = 6

// shape is what the lists read so far demand of the rest. The server is not
// left to judge it: some versions reshape uneven literals without an error.
type shape struct {
	dimensions int                // 0 until an element has been seen
	lengths    [maxDimensions]int // 0 until a list at that depth has ended
}

// appendArray appends the JSON array v as an array literal.
func (c *converter) appendArray(dst []byte, col *column, v span) []byte {
	dst, _ = c.appendList(dst, col, v.start, 0, &shape{})
	return dst
}

// appendList appends one dimension, and returns the end of its source unless it refuses.
func (c *converter) appendList(dst []byte, col *column, start, depth int, sh *shape) (_ []byte, end int) {
	dst = append(dst, '{')
	length := 0
	i, ok := c.nextItem(start)
	for ; ok; length++ {
		if length > 0 {
			dst = append(dst, col.delimiter)
		}
		switch isList := c.data[i] == '[' && !col.elem.isJSON(); {
		case isList && depth+1 == maxDimensions:
			c.refuseShape(i, "array has more than 6 dimensions")
		case isList:
			dst, end = c.appendList(dst, col, i, depth+1, sh)
		case sh.dimensions != 0 && sh.dimensions != depth+1:
			c.refuseShape(i, "array mixes lists with other values")
		default:
			v := c.rescan(i)
			dst, end, sh.dimensions = c.appendElement(dst, col.elem, v), v.end, depth+1
		}
		if c.err != nil {
			return dst, failed
		}
		i, ok = c.nextItem(end)
	}
	if depth > 0 && length == 0 {
		c.refuseShape(start, "array holds an empty list")
	} else if sh.lengths[depth] != 0 && sh.lengths[depth] != length {
		c.refuseShape(start, "array holds lists of different lengths")
	}
	sh.lengths[depth] = length
	return append(dst, '}'), i + 1
}

func (c *converter) refuseShape(at int, message string) {
	c.refuse(at, fault.New(fault.BadValue, "%s", message).
		WithHint("A PostgreSQL array cannot have this shape. A json or jsonb column can hold it."))
}

func (c *converter) appendElement(dst []byte, elem class, v span) []byte {
	text := c.data[v.start:v.end]
	switch first := text[0]; {
	case first == 'n':
		return append(dst, "NULL"...)
	case first == '{' || elem.isJSON():
		if c.checkDocument(elem, v) {
			c.scratch = appendMended(c.scratch[:0], text)
			text = c.scratch
		}
		return appendQuoted(dst, text)
	case first == '"' && v.marked:
		c.scratch = c.appendString(c.scratch[:0], v)
		return appendQuoted(dst, c.scratch)
	case v.marked && elem == integerClass:
		return appendInteger(dst, text)
	}
	return append(dst, text...) // a string without escapes is quoted alike in both
}

func appendQuoted(dst, text []byte) []byte {
	dst = append(dst, '"')
	for _, c := range text {
		if c == '"' || c == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, c)
	}
	return append(dst, '"')
}
