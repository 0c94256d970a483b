package pgtype

// builtin is a row of pg_type. These OIDs are the same on every server.
type builtin struct {
	name, category string
	oid, arrayOID  uint32
}

var builtins = [...]builtin{
	{"bool", "B", 16, 1000},
	{"int2", "N", 21, 1005},
	{"int4", "N", 23, 1007},
	{"int8", "N", 20, 1016},
	{"float4", "N", 700, 1021},
	{"float8", "N", 701, 1022},
	{"numeric", "N", 1700, 1231},
	{"money", "N", 790, 791},
	{"oid", "N", 26, 1028},
	{"text", "S", 25, 1009},
	{"varchar", "S", 1043, 1015},
	{"bpchar", "S", 1042, 1014},
	{"name", "S", 19, 1003},
	{"date", "D", 1082, 1182},
	{"time", "D", 1083, 1183},
	{"timetz", "D", 1266, 1270},
	{"timestamp", "D", 1114, 1115},
	{"timestamptz", "D", 1184, 1185},
	{"interval", "T", 1186, 1187},
	{"inet", "I", 869, 1041},
	{"cidr", "I", 650, 651},
	{"bit", "V", 1560, 1561},
	{"varbit", "V", 1562, 1563},
	{"bytea", "U", 17, 1001},
	{"uuid", "U", 2950, 2951},
	{"json", "U", 114, 199},
	{"jsonb", "U", 3802, 3807},
	{"xml", "U", 142, 143},
	{"macaddr", "U", 829, 1040},
}

func findBuiltin(name string) (builtin, bool) {
	for _, b := range builtins {
		if b.name == name {
			return b, true
		}
	}
	return builtin{}, false
}

// catalogName turns SQL's spelling of a type, without modifiers, into pg_type's.
func catalogName(words string) string {
	switch words {
	case "boolean":
		return "bool"
	case "smallint", "smallserial", "serial2":
		return "int2"
	case "integer", "int", "serial", "serial4":
		return "int4"
	case "bigint", "bigserial", "serial8":
		return "int8"
	case "real":
		return "float4"
	case "double precision", "float":
		return "float8"
	case "decimal", "dec":
		return "numeric"
	case "character varying", "char varying", "nchar varying", "national character varying", "national char varying":
		return "varchar"
	case "character", "char", "nchar", "national character", "national char":
		return "bpchar"
	case "time without time zone":
		return "time"
	case "time with time zone":
		return "timetz"
	case "timestamp without time zone":
		return "timestamp"
	case "timestamp with time zone":
		return "timestamptz"
	case "bit varying":
		return "varbit"
	}
	return words
}

// intervalFields returns the mask for the words after "interval", or 0.
func intervalFields(words string) int32 {
	switch words {
	case "year":
		return fieldYear
	case "month":
		return fieldMonth
	case "day":
		return fieldDay
	case "hour":
		return fieldHour
	case "minute":
		return fieldMinute
	case "second":
		return fieldSecond
	case "year to month":
		return fieldYear | fieldMonth
	case "day to hour":
		return fieldDay | fieldHour
	case "day to minute":
		return fieldDay | fieldHour | fieldMinute
	case "day to second":
		return fieldDay | fieldHour | fieldMinute | fieldSecond
	case "hour to minute":
		return fieldHour | fieldMinute
	case "hour to second":
		return fieldHour | fieldMinute | fieldSecond
	case "minute to second":
		return fieldMinute | fieldSecond
	}
	return 0
}
