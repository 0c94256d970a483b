package jsonread

// Under Config.Flatten, each member of a nested object is a key of the record, named by its dotted path.
// Arrays stay whole.

// maxFlattened is the level of nesting at which objects stay whole too. Each level is scanned once more than the last.
const maxFlattened = 16

// flattens reports whether the members of v, which is at the given level of its record, are keys.
func (s *scanner) flattens(v span, level int) bool {
	return s.data[v.start] == '{' && level < maxFlattened
}

// isVoid reports whether v is null or an empty object, and so needs no column under Config.Flatten.
func (s *scanner) isVoid(v span) bool {
	if s.data[v.start] == '{' {
		_, hasMembers := s.nextItem(v.start)
		return !hasMembers
	}
	return s.data[v.start] == 'n'
}

// flatten visits the claims of a key and of all that is nested in its value. A claim has noColumn if
// its value would be lost. kept says that a column takes a value around this one, or that it is dropped on purpose.
func (b *binder) flatten(t *target, v span, level int, kept bool, visit func(claim, span)) {
	kept = kept || t.dropped || t.column != noColumn
	isParent := b.flattens(v, level)
	hasPaths := b.data[v.start] == '[' && t.inner != nil
	if t.column != noColumn || !kept && !isParent && !hasPaths && !b.isVoid(v) {
		visit(claim{t.name, v.start, t.column, t.exact, t.known && t.column != noColumn}, v)
	}
	if isParent {
		for written, member := range b.members(v.start) {
			b.flatten(b.nested(t, written), member, level+1, kept, visit)
		}
	} else if t.inner != nil {
		b.descend(t.inner, v, func(r *route, v span) { visit(claim{r.path, v.start, r.column, true, true}, v) })
	}
}

// bindFlat is bind for Config.Flatten.
func (b *binder) bindFlat(t *target, v span) {
	b.flatten(t, v, 1, false, func(c claim, v span) {
		if c.column != noColumn {
			b.put(c.column, v, c.exact)
		} else if b.unknown.at == 0 {
			b.unknown = c
		}
	})
}

// nested takes a key, as written between its quotes, of the object that is the value of parent.
func (c *keyCache) nested(parent *target, written []byte) *target {
	if t := parent.members[string(written)]; t != nil {
		return t
	}
	t := new(c.mapping.resolve(parent.name + "." + keyName(written)))
	if c.nestedKeys < maxCachedKeys && len(t.name) <= maxCachedLen {
		if parent.members == nil {
			parent.members = map[string]*target{}
		}
		parent.members[string(written)] = t
		c.nestedKeys++
	}
	return t
}
