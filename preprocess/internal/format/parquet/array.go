package parquet

import (
	"encoding/binary"
	"math"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// maxDimensions is PostgreSQL's limit for an array.
const maxDimensions = 6

// dimensions has the length of the lists at each depth, or 0 until one has ended.
type dimensions [maxDimensions]int

// appendArray appends the next value of a list, which is not NULL, as an array literal.
func (n *nested) appendArray(dst []byte, list *node, depth int, lengths *dimensions) []byte {
	item, length := list.children[0], 0
	dst = append(dst, '{')
	for more := n.hasFirst(list); more && n.misfit == nil; more = n.hasNext(list) {
		if length++; length > 1 {
			dst = append(dst, ',')
		}
		switch isDimension := item.shape == isList && !isJSON(*n.element) && !isVector(*n.element); {
		case isDimension && depth+1 == maxDimensions:
			n.refuseShape("array has more than 6 dimensions")
		case n.skipBelow(item, item.present):
			if dst = append(dst, "NULL"...); isDimension {
				n.refuseShape("array mixes lists with other values")
			}
		case isDimension:
			dst = n.appendArray(dst, item, depth+1, lengths)
		default:
			dst = n.appendElement(dst, item)
		}
	}
	if depth > 0 && length == 0 {
		n.refuseShape("array holds an empty list")
	} else if lengths[depth] != 0 && lengths[depth] != length {
		n.refuseShape("array holds lists of different lengths")
	}
	lengths[depth] = length
	return append(dst, '}')
}

func (n *nested) refuseShape(message string) {
	if n.misfit == nil {
		n.misfit = fault.New(fault.BadValue, "%s", message).
			WithHint("A PostgreSQL array cannot have this shape. A json or jsonb column can hold it.")
	}
}

func (n *nested) appendElement(dst []byte, item *node) []byte {
	if item.shape == isScalar {
		n.scratch = n.spell(n.scratch[:0], n.takeValue(item))
	} else {
		n.scratch = n.appendJSON(n.scratch[:0], item)
	}
	dst = append(dst, '"')
	for _, c := range n.scratch {
		if c == '"' || c == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, c)
	}
	return append(dst, '"')
}

// listEncoder returns what appends a row's list of scalars as binary COPY has it, or nil if that goes on as text.
func listEncoder(list *node, t pgtype.Type) func(dst []byte, s *strand) ([]byte, bool) {
	item := list.children[0]
	if t.Extension == pgtype.Vector && item.kind == kindFloat {
		return func(dst []byte, s *strand) ([]byte, bool) { return encodeVector(dst, s, int(t.Typmod)) }
	}
	if t.Elem == nil || pgtype.For(t, nil) == nil {
		return nil
	}
	encode := item.encoderFor(*t.Elem)
	if encode == nil {
		return nil
	}
	return func(dst []byte, s *strand) ([]byte, bool) { return encodeArray(dst, s, list, t.Elem.OID, encode) }
}

// encodeArray writes the dimensions, a flag that the server works out again, the type, the length, the lower
// bound, and the elements.
func encodeArray(dst []byte, s *strand, list *node, oid uint32, encode encoder) (_ []byte, ok bool) {
	be := binary.BigEndian
	levels, value := s.kept.defined[s.at.entry:s.end], s.at.value
	if levels[0] == list.present {
		return be.AppendUint32(be.AppendUint64(dst, 0), oid), len(levels) == 1
	}
	dst = be.AppendUint32(be.AppendUint64(dst, 1<<32), oid)
	dst = be.AppendUint64(dst, uint64(len(levels))<<32|1)
	for _, level := range levels {
		start := len(dst)
		if dst = be.AppendUint32(dst, math.MaxUint32); level < s.leaf.present {
			continue
		}
		if dst, ok = encode(dst, s.kept.values.at(value)); !ok {
			return dst, false
		}
		be.PutUint32(dst[start:], uint32(len(dst)-start-4))
		value++
	}
	return dst, true
}

// encodeVector declines what pgvector refuses: NULL, NaN, infinity and a wrong length.
func encodeVector(dst []byte, s *strand, wanted int) ([]byte, bool) {
	const maxLength = 16000
	levels := s.kept.defined[s.at.entry:s.end]
	if len(levels) > maxLength || wanted > 0 && len(levels) != wanted {
		return dst, false
	}
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(levels))<<16)
	for i, level := range levels {
		if level < s.leaf.present {
			return dst, false
		}
		exact := s.leaf.float(s.kept.values.at(s.at.value + i))
		if !narrowsAsText(exact) {
			return dst, false
		}
		dst = binary.BigEndian.AppendUint32(dst, math.Float32bits(float32(exact)))
	}
	return dst, true
}

// narrowsAsText reports whether f is finite as a float4, and rounds to the one that its text would.
func narrowsAsText(f float64) bool {
	const dropped, half, smallest = 1<<29 - 1, 1 << 28, 0x1p-126
	size := math.Abs(f)
	return f == 0 || smallest <= size && size <= math.MaxFloat32 && math.Float64bits(f)&dropped != half
}
