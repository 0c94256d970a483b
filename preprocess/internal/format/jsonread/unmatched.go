package jsonread

import (
	"bytes"
	"io"
	"maps"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// Unmatched lists the names that found no partner in some records.
type Unmatched struct {
	Records int      // how many were looked at
	Keys    []string // top-level keys that lead to no column
	Columns []string // columns that no key leads to
	Paths   []string // entries of Config.Rename that no record has
}

// FindUnmatched looks at the records in front, which is the start of a file and may end anywhere.
// It reports no error, as the reader will.
func FindUnmatched(front []byte, c Config) Unmatched {
	return FindUnmatchedIn(bytes.NewReader(front), c, len(front))
}

// FindUnmatchedIn is FindUnmatched for the first records of src, up to about size bytes of them.
func FindUnmatchedIn(src io.Reader, c Config, size int) (u Unmatched) {
	m, invalid := newMapping(c)
	if invalid != nil {
		return u
	}
	s := newStream(src, 1, c)
	b := newBinder(&s.scanner, m)
	targets := map[string]target{}
	filled := map[int]bool{m.whole: true}
	paths := map[string]bool{}
	var name []byte
	scan := func(start int) int { return s.value(start, 0) }
	_ = s.survey(c.Tolerant, scan, func(record span) (bool, *fault.Error) {
		size -= record.end - record.start
		if s.data[record.start] != '{' {
			return size > 0, nil
		}
		u.Records++
		for _, v := range s.framer.outer.all() {
			if column, isFilled := m.outer[v.key]; isFilled && v.text != nil {
				filled[column] = true
				paths[v.key] = true
			}
		}
		for written, v := range s.members(record.start) {
			if c.Flatten {
				b.flatten(&b.lookup(written).target, v, 1, false, func(found claim, _ span) {
					if found.column == noColumn && !paths[found.name] {
						u.Keys = append(u.Keys, found.name)
					}
					filled[found.column] = true
					paths[found.name] = true
				})
				continue
			}
			name, _ = appendUnescaped(name[:0], written)
			t, seen := targets[string(name)]
			if !seen {
				t = m.resolve(string(name))
				targets[t.name] = t
				filled[t.column] = true
				paths[t.name] = true
				if t.column == noColumn && !t.known {
					u.Keys = append(u.Keys, t.name)
				}
			}
			if t.inner != nil {
				b.descend(t.inner, v, func(r *route, _ span) {
					filled[r.column] = true
					paths[r.path] = true
				})
			}
		}
		return size > 0, nil
	})
	for i, column := range c.Columns {
		if !filled[i] {
			u.Columns = append(u.Columns, column.Name)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(c.Rename)) {
		// A path to a column that is not to be filled is never followed.
		isFollowed := slices.ContainsFunc(c.Columns, func(to batch.Column) bool { return to.Name == c.Rename[path] })
		if isFollowed && !paths[path] {
			u.Paths = append(u.Paths, path)
		}
	}
	return u
}
