package jsonread

import (
	"io"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// Document describes the first record of a file, which may be a whole table and no record.
type Document struct {
	// Alone says that no record follows, and Matched that some key has a column.
	Alone, Matched bool
	// Followed says that a second record was read.
	Followed bool
	// Columns are those that its keys fill.
	Columns []string
	// Root is the path to the longest array of objects within it, or "".
	Root string
	// Keyed says that its values are objects with the same keys, of which the outer or the inner are row numbers.
	Keyed bool
	// Lists says that its values are arrays of the same length, which is at least 2.
	Lists bool
	// Nested says that it has several values, and that all are objects or arrays.
	Nested bool
}

// FirstDocument reads up to two records of src. It reports no error, as the reader will.
func FirstDocument(src io.Reader, c Config) (d Document) {
	m, invalid := newMapping(c)
	if invalid != nil {
		return d
	}
	s := newStream(src, 1, c)
	scan := func(start int) int { return s.value(start, 0) }
	_ = s.survey(false, scan, func(record span) (bool, *fault.Error) {
		if d.Alone || s.data[record.start] != '{' {
			d.Alone, d.Followed = false, d.Alone
			return false, nil
		}
		d = s.describeDocument(record.start, m, c.Columns)
		return true, nil
	})
	return d
}

func (s *scanner) describeDocument(start int, m *mapping, columns []batch.Column) Document {
	d := Document{Alone: true, Keyed: true, Lists: true, Nested: true}
	d.Root, _ = s.findRecords(start, rootHintDepth)
	var outer, inner []string
	length := 0
	for written, v := range s.members(start) {
		t := m.resolve(keyName(written))
		d.Matched = d.Matched || t.known || t.column != noColumn
		if t.column != noColumn {
			d.Columns = append(d.Columns, columns[t.column].Name)
		}
		d.Keyed = d.Keyed && s.data[v.start] == '{'
		d.Lists = d.Lists && s.data[v.start] == '['
		d.Nested = d.Nested && (s.data[v.start] == '{' || s.data[v.start] == '[')
		if d.Keyed {
			keys := s.keysOf(v.start)
			d.Keyed = outer == nil || slices.Equal(keys, inner)
			inner = keys
		}
		if d.Lists {
			n := s.countItems(v.start)
			d.Lists = n > 1 && (outer == nil || n == length)
			length = n
		}
		outer = append(outer, t.name)
	}
	d.Keyed = d.Keyed && len(inner) > 0 && (areRowLabels(inner) || areRowLabels(outer) || len(outer) > 1 && len(inner) > 2)
	d.Lists = d.Lists && len(outer) > 1 && d.Root == ""
	d.Nested = d.Nested && len(outer) > 1
	return d
}

func (s *scanner) keysOf(start int) (keys []string) {
	for written := range s.members(start) {
		keys = append(keys, keyName(written))
	}
	return keys
}

func (s *scanner) countItems(start int) (n int) {
	for i, ok := s.nextItem(start); ok; n++ {
		i, ok = s.nextItem(s.rescan(i).end)
	}
	return n
}

// areRowLabels reports whether all keys start with a digit, as numbers and dates do.
func areRowLabels(keys []string) bool {
	return !slices.ContainsFunc(keys, func(key string) bool { return key == "" || !isDigit(key[0]) })
}
