package jsonread

import (
	"errors"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// Limits on what Keys collects. A table has at most 1600 columns.
const (
	maxKeys     = 10000
	maxKeyBytes = 16 << 20
)

// Key is a top-level key and the kinds of value seen for it. With none set, it was always null.
type Key struct {
	Name                                string
	Bool, Number, String, Object, Array bool
}

// Keys reads all of src and returns the top-level keys of its records in the
// order first seen. Of c it uses all but what concerns columns.
func Keys(src io.Reader, c Config) ([]Key, error) {
	var keys []Key
	var name []byte
	index, size := map[string]int{}, 0
	s := newStream(src, 1, c)
	scan := func(start int) int { return s.value(start, 0) }
	err := s.survey(c.Tolerant, scan, func(record span) (bool, *fault.Error) {
		if first := s.data[record.start]; first != '{' {
			return false, notAnObject(first)
		}
		if c.Tolerant && !c.ReplaceBad && !utf8.Valid(s.data[record.start:record.end]) {
			return true, nil
		}
		next := 0
		for written, v := range s.members(record.start) {
			name, _ = appendUnescaped(name[:0], written)
			i, ok := next, next < len(keys) && keys[next].Name == string(name)
			if !ok {
				i, ok = index[string(name)]
			}
			if !ok {
				if size += len(name); len(keys) == maxKeys || size > maxKeyBytes {
					return false, tooManyKeys()
				}
				i, keys = len(keys), append(keys, Key{Name: string(name)})
				index[keys[i].Name] = i
			}
			keys[i].see(s.data[v.start])
			next = i + 1
		}
		return true, nil
	})
	if err != nil {
		return nil, err
	}
	return keys, nil
}

func (k *Key) see(first byte) {
	switch first {
	case 'n':
	case 't', 'f':
		k.Bool = true
	case '"':
		k.String = true
	case '{':
		k.Object = true
	case '[':
		k.Array = true
	default:
		k.Number = true
	}
}

func tooManyKeys() *fault.Error {
	return fault.New(fault.LimitExceeded, "records have more than %d different keys, or %d bytes of them", maxKeys, maxKeyBytes).
		WithHint("To load each record whole into one column, name that column in option json_column.")
}

// UsedColumns reports which of c.Columns some record has a key for, even with
// the value null. The column c.Whole always counts. It stops reading once every
// column whose index is in wanted is used, so only those answers are final.
// Unknown and duplicate keys are left for the reader to report.
func UsedColumns(src io.Reader, c Config, wanted []int) (used []bool, err error) {
	m, invalid := newMapping(c)
	if invalid != nil {
		return nil, invalid
	}
	used = make([]bool, len(c.Columns))
	if m.whole != noColumn {
		used[m.whole] = true
	}
	wanted = slices.Clone(wanted)
	searching := func() bool {
		wanted = slices.DeleteFunc(wanted, func(i int) bool { return used[i] })
		return len(wanted) > 0
	}
	if !searching() {
		return used, nil
	}
	s := newStream(src, 1, c)
	b := newBinder(&s.scanner, m)
	err = s.survey(c.Tolerant, b.scan, func(record span) (bool, *fault.Error) {
		if first := s.data[record.start]; first != '{' && m.whole == noColumn {
			return false, notAnObject(first)
		}
		for i := range b.slots {
			used[i] = used[i] || b.slots[i].end != 0 || c.NullParents && b.slots[i].underNull
		}
		return searching(), nil
	})
	if err != nil {
		return nil, err
	}
	return used, nil
}

// survey runs scan and then visit on each record, until visit wants no more or refuses one.
func (s *stream) survey(tolerant bool, scan func(int) int, visit func(record span) (more bool, err *fault.Error)) error {
	b := batch.Batch{Tolerant: tolerant}
	for b.Fault == nil {
		if err := s.fill(&b); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for record, ok := s.next(&b, scan); ok; record, ok = s.next(&b, scan) {
			switch more, err := visit(record); {
			case err != nil && !b.Tolerates(err):
				return err.AtLine(b.LineAt(uint32(record.start)))
			case err == nil && !more:
				return nil
			}
		}
	}
	return b.Fault
}
