package parquet

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// encoder appends a value as binary COPY has it, without its length. It declines a value that is out of range, or
// that only the server can round. That one goes on as text, so the server is still its judge.
type encoder func(dst, v []byte) (_ []byte, ok bool)

// The server counts from the year 2000. Its dates and timestamps start on Julian day 0.
const (
	days2000       = 10957
	firstDay       = -2440588
	lastDate       = 2145042905
	lastTimestamps = 106762938 // the day before the last, into which a value may be rounded
)

// encoderFor returns nil if values reach a column of type t as text.
func (s *scalar) encoderFor(t pgtype.Type) encoder {
	isNumber := s.kind == kindInteger || s.kind == kindDecimal
	switch {
	case s.isReversed(t):
		return appendReversed
	case s.kind == kindBool && t.Name == "bool",
		s.kind == kindUUID && t.Name == "uuid",
		(s.kind == kindBytes || s.kind == kindOpaque || s.kind == kindGeometry) && t.Name == "bytea":
		return func(dst, v []byte) ([]byte, bool) { return append(dst, v...), true }
	case isNumber && t.Name == "numeric":
		return s.encodeNumeric
	case isNumber && s.scale == 0:
		return s.integerEncoder(t.Name)
	case s.kind == kindDate && t.Name == "date":
		return s.encodeDate
	case s.kind == kindTimestamp && (t.Name == "timestamp" || t.Name == "timestamptz" && s.utc):
		return s.encodeTimestamp
	case s.kind == kindTime && t.Name == "time":
		return s.encodeTime
	}
	return nil
}

// isReversed reports whether the file and binary COPY differ only in the order of the bytes.
func (s *scalar) isReversed(t pgtype.Type) bool {
	switch {
	case s.kind == kindFloat:
		return s.width == 4 && t.Name == "float4" || s.width == 8 && t.Name == "float8"
	case s.kind == kindInteger && !s.unsigned:
		return s.width == 4 && t.Name == "int4" || s.width == 8 && t.Name == "int8"
	}
	return false
}

func appendReversed(dst, v []byte) ([]byte, bool) {
	if len(v) == 4 {
		return binary.BigEndian.AppendUint32(dst, binary.LittleEndian.Uint32(v)), true
	}
	return binary.BigEndian.AppendUint64(dst, binary.LittleEndian.Uint64(v)), true
}

func (s *scalar) integerEncoder(typeName string) encoder {
	be := binary.BigEndian
	switch typeName {
	case "int2":
		return func(dst, v []byte) ([]byte, bool) {
			n, fits := s.integer(v)
			return be.AppendUint16(dst, uint16(n)), fits && n == int64(int16(n))
		}
	case "int4":
		return func(dst, v []byte) ([]byte, bool) {
			n, fits := s.integer(v)
			return be.AppendUint32(dst, uint32(n)), fits && n == int64(int32(n))
		}
	case "int8":
		return func(dst, v []byte) ([]byte, bool) {
			n, fits := s.integer(v)
			return be.AppendUint64(dst, uint64(n)), fits
		}
	case "float8":
		return func(dst, v []byte) ([]byte, bool) {
			n, fits := s.integer(v)
			return be.AppendUint64(dst, math.Float64bits(float64(n))), fits
		}
	}
	return nil
}

// encodeNumeric writes the count of digits, the weight of the first, the sign, the scale, and digits in base 10,000.
func (s *scalar) encodeNumeric(dst, v []byte) ([]byte, bool) {
	const base, minus = 10000, 0x4000
	n, fits := s.integer(v)
	size, sign := uint64(n), uint64(0)
	if n < 0 {
		size, sign = -size, minus
	}
	var digits [12]byte
	first := len(digits)
	prepend := func(digit uint64) {
		first -= 2
		binary.BigEndian.PutUint16(digits[first:], uint16(digit))
	}
	// The point falls between two digits, so the last may be partly padding.
	switch s.scale % 4 {
	case 1:
		prepend(size % 10 * 1000)
		size /= 10
	case 2:
		prepend(size % 100 * 100)
		size /= 100
	case 3:
		prepend(size % 1000 * 10)
		size /= 1000
	}
	for ; size > 0; size /= base {
		prepend(size % base)
	}
	count := (len(digits) - first) / 2
	weight := count - 1 - (s.scale+3)/4
	dst = binary.BigEndian.AppendUint64(dst, uint64(count)<<48|uint64(uint16(weight))<<32|sign<<16|uint64(s.scale))
	return append(dst, digits[first:]...), fits
}

func (s *scalar) encodeDate(dst, v []byte) ([]byte, bool) {
	days, _ := s.integer(v)
	return binary.BigEndian.AppendUint32(dst, uint32(days-days2000)), firstDay <= days && days <= lastDate
}

func (s *scalar) encodeTimestamp(dst, v []byte) ([]byte, bool) {
	const microsInDay = int64(day / time.Microsecond)
	if s.unit == time.Microsecond {
		// The commonest unit needs no division.
		micros := int64(binary.LittleEndian.Uint64(v))
		return binary.BigEndian.AppendUint64(dst, uint64(micros-days2000*microsInDay)),
			firstDay*microsInDay <= micros && micros < math.MaxInt64
	}
	m := s.moment(v)
	micros, ok := roundToMicros(m.clock)
	return binary.BigEndian.AppendUint64(dst, uint64((m.days-days2000)*microsInDay+micros)),
		ok && m.infinite == 0 && firstDay <= m.days && m.days <= lastTimestamps
}

func (s *scalar) encodeTime(dst, v []byte) ([]byte, bool) {
	clock, valid := s.clock(v)
	micros, ok := roundToMicros(clock)
	return binary.BigEndian.AppendUint64(dst, uint64(micros)), valid && ok
}

// roundToMicros declines a tie, which the server settles in floating point.
func roundToMicros(clock time.Duration) (micros int64, ok bool) {
	const half = time.Microsecond / 2
	return int64((clock + half) / time.Microsecond), clock%time.Microsecond != half
}
