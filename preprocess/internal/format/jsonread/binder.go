package jsonread

import "strconv"

// slot is the value that a record has for one column. Its end is 0 if there is none.
type slot struct {
	span
	exact bool
	// underNull says that a path to the column has met a null. That is no value, so another key may still give one.
	underNull bool
}

// isLacking reports whether the record says nothing about the column.
func (s *slot) isLacking() bool { return s.end == 0 && !s.underNull }

// claim is a key that led to a column, or to none.
type claim struct {
	name   string
	at     int // the start of its value
	column int
	exact  bool
	known  bool
}

// binder scans records and notes the value of each column.
type binder struct {
	*scanner
	keyCache

	// These describe the last record.
	slots   []slot
	unknown claim // the first key with no column; at is 0 if there is none
	// contested is set when two keys led to one column. An exact one has the slot.
	contested bool

	scratch []byte
}

func newBinder(s *scanner, m *mapping) *binder {
	return &binder{scanner: s, keyCache: newKeyCache(m), slots: make([]slot, m.filled)}
}

func (b *binder) reset() {
	clear(b.slots)
	b.unknown.at, b.contested = 0, false
}

// scan works like scanner.value. It judges nothing but syntax.
func (b *binder) scan(start int) int {
	b.reset()
	s, data := b.scanner, b.data
	if data[start] != '{' {
		return s.value(start, 0)
	}
	for k, i := &b.opening, start+1; ; {
		if k.predicts(data, i) {
			k, i = k.next, skipBlanks(data, i+len(k.lead))
		} else {
			at := skipBlanks(data, i)
			if peek(data, at) == '}' {
				return at + 1
			}
			if k != &b.opening {
				if peek(data, at) != ',' {
					return s.fail(at, moreObject)
				}
				at = skipBlanks(data, at+1)
			}
			end, value := s.key(at)
			if value == failed {
				return failed
			}
			next := b.lookup(data[at+1 : end-1])
			k.learn(data[i:value], next)
			k, i = next, value
		}
		var end int
		s.marked = false
		switch peek(data, i) {
		case '"':
			end = s.restOfString(i + 1)
		case '{', '[':
			end = s.value(i, 1)
		default:
			end = s.bare(i)
		}
		if end == failed {
			return failed
		}
		if k.direct { // the usual case, without a call
			b.put(k.column, span{i, end, s.marked}, k.exact)
		} else {
			b.bind(&k.target, span{i, end, s.marked})
		}
		i = end
	}
}

// bind takes the value of a top-level key.
func (b *binder) bind(t *target, v span) {
	if b.mapping.flatten {
		b.bindFlat(t, v)
		return
	}
	if t.column != noColumn {
		if !b.yields(t, v) {
			b.put(t.column, v, t.exact)
		}
	} else if !t.known && b.unknown.at == 0 {
		b.unknown = claim{name: t.name, at: v.start}
	}
	if t.inner != nil {
		b.descend(t.inner, v, func(r *route, v span) { b.put(r.column, v, true) })
	}
}

// yields reports whether a rename path leads from within v to the key's own column, as "_id.$oid" may to _id.
func (b *binder) yields(t *target, v span) (found bool) {
	if t.inner != nil && !t.inner.renamed {
		b.descend(t.inner, v, func(r *route, _ span) { found = found || r.column == t.column })
	}
	return found
}

func (b *binder) put(column int, v span, exact bool) {
	s := &b.slots[column]
	if s.end != 0 {
		if b.contested = true; s.exact {
			return
		}
	}
	s.start, s.end, s.marked, s.exact = v.start, v.end, v.marked, exact
}

// descend visits the values within v that the paths below r lead to a column.
func (b *binder) descend(r *route, v span, visit func(*route, span)) {
	opener := b.data[v.start]
	if opener == 'n' {
		for _, column := range r.below {
			b.slots[column].underNull = true
		}
	}
	if opener != '{' && opener != '[' {
		return
	}
	i, ok := b.nextItem(v.start)
	for index := int64(0); ok; index++ {
		if opener == '{' {
			end, value := b.key(i)
			b.scratch, _ = appendUnescaped(b.scratch[:0], b.data[i+1:end-1])
			i = value
		} else {
			b.scratch = strconv.AppendInt(b.scratch[:0], index, 10)
		}
		item := b.rescan(i)
		if next := r.follow(b.scratch); next != nil {
			if next.column != noColumn {
				visit(next, item)
			}
			if next.children != nil {
				b.descend(next, item, visit)
			}
		}
		i, ok = b.nextItem(item.end)
	}
}
