package jsonread

import (
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/names"
)

// mismatch judges the keys of the record that was just scanned. It returns
// what is wrong and its offset, or nil.
func (r *reader) mismatch(record span) (int, *fault.Error) {
	b := r.binder
	if c := b.data[record.start]; c != '{' && b.mapping.whole == noColumn {
		return record.start, notAnObject(c)
	}
	if b.unknown.at != 0 && !r.ignoreExtra {
		return b.unknown.at, r.unknownKey(b.unknown.name, record)
	}
	for _, i := range r.required {
		if b.slots[i].isLacking() {
			return record.start, lacksKey(r.columns[i].name)
		}
	}
	if b.contested {
		return r.contest(record)
	}
	return 0, nil
}

// contest goes over a record in which several keys lead to one column. Beside
// an exact match the others are unknown keys; between equals there is no choosing.
func (r *reader) contest(record span) (int, *fault.Error) {
	b := r.binder
	holders := make([]claim, len(b.slots))
	var at int
	var err *fault.Error
	judge := func(c claim) {
		switch holder := &holders[c.column]; {
		case err != nil:
		case c.exact != b.slots[c.column].exact:
			if !c.known && !r.ignoreExtra {
				at, err = c.at, r.unknownKey(c.name, record)
			}
		case holder.at != 0:
			at, err = c.at, twoKeys(holder.name, c.name, r.columns[c.column].name)
		default:
			*holder = c
		}
	}
	for written, v := range b.members(record.start) {
		k := b.lookup(written)
		if b.mapping.flatten {
			b.flatten(&k.target, v, 1, false, func(c claim, _ span) {
				if c.column != noColumn {
					judge(c)
				}
			})
			continue
		}
		if k.column != noColumn {
			if !b.yields(&k.target, v) {
				judge(claim{k.name, v.start, k.column, k.exact, k.known})
			}
		}
		if k.inner != nil {
			b.descend(k.inner, v, func(end *route, v span) { judge(claim{end.path, v.start, end.column, true, true}) })
		}
	}
	return at, err
}

func notAnObject(first byte) *fault.Error {
	return fault.New(fault.BadFormat, "JSON record is %s, not an object", kindOf(first)).
		WithHint("To load each record whole into one column, name that column in option json_column.")
}

func lacksKey(column string) *fault.Error {
	err := fault.New(fault.BadFormat, "the record lacks a column of the key").
		WithHint("A row whose key is NULL matches no stored row. If that is meant, give the value null.")
	err.Column = column
	return err
}

func twoKeys(first, second, column string) *fault.Error {
	if first == second {
		return fault.New(fault.BadFormat, "duplicate key %s for column %q", show(first), column).
			WithHint("Either value would lose the other. Option json_column with a json column keeps both, if option columns leaves this column out.")
	}
	return fault.New(fault.BadFormat, "keys %s and %s both match column %q", show(first), show(second), column).
		WithHint("Use option rename to give each key its own column.")
}

func (r *reader) unknownKey(name string, record span) *fault.Error {
	if at, _ := names.NewIndex(r.constants).Find(name); at >= 0 {
		return fault.New(fault.BadOption, "the record has a key %s, but option constants fills its column", show(name)).
			WithHint("To store the constant instead of the key's value, set option extra_fields to ignore.").AsFatal()
	}
	if at, _ := names.NewIndex(r.computed).Find(name); at >= 0 {
		return fault.New(fault.BadOption, "the record has a key %s, but compute fills its column without it", show(name)).
			WithHint("To store the computed value instead of the key's, set option extra_fields to ignore.").AsFatal()
	}
	err := fault.New(fault.UndefinedColumn, "key %s matches no column", show(name)).
		WithHint("Set option extra_fields to ignore to drop such keys, use option rename to send the key to a column, " +
			"or keep whole records with option json_column.")
	b := r.binder
	if at := b.unknown.at; at != 0 && b.data[at] == '{' && !b.mapping.flatten {
		err.Hint += " To match the keys within it, such as user.id with user_id, set option flatten."
	}
	for written := range b.members(record.start) {
		if k := b.lookup(written); k.known || k.column != noColumn {
			return err
		}
	}
	if path, ok := b.findRecords(record.start, rootHintDepth); ok && !r.stream.framer.wrapped {
		err.Hint = "If the records are in the array " + show(path) + ", set option root to that. " + err.Hint
	}
	return err
}

// rootHintDepth is how many keys a suggested root path may have.
const rootHintDepth = 4

// findRecords returns the path to the longest array of objects within an object.
func (s *scanner) findRecords(start, depth int) (path string, ok bool) {
	longest := 0
	for written, v := range s.members(start) {
		if v.end-v.start <= longest {
			continue
		}
		if s.data[v.start] == '[' && s.data[skipBlanks(s.data, v.start+1)] == '{' {
			path, longest = keyName(written), v.end-v.start
		} else if s.data[v.start] == '{' && depth > 1 {
			if rest, ok := s.findRecords(v.start, depth-1); ok {
				path, longest = keyName(written)+"."+rest, v.end-v.start
			}
		}
	}
	return path, longest > 0
}

func show(name string) string { return fault.Show([]byte(name)) }
