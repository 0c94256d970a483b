package read

import "sort"

// LineMap says where the records of an excerpt stood in their file. Each entry has a record's line in
// the excerpt, and then in the file. Entries are in the order of the excerpt. A nil LineMap changes no line.
type LineMap [][2]int64

// Original returns the line of the file for a line of the excerpt.
func (m LineMap) Original(line int64) int64 {
	if len(m) == 0 || line < m[0][0] {
		return line
	}
	record := m[sort.Search(len(m), func(i int) bool { return m[i][0] > line })-1]
	return record[1] + line - record[0]
}
