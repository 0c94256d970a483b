package pgtype

import "encoding/binary"

// array encodes one-dimensional arrays with the default lower bound.
type array struct {
	oid     uint32
	element Encoder
	nulls   bool // an unquoted NULL is known to be no string
}

func arrayEncoder(t Type, zone *Zone) Encoder {
	elem := *t.Elem
	// The vectors have elements too, but another syntax.
	if elem.OID == 0 || elem.Elem != nil || t.Name == "int2vector" || t.Name == "oidvector" {
		return nil
	}
	// PostGIS puts colons between elements.
	if elem.Extension == Geometry || elem.Extension == Geography {
		return nil
	}
	if t.Typmod > 0 { // an array's modifier is meant for its elements
		elem.Typmod = t.Typmod
	}
	element := For(elem, zone)
	if element == nil {
		return nil
	}
	return (&array{oid: elem.OID, element: element, nulls: t.ArrayNulls}).encode
}

func (a *array) encode(dst, src []byte) ([]byte, bool) {
	src = trim(src)
	if len(src) < 2 || src[0] != '{' || src[len(src)-1] != '}' {
		return dst, false
	}
	src = trim(src[1 : len(src)-1])

	// The length, dimensions, NULL flag, element type, count and lower bound.
	start := len(dst)
	dst = append(dst, make([]byte, 24)...)
	binary.BigEndian.PutUint32(dst[start+12:], a.oid)
	if len(src) == 0 {
		return closeField(dst[:start+16], start)
	}
	dst[start+7], dst[start+23] = 1, 1
	for count := uint32(1); ; count++ {
		var ok bool
		if len(src) > 0 && src[0] == '"' {
			dst, src, ok = a.appendQuoted(dst, src[1:])
		} else {
			dst, src, ok = a.appendBare(dst, src, start)
		}
		if !ok || len(src) > 0 && src[0] != ',' {
			return dst[:start], false
		}
		if len(src) == 0 {
			binary.BigEndian.PutUint32(dst[start+16:], count)
			return closeField(dst, start)
		}
		src = trimLeft(src[1:])
	}
}

// endsBare holds the comma, and the bytes that make an unquoted element more than plain text.
var endsBare = [256]bool{',': true, '"': true, '\\': true, '{': true, '}': true, '\v': true, '\f': true}

// appendBare encodes the unquoted element that src starts with, for the array whose field is at dst[start].
func (a *array) appendBare(dst, src []byte, start int) (out, rest []byte, ok bool) {
	end := 0
	for end < len(src) && !endsBare[src[end]] {
		end++
	}
	value := trimRight(src[:end])
	if len(value) == 0 {
		return dst, nil, false
	}
	if isWord(value, "null") {
		dst[start+11] = 1 // the NULL flag
		return append(dst, 0xff, 0xff, 0xff, 0xff), src[end:], a.nulls
	}
	dst, ok = a.element(dst, value)
	return dst, src[end:], ok
}

// appendQuoted encodes the element that follows an opening quote.
func (a *array) appendQuoted(dst, src []byte) (out, rest []byte, ok bool) {
	for i, c := range src {
		switch c {
		case '"':
			dst, ok = a.element(dst, src[:i])
			return dst, trimLeft(src[i+1:]), ok
		case '\\':
			return a.appendEscaped(dst, src)
		}
	}
	return dst, nil, false
}

// appendEscaped is appendQuoted for an element with backslashes. It borrows
// the end of dst for the plain value, then moves the field down over that.
func (a *array) appendEscaped(dst, src []byte) (out, rest []byte, ok bool) {
	start := len(dst)
	for i := 0; i < len(src); i++ {
		if src[i] == '"' {
			end := len(dst)
			dst, ok = a.element(dst, dst[start:end:end])
			return append(dst[:start], dst[end:]...), trimLeft(src[i+1:]), ok
		}
		if src[i] == '\\' && i+1 < len(src) {
			i++
		}
		dst = append(dst, src[i])
	}
	return dst, nil, false
}
