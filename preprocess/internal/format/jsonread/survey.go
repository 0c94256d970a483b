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
	isParent                            bool // its members are keys too
}

// Keys reads all of src and returns the top-level keys of its records in the order first seen, or
// with c.Flatten the paths to their nested values. Of c it uses all but what concerns columns.
func Keys(src io.Reader, c Config) ([]Key, error) {
	s := newStream(src, 1, c)
	k := keyList{scanner: &s.scanner, config: &c, index: map[string]int{}}
	scan := func(start int) int { return s.value(start, 0) }
	err := s.survey(c.Tolerant, scan, func(record span) (bool, *fault.Error) {
		if first := s.data[record.start]; first != '{' {
			return false, notAnObject(first)
		}
		if c.Tolerant && !c.ReplaceBad && !utf8.Valid(s.data[record.start:record.end]) {
			return true, nil
		}
		k.next, k.name = 0, k.name[:0]
		if !k.addMembers(record.start, 1) {
			return false, tooManyKeys()
		}
		return true, nil
	})
	if err != nil {
		return nil, err
	}
	// A key that is an object wherever it is not null needs no column of its own.
	return slices.DeleteFunc(k.keys, func(key Key) bool {
		return key == Key{Name: key.Name, isParent: true}
	}), nil
}

// keyList collects keys.
type keyList struct {
	*scanner
	config *Config
	keys   []Key
	index  map[string]int
	size   int    // of their names
	next   int    // the key that will probably come next
	name   []byte // the path to the object being read, with a dot after it
}

// addMembers takes note of the keys of an object at the given level. It returns false if there are too many.
func (k *keyList) addMembers(start, level int) bool {
	prefix := len(k.name)
	for written, v := range k.members(start) {
		k.name, _ = appendUnescaped(k.name[:prefix], written)
		key := k.find()
		switch {
		case key == nil:
			return false
		case !k.config.Flatten || !k.flattens(v, level) || k.config.Rename[key.Name] != "":
			key.see(k.data[v.start])
		case !k.isVoid(v):
			key.isParent = true
			k.name = append(k.name, '.')
			if !k.addMembers(v.start, level+1) {
				return false
			}
		}
	}
	return true
}

// find returns the key for k.name, which it adds if need be, or nil if there are too many.
func (k *keyList) find() *Key {
	i, ok := k.next, k.next < len(k.keys) && k.keys[k.next].Name == string(k.name)
	if !ok {
		i, ok = k.index[string(k.name)]
	}
	if !ok {
		if k.size += len(k.name); len(k.keys) == maxKeys || k.size > maxKeyBytes {
			return nil
		}
		i = len(k.keys)
		k.keys = append(k.keys, Key{Name: string(k.name)})
		k.index[k.keys[i].Name] = i
	}
	k.next = i + 1
	return &k.keys[i]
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
		for _, v := range s.framer.outer.all() {
			if column, isFilled := m.outer[v.key]; isFilled && v.text != nil {
				used[column] = true
			}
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
