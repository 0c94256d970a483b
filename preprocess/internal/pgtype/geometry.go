package pgtype

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

// encodeGeometry encodes PostGIS's geometry and geography from hexadecimal WKB or EWKB, as they are written out.
//
// Their input and receive functions share one parser, but only the receive functions have it refuse a line of one
// point, or a ring that is short or open. Such values are declined, so that they load as they do through text.
func encodeGeometry(dst, src []byte) ([]byte, bool) {
	// This is how the input functions tell WKB from other spellings.
	if len(src) == 0 || src[0] != '0' {
		return dst, false
	}
	start := len(dst)
	dst, ok := appendHex(openField(slices.Grow(dst, 8+len(src)/2)), src)
	r := wkbReader{rest: dst[start+4:]}
	if !ok || !r.geometry(0) || len(r.rest) > 0 {
		return dst[:start], false
	}
	return closeField(dst, start)
}

// The kinds of geometry that both types have. Curves and surfaces are left to the server.
const (
	wkbPoint = iota + 1
	wkbLineString
	wkbPolygon
	wkbMultiPoint
	wkbMultiLineString
	wkbMultiPolygon
	wkbCollection
)

// EWKB adds these flags to the kind. ISO WKB adds 1000 for Z and 2000 for M instead.
const (
	ewkbZ    = 1 << 31
	ewkbM    = 1 << 30
	ewkbSRID = 1 << 29
)

// wkbReader passes over well-known binary. Each method reports whether its part is whole and passes the checks.
type wkbReader struct {
	rest []byte
	// These are of the geometry whose header was read last.
	bigEndian bool
	pointSize uint64
}

func (r *wkbReader) geometry(depth int) bool {
	const maxDepth = 32
	kind, ok := r.header()
	if !ok || depth > maxDepth {
		return false
	}
	if kind == wkbPoint {
		_, ok = r.take(r.pointSize)
		return ok
	}
	count, ok := r.number()
	switch kind {
	case wkbLineString:
		_, whole := r.take(uint64(count) * r.pointSize)
		return ok && whole && count != 1
	case wkbPolygon:
		for ; ok && count > 0; count-- {
			ok = r.ring()
		}
		return ok
	case wkbMultiPoint, wkbMultiLineString, wkbMultiPolygon, wkbCollection:
		for ; ok && count > 0; count-- {
			ok = r.geometry(depth + 1)
		}
		return ok
	}
	return false
}

// header reads the byte order, the kind and any SRID.
func (r *wkbReader) header() (kind uint32, ok bool) {
	order, ok := r.take(1)
	if !ok || order[0] > 1 {
		return 0, false
	}
	r.bigEndian = order[0] == 0
	word, ok := r.number()
	code := word &^ (ewkbZ | ewkbM | ewkbSRID)
	if !ok || code >= 4000 {
		return 0, false
	}
	r.pointSize = 16
	if word&ewkbZ != 0 || code/1000&1 != 0 {
		r.pointSize += 8
	}
	if word&ewkbM != 0 || code/1000&2 != 0 {
		r.pointSize += 8
	}
	if word&ewkbSRID != 0 {
		_, ok = r.number()
	}
	return code % 1000, ok
}

// ring wants four points or more, of which the last has the same bits in X and Y as the first.
func (r *wkbReader) ring() bool {
	count, ok := r.number()
	if !ok || count < 4 {
		return false
	}
	points, ok := r.take(uint64(count) * r.pointSize)
	return ok && bytes.Equal(points[:16], points[len(points)-int(r.pointSize):][:16])
}

func (r *wkbReader) number() (uint32, bool) {
	word, ok := r.take(4)
	if !ok {
		return 0, false
	}
	n := binary.LittleEndian.Uint32(word)
	if r.bigEndian {
		n = bits.ReverseBytes32(n)
	}
	return n, true
}

func (r *wkbReader) take(size uint64) ([]byte, bool) {
	if size > uint64(len(r.rest)) {
		return nil, false
	}
	taken := r.rest[:size]
	r.rest = r.rest[size:]
	return taken, true
}
