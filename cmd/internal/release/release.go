// Package release compares versions of pgchute.
package release

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pgchute/pgchute/sql"
)

// IsLater reports whether a version such as "0.10.1" is later than this binary's.
func IsLater(version string) bool {
	return slices.Compare(numbers(version), numbers(sql.Version)) > 0
}

func numbers(version string) []int {
	var parts []int
	for part := range strings.SplitSeq(version, ".") {
		number, _ := strconv.Atoi(part) // anything else counts as 0
		parts = append(parts, number)
	}
	return parts
}
