// Package blame reads, from the error of a COPY, which row and column are at fault.
package blame

import (
	"strconv"
	"strings"
)

// IsAboutRows reports whether a SQLSTATE is that of a data, constraint or PL/pgSQL error.
func IsAboutRows(code string) bool {
	return strings.HasPrefix(code, "22") || strings.HasPrefix(code, "23") || strings.HasPrefix(code, "P0")
}

// PlaceInContext reads a context line such as `COPY t, line 3, column c: "x"`.
// Its words depend on lc_messages, so only the names and the number are relied on.
func PlaceInContext(context, table string, columns []string) (row int64, column string) {
	for line := range strings.Lines(context) {
		rest, ok := strings.CutPrefix(line, "COPY "+table)
		if !ok {
			if rest, ok = strings.CutPrefix(line, table); !ok || !strings.Contains(rest, "COPY") {
				continue
			}
		}
		start := strings.IndexAny(rest, "0123456789")
		if start < 0 {
			continue
		}
		after := strings.TrimLeft(rest[start:], "0123456789")
		row, _ = strconv.ParseInt(rest[start:len(rest)-len(after)], 10, 64)
		// After the number comes the row's text, or a word for "column" and then the name.
		if _, named, ok := strings.Cut(strings.TrimPrefix(after, ", "), " "); ok && !strings.HasPrefix(after, ":") {
			for _, name := range columns {
				tail, ok := strings.CutPrefix(named, name)
				if ok && len(name) > len(column) && (tail == "" || strings.ContainsAny(tail[:1], ":\n ")) {
					column = name
				}
			}
		}
		return row, column
	}
	return 0, ""
}
