package normalize

import "github.com/pgchute/pgchute/preprocess/internal/pgtype"

// baseType is the type of the dates that a column holds.
type baseType uint8

const (
	notTemporal baseType = iota
	date
	timestamp
	timestamptz
)

// nesting is how a column's values hold their dates.
type nesting uint8

const (
	scalar nesting = iota
	inArray
	inRange // or multirange
)

type temporal struct {
	base    baseType
	nesting nesting
}

func temporalOf(t pgtype.Type) temporal {
	if t.Elem != nil {
		if elem := temporalOf(*t.Elem); elem.base != notTemporal && elem.nesting == scalar {
			return temporal{elem.base, inArray}
		}
		return temporal{}
	}
	switch t.Name {
	case "date":
		return temporal{date, scalar}
	case "timestamp":
		return temporal{timestamp, scalar}
	case "timestamptz":
		return temporal{timestamptz, scalar}
	case "daterange", "datemultirange":
		return temporal{date, inRange}
	case "tsrange", "tsmultirange":
		return temporal{timestamp, inRange}
	case "tstzrange", "tstzmultirange":
		return temporal{timestamptz, inRange}
	}
	return temporal{}
}

// integerBits returns the width of an integer type, or 0 for any other type.
func integerBits(t pgtype.Type) int {
	switch t.Name {
	case "int2":
		return 16
	case "int4":
		return 32
	case "int8":
		return 64
	}
	return 0
}

func isNumberType(t pgtype.Type) bool {
	return integerBits(t) > 0 || t.Name == "numeric" || t.Name == "float4" || t.Name == "float8"
}

func isStringType(t pgtype.Type) bool {
	return t.Category == "S" || t.Name == "text" || t.Name == "varchar" || t.Name == "bpchar"
}

func isClockType(t pgtype.Type) bool { return t.Name == "time" || t.Name == "timetz" }

// Concerns reports whether an option for values has any effect on a column of type t.
func Concerns(option string, t pgtype.Type, format *DateFormat) bool {
	base := temporalOf(t).base
	switch option {
	case "date_format":
		return format.isClock() && isClockType(t) || !format.isClock() && base != notTemporal
	case "date_order", "year_pivot", "epoch":
		return base != notTemporal
	case "time_zone":
		return base == timestamptz
	case "decimal", "thousands", "currency":
		return isNumberType(t) || t.Name == "money"
	case "true_values", "false_values":
		return t.Name == "bool"
	}
	return true
}
