package parquet

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// speller appends a value as PostgreSQL's text input.
type speller func(dst, v []byte) []byte

// spellerFor returns the spelling that means the value to a column of type t, which has no name if it is not known.
func (s *scalar) spellerFor(t pgtype.Type) speller {
	isInteger := t.Name == "int2" || t.Name == "int4" || t.Name == "int8"
	isBytes := s.kind == kindBytes || s.kind == kindOpaque || s.kind == kindGeometry
	switch {
	case s.isText(t):
		return func(dst, v []byte) []byte { return append(dst, v...) }
	case isJSON(t):
		return s.appendJSON
	case isBytes && t.Name == "uuid" && s.width == 16:
		return appendUUID
	case isBytes && isGeometry(t):
		return hex.AppendEncode
	case s.kind == kindUUID && t.Name == "bytea":
		return appendBytea
	case s.kind == kindDecimal && isInteger && s.scale > 0:
		zeros := append([]byte{'.'}, bytes.Repeat([]byte{'0'}, s.scale)...)
		return func(dst, v []byte) []byte { return bytes.TrimSuffix(s.appendText(dst, v), zeros) }
	case s.kind == kindFloat && isInteger:
		return func(dst, v []byte) []byte { return appendWholeFloat(dst, s, v) }
	}
	return s.appendText
}

// isText reports whether the value's own bytes are its text for a column of type t.
func (s *scalar) isText(t pgtype.Type) bool {
	if s.kind == kindBytes {
		return t.Name != "" && t.Name != "bytea" && !isGeometry(t) && (t.Name != "uuid" || s.width != 16)
	}
	return s.kind == kindString || s.kind == kindJSON
}

func isGeometry(t pgtype.Type) bool {
	return t.Extension == pgtype.Geometry || t.Extension == pgtype.Geography
}

// appendText appends a value as a column of its own type would show it, in UTC.
func (s *scalar) appendText(dst, v []byte) []byte {
	switch s.kind {
	case kindString, kindJSON:
		return append(dst, v...)
	case kindBool:
		return strconv.AppendBool(dst, v[0] != 0)
	case kindInteger, kindDecimal:
		return s.appendNumber(dst, v)
	case kindFloat:
		return s.appendFloat(dst, v)
	case kindDate, kindTimestamp:
		return s.appendMoment(dst, v, ' ', "+00")
	case kindTime:
		return s.appendTime(dst, v)
	case kindInterval:
		le := binary.LittleEndian
		// ISO 8601, which no IntervalStyle changes.
		months, days, millis := le.Uint32(v), le.Uint32(v[4:]), le.Uint32(v[8:])
		return fmt.Appendf(dst, "P%dM%dDT%d.%03dS", months, days, millis/1000, millis%1000)
	case kindUUID:
		return appendUUID(dst, v)
	}
	return appendBytea(dst, v)
}

// appendJSON appends a value as to_jsonb would. A value of type JSON must have been checked: see isValid.
func (s *scalar) appendJSON(dst, v []byte) []byte {
	switch s.kind {
	case kindJSON, kindBool, kindInteger, kindDecimal:
		return s.appendText(dst, v)
	case kindString:
		return appendJSONString(dst, v)
	case kindDate, kindTimestamp:
		return append(s.appendMoment(append(dst, '"'), v, 'T', "+00:00"), '"')
	case kindBytes, kindOpaque, kindGeometry:
		return append(appendBytea(append(dst, `"\`...), v), '"')
	case kindFloat:
		if f := s.float(v); !math.IsNaN(f) && !math.IsInf(f, 0) {
			return s.appendFloat(dst, v)
		}
	}
	return append(s.appendText(append(dst, '"'), v), '"')
}

// isValid reports whether a value can stand within a larger JSON value.
func (s *scalar) isValid(v []byte) bool { return s.kind != kindJSON || json.Valid(v) }

// appendJSONString leaves invalid UTF-8 as it is, for the normalizer to find.
func appendJSONString(dst, v []byte) []byte {
	dst = append(dst, '"')
	for _, c := range v {
		switch {
		case c == '"' || c == '\\':
			dst = append(dst, '\\', c)
		case c < ' ' && c != 0:
			dst = fmt.Appendf(dst, `\u%04x`, c)
		default:
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}

func appendBytea(dst, v []byte) []byte { return hex.AppendEncode(append(dst, `\x`...), v) }

func appendUUID(dst, v []byte) []byte {
	for _, size := range [...]int{4, 2, 2, 2} {
		dst = append(hex.AppendEncode(dst, v[:size]), '-')
		v = v[size:]
	}
	return hex.AppendEncode(dst, v)
}

func (s *scalar) appendNumber(dst, v []byte) []byte {
	var room [24]byte
	var digits []byte
	switch n, fits := s.integer(v); {
	case fits:
		digits = strconv.AppendInt(room[:0], n, 10)
	case s.kind == kindInteger:
		digits = strconv.AppendUint(room[:0], uint64(n), 10)
	default:
		digits = appendWide(nil, v)
	}
	if s.scale == 0 {
		return append(dst, digits...)
	}
	if digits[0] == '-' {
		dst, digits = append(dst, '-'), digits[1:]
	}
	whole := len(digits) - s.scale
	if whole > 0 {
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	}
	for dst = append(dst, "0."...); whole < 0; whole++ {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

// appendWide appends an integer in two's complement, with its highest byte first.
func appendWide(dst, v []byte) []byte {
	if len(v) > maxPrecision {
		panic(damaged("a decimal has %d bytes", len(v)))
	}
	n := new(big.Int).SetBytes(v)
	if v[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(v))))
	}
	return n.Append(dst, 10)
}

// appendFloat appends the fewest digits that tell the value from its neighbours.
func (s *scalar) appendFloat(dst, v []byte) []byte {
	f := s.float(v)
	notation := byte('f')
	switch size := math.Abs(f); {
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size != 0 && size < 1e-4 || size >= 1e15:
		notation = 'e'
	}
	return strconv.AppendFloat(dst, f, notation, -1, max(8*s.width, 32))
}

// appendWholeFloat appends every digit of a whole number, as the fewest that tell it apart would be another integer.
func appendWholeFloat(dst []byte, s *scalar, v []byte) []byte {
	if f := s.float(v); f == math.Trunc(f) && math.Abs(f) <= 1<<63 {
		return strconv.AppendFloat(dst, f, 'f', 0, 64)
	}
	return s.appendFloat(dst, v)
}

func (s *scalar) appendMoment(dst, v []byte, beforeClock byte, utc string) []byte {
	m := s.moment(v)
	switch m.infinite {
	case 1:
		return append(dst, "infinity"...)
	case -1:
		return append(dst, "-infinity"...)
	}
	year, month, dayOfMonth := time.Unix(m.days*int64(day/time.Second), 0).UTC().Date()
	era := ""
	if year <= 0 {
		year, era = 1-year, " BC"
	}
	for limit := 1000; limit > year; limit /= 10 {
		dst = append(dst, '0')
	}
	dst = strconv.AppendInt(dst, int64(year), 10)
	dst = appendPair(append(dst, '-'), int(month))
	dst = appendPair(append(dst, '-'), dayOfMonth)
	if s.kind == kindTimestamp {
		dst = appendClock(append(dst, beforeClock), m.clock)
	}
	if s.utc {
		dst = append(dst, utc...)
	}
	return append(dst, era...)
}

func (s *scalar) appendTime(dst, v []byte) []byte {
	clock, valid := s.clock(v)
	if !valid {
		// No type of time takes this.
		n, _ := s.integer(v)
		return fmt.Appendf(dst, "(%d times %v)", n, s.unit)
	}
	dst = appendClock(dst, clock)
	if s.utc {
		dst = append(dst, "+00"...)
	}
	return dst
}

func appendClock(dst []byte, clock time.Duration) []byte {
	seconds := int(clock / time.Second)
	dst = appendPair(dst, seconds/3600)
	dst = appendPair(append(dst, ':'), seconds/60%60)
	dst = appendPair(append(dst, ':'), seconds%60)
	if clock%time.Second == 0 {
		return dst
	}
	// The leading 1 keeps the zeros after it, and makes room for the point.
	point := len(dst)
	dst = strconv.AppendInt(dst, int64(time.Second+clock%time.Second), 10)
	dst[point] = '.'
	return bytes.TrimRight(dst, "0")
}

func appendPair(dst []byte, n int) []byte { return append(dst, byte('0'+n/10), byte('0'+n%10)) }
