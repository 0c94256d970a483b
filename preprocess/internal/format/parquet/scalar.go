package parquet

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	meta "github.com/parquet-go/parquet-go/format"
)

// kind is what the bytes of a scalar mean.
type kind uint8

const (
	kindBytes kind = iota // with no annotation, which older writers also use for text
	kindOpaque
	kindGeometry
	kindString
	kindJSON
	kindBool
	kindInteger
	kindDecimal
	kindFloat
	kindDate
	kindTime
	kindTimestamp
	kindInterval
	kindUUID
)

// scalar is the type of a leaf. Its methods take a value as the PLAIN encoding has it, without any length.
type scalar struct {
	physical meta.Type
	// width is the bytes of each value, or 0 if they vary. A boolean is decoded to one byte.
	width int
	kind  kind

	bits             int // of an integer
	unsigned         bool
	precision, scale int
	unit             time.Duration
	utc              bool
}

const int96Width = 12

var physicalTypes = [...]scalar{
	meta.Boolean:           {width: 1, kind: kindBool},
	meta.Int32:             {width: 4, kind: kindInteger, bits: 32},
	meta.Int64:             {width: 8, kind: kindInteger, bits: 64},
	meta.Int96:             {width: int96Width, kind: kindTimestamp, unit: time.Nanosecond, utc: true},
	meta.Float:             {width: 4, kind: kindFloat},
	meta.Double:            {width: 8, kind: kindFloat},
	meta.ByteArray:         {},
	meta.FixedLenByteArray: {},
}

// scalarOf returns the type of a leaf, or else a name for it.
func scalarOf(e element) (s scalar, unsupported string) {
	physical := e.Type.V
	if physical < 0 || int(physical) >= len(physicalTypes) {
		return s, "an unknown type"
	}
	s = physicalTypes[physical]
	s.physical = physical
	if physical == meta.FixedLenByteArray {
		if s.width = int(e.TypeLength.V); s.width <= 0 || s.width > maxPage {
			return s, fmt.Sprintf("values of %d bytes", s.width)
		}
	}
	logical := e.LogicalType.Value
	if logical == nil && e.ConvertedType.Valid {
		logical = logicalOf(e)
	}
	if e.is(deprecated.Interval) && s.isFixed(12) {
		s.kind = kindInterval
	} else if logical != nil && !s.annotate(logical) {
		return s, fmt.Sprintf("%s stored as %s", logical, physical)
	}
	return s, ""
}

// logicalOf translates the annotation of older writers.
func logicalOf(e element) meta.LogicalTypeValue {
	millis, micros := meta.TimeUnit{Value: new(meta.MilliSeconds)}, meta.TimeUnit{Value: new(meta.MicroSeconds)}
	switch converted := e.ConvertedType.V; converted {
	case deprecated.UTF8, deprecated.Enum:
		return new(meta.StringType)
	case deprecated.Json:
		return new(meta.JsonType)
	case deprecated.Bson:
		return new(meta.BsonType)
	case deprecated.Decimal:
		return &meta.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V}
	case deprecated.Date:
		return new(meta.DateType)
	case deprecated.TimeMillis:
		return &meta.TimeType{Unit: millis}
	case deprecated.TimeMicros:
		return &meta.TimeType{Unit: micros}
	case deprecated.TimestampMillis:
		return &meta.TimestampType{Unit: millis, IsAdjustedToUTC: true}
	case deprecated.TimestampMicros:
		return &meta.TimestampType{Unit: micros, IsAdjustedToUTC: true}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &meta.IntType{BitWidth: 8 << (converted - deprecated.Uint8)}
	case deprecated.Int8, deprecated.Int16, deprecated.Int32, deprecated.Int64:
		return &meta.IntType{BitWidth: 8 << (converted - deprecated.Int8), IsSigned: true}
	}
	return nil
}

func (s *scalar) isFixed(width int) bool {
	return s.physical == meta.FixedLenByteArray && s.width == width
}

// annotate reports whether the physical type can hold the logical one.
func (s *scalar) annotate(logical meta.LogicalTypeValue) bool {
	isInteger, isBytes := s.kind == kindInteger, s.kind == kindBytes
	become := func(k kind, possible bool) bool {
		s.kind = k
		return possible
	}
	switch t := logical.(type) {
	case *meta.NullType:
		return true
	case *meta.StringType, *meta.EnumType:
		return become(kindString, isBytes)
	case *meta.JsonType:
		return become(kindJSON, isBytes)
	case *meta.BsonType:
		return become(kindOpaque, isBytes)
	case *meta.GeometryType, *meta.GeographyType:
		return become(kindGeometry, isBytes)
	case *meta.UUIDType:
		return become(kindUUID, s.isFixed(16))
	case *meta.Float16Type:
		return become(kindFloat, s.isFixed(2))
	case *meta.DateType:
		return become(kindDate, s.physical == meta.Int32)
	case *meta.IntType:
		s.bits, s.unsigned = int(t.BitWidth), !t.IsSigned
		return isInteger
	case *meta.DecimalType:
		s.precision, s.scale = int(t.Precision), int(t.Scale)
		return become(kindDecimal, (isInteger || isBytes) && s.scale >= 0 && max(s.scale, s.precision) <= maxPrecision)
	case *meta.TimeType:
		return become(kindTime, isInteger && s.setUnit(t.Unit, t.IsAdjustedToUTC))
	case *meta.TimestampType:
		return become(kindTimestamp, s.physical == meta.Int64 && s.setUnit(t.Unit, t.IsAdjustedToUTC))
	}
	return false
}

func (s *scalar) setUnit(unit meta.TimeUnit, utc bool) (known bool) {
	if unit.Value != nil {
		s.unit, s.utc = unit.Value.Duration(), utc
	}
	return unit.Value != nil
}

var sqlTypes = [...]string{
	kindBytes: "bytea", kindOpaque: "bytea", kindGeometry: "bytea", kindString: "text", kindJSON: "jsonb",
	kindBool: "boolean", kindDecimal: "numeric", kindFloat: "real", kindDate: "date", kindTime: "time",
	kindTimestamp: "timestamp", kindInterval: "interval", kindUUID: "uuid",
}

func (s *scalar) sqlType() string {
	bits := s.bits
	if s.unsigned {
		bits++
	}
	switch {
	case s.kind == kindInteger && bits <= 16:
		return "smallint"
	case s.kind == kindInteger && bits <= 32:
		return "integer"
	case s.kind == kindInteger && bits <= 64:
		return "bigint"
	case s.kind == kindInteger:
		return "numeric(20,0)"
	case s.kind == kindDecimal && s.precision > 0 && s.scale <= s.precision:
		return fmt.Sprintf("numeric(%d,%d)", s.precision, s.scale)
	case s.kind == kindFloat && s.width == 8:
		return "double precision"
	case s.utc:
		return sqlTypes[s.kind] + "tz"
	}
	return sqlTypes[s.kind]
}

// integer returns an integer, the digits of a decimal, or a count of days or units, if that fits 64 bits and a sign.
func (s *scalar) integer(v []byte) (n int64, fits bool) {
	switch s.physical {
	case meta.Int32:
		if s.unsigned {
			return int64(binary.LittleEndian.Uint32(v)), true
		}
		return int64(int32(binary.LittleEndian.Uint32(v))), true
	case meta.Int64:
		n = int64(binary.LittleEndian.Uint64(v))
		return n, n >= 0 || !s.unsigned
	}
	// Two's complement, with the highest byte first.
	if len(v) > 0 {
		n = int64(int8(v[0])) >> 7
	}
	for _, b := range v {
		if n<<8>>8 != n {
			return 0, false
		}
		n = n<<8 | int64(b)
	}
	return n, true
}

// float returns a value of any width exactly.
func (s *scalar) float(v []byte) float64 {
	switch s.width {
	case 8:
		return math.Float64frombits(binary.LittleEndian.Uint64(v))
	case 4:
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(v)))
	}
	half := binary.LittleEndian.Uint16(v)
	sign, exponent, fraction := 1-2*float64(half>>15), int(half>>10&31), float64(half&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}

const day = 24 * time.Hour

// moment is a date or a timestamp.
type moment struct {
	days  int64 // since 1970
	clock time.Duration
	// infinite is 1 or -1 for the largest count and its negative, by which DuckDB and others mean infinity.
	infinite int
}

func (s *scalar) moment(v []byte) moment {
	if s.physical == meta.Int96 {
		const julian1970 = 2440588
		m := splitDays(int64(binary.LittleEndian.Uint64(v)), time.Nanosecond)
		m.days += int64(int32(binary.LittleEndian.Uint32(v[8:]))) - julian1970
		return m
	}
	n, _ := s.integer(v)
	largest := int64(math.MaxInt64)
	if s.kind == kindDate {
		largest = math.MaxInt32
	}
	switch {
	case s.unit == time.Nanosecond: // its largest count is in the year 2262
	case n == largest:
		return moment{infinite: 1}
	case n == -largest:
		return moment{infinite: -1}
	case s.kind == kindDate:
		return moment{days: n}
	}
	return splitDays(n, s.unit)
}

func splitDays(count int64, unit time.Duration) moment {
	perDay := int64(day / unit)
	m := moment{days: count / perDay, clock: time.Duration(count%perDay) * unit}
	if m.clock < 0 {
		m.days--
		m.clock += day
	}
	return m
}

// clock returns a time of day, if it is one.
func (s *scalar) clock(v []byte) (clock time.Duration, valid bool) {
	n, _ := s.integer(v)
	return time.Duration(n) * s.unit, n >= 0 && n <= int64(day/s.unit)
}
