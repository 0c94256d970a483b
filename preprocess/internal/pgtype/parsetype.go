package pgtype

import (
	"strconv"
	"strings"
)

// ParseType reads a type as CREATE TABLE takes it, such as "numeric(12,2)",
// "timestamp(3) with time zone" or "text[]". What it does not know, a built-in
// type with an impossible modifier included, comes back as the Name of a type
// that has no encoder.
func ParseType(sql string) Type {
	sql = strings.TrimSpace(sql)
	base, isArray := cutArrayBounds(sql)
	b, typmod, ok := parseBuiltin(base)
	elem := Type{Name: b.name, OID: b.oid, Typmod: typmod, Category: b.category}
	if !ok {
		elem = Type{Name: base, Typmod: -1}
	}
	switch {
	case !isArray:
		return elem
	case !ok:
		return Type{Name: sql, Typmod: -1, Category: "A", Elem: &elem}
	}
	return Type{Name: "_" + b.name, OID: b.arrayOID, Typmod: typmod, Category: "A", Elem: &elem}
}

// cutArrayBounds removes "[]", "[3][3]", "ARRAY" and the like, which all name the same type.
func cutArrayBounds(sql string) (base string, found bool) {
	for strings.HasSuffix(sql, "]") {
		rest, ok := strings.CutSuffix(strings.TrimRight(sql[:len(sql)-1], "0123456789 "), "[")
		if !ok {
			break
		}
		sql, found = strings.TrimSpace(rest), true
	}
	if n := len(sql) - len("array"); n > 0 && strings.EqualFold(sql[n:], "array") && (isBlank(sql[n-1]) || sql[n-1] == ')') {
		return strings.TrimSpace(sql[:n]), true
	}
	return sql, found
}

func parseBuiltin(sql string) (b builtin, typmod int32, ok bool) {
	sql, args, ok := cutModifiers(sql)
	if !ok {
		return b, 0, false
	}
	words := strings.Join(strings.Fields(sql), " ")
	if !strings.Contains(words, `"`) {
		words = strings.ToLower(words)
	}
	name, fields := catalogName(words), int32(allFields)
	if rest, found := strings.CutPrefix(words, "interval "); found {
		name, fields = "interval", intervalFields(rest)
	}
	// A qualified or quoted name is pg_type's own, never one of SQL's.
	name = strings.TrimPrefix(name, "pg_catalog.")
	if len(name) > 2 && name[0] == '"' && name[len(name)-1] == '"' {
		name = name[1 : len(name)-1]
	}
	switch {
	case words == "float" && len(args) == 1 && args[0] >= 1 && args[0] <= 53:
		if args[0] <= 24 {
			name = "float4"
		}
		args = nil
	case len(args) == 0 && (words == "bit" || name == "bpchar" && !strings.Contains(words, "bpchar")):
		args = []int32{1}
	}
	if b, ok = findBuiltin(name); !ok {
		return b, 0, false
	}
	typmod, ok = packTypmod(name, args, fields)
	return b, typmod, ok
}

// cutModifiers removes a list such as "(12,2)" from within sql.
func cutModifiers(sql string) (rest string, args []int32, ok bool) {
	before, inside, found := strings.Cut(sql, "(")
	if !found {
		return sql, nil, true
	}
	inside, after, ok := strings.Cut(inside, ")")
	for arg := range strings.SplitSeq(inside, ",") {
		n, err := strconv.ParseInt(strings.TrimSpace(arg), 10, 32)
		ok = ok && err == nil
		args = append(args, int32(n))
	}
	return before + " " + after, args, ok
}

// packTypmod returns what pg_attribute.atttypmod would hold.
func packTypmod(name string, args []int32, fields int32) (int32, bool) {
	const (
		header       = 4 // counted in the typmods of varlena types
		maxLength    = 10 << 20
		maxPrecision = 6
	)
	if len(args) == 0 {
		if fields == allFields {
			return -1, true
		}
		return fields<<16 | fullPrecision, fields != 0
	}
	n, single := args[0], len(args) == 1
	switch name {
	case "numeric":
		var scale int32
		if !single {
			scale = args[1]
		}
		return (n<<16 | scale&0x7ff) + header, len(args) <= 2 && n >= 1 && n <= 1000 && scale >= -1000 && scale <= 1000
	case "varchar", "bpchar":
		return n + header, single && n >= 1 && n <= maxLength
	case "bit", "varbit":
		return n, single && n >= 1 && n <= 8*maxLength
	case "time", "timetz", "timestamp", "timestamptz":
		return min(n, maxPrecision), single && n >= 0
	case "interval":
		return fields<<16 | min(n, maxPrecision), single && n >= 0 && fields&fieldSecond != 0
	}
	return 0, false
}
