package parquet

import (
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// cursor is a place among the entries of a leaf, and among its values.
type cursor struct{ entry, value int }

// strand is one leaf of a nested field. A row may span pages, so the entries of a batch are copied out of them.
type strand struct {
	pages
	inPage cursor

	kept page
	// starts has the place in kept of each row of the batch, and of their end.
	starts []cursor
	// at is what is read next of the row that ends at end.
	at  cursor
	end int
}

func (s *strand) reset() {
	k := &s.kept
	k.repeats, k.defined = k.repeats[:0], k.defined[:0]
	k.values.data, k.values.spans = k.values.data[:0], k.values.spans[:0]
	s.starts = append(s.starts[:0], cursor{})
}

// size returns about how many bytes are kept.
func (s *strand) size() int { return len(s.kept.values.data) + len(s.kept.defined) }

// keepRow copies the entries of the next row, which may have limit bytes.
func (s *strand) keepRow(limit int) error {
	most := s.size() + limit
	for started := false; !started || s.inPage.entry >= s.entries && s.left > 0 && s.leaf.repeats > 0; started = true {
		if s.inPage.entry >= s.entries {
			if err := s.next(); err != nil {
				return err
			}
			s.inPage = cursor{}
		}
		to := s.inPage.entry
		if !started {
			if len(s.repeats) > 0 && s.repeats[to] != 0 {
				return damaged("field %q starts within a list", s.leaf.name)
			}
			to++
		}
		for to < len(s.repeats) && s.repeats[to] != 0 {
			to++
		}
		if !s.keep(to, most) {
			return tooLong(limit)
		}
	}
	s.starts = append(s.starts, cursor{len(s.kept.defined), s.kept.values.count()})
	return nil
}

// keep copies the page's entries up to one, unless the size would then pass limit.
func (s *strand) keep(to, limit int) (ok bool) {
	k, from := &s.kept, s.inPage
	count := to - from.entry
	if len(s.repeats) > 0 {
		k.repeats = append(k.repeats, s.repeats[from.entry:to]...)
	}
	if before := len(k.defined); len(s.defined) == 0 {
		k.defined = slices.Grow(k.defined, count)[:before+count]
		fill(k.defined[before:], s.leaf.present)
	} else {
		k.defined = append(k.defined, s.defined[from.entry:to]...)
		for _, level := range k.defined[before:] {
			if level != s.leaf.present {
				count--
			}
		}
	}
	size := s.size() + count*s.values.width
	for i := 0; i < count && s.values.width == 0; i++ {
		size += len(s.values.at(from.value + i))
	}
	if size > limit {
		return false
	}
	k.values.add(&s.values, from.value, from.value+count)
	s.inPage = cursor{to, from.value + count}
	return true
}

// level returns the definition level of the next entry.
func (s *strand) level() int32 {
	if s.at.entry >= s.end {
		panic(damaged("the parts of a nested field do not line up at %q", s.leaf.name))
	}
	return s.kept.defined[s.at.entry]
}

// nested reads a field that is a list, a map or a struct.
type nested struct {
	root    *node
	field   int
	name    string // of the column
	strands []*strand

	// element is set if the field becomes an array, and spells its innermost values.
	element *pgtype.Type
	spell   speller
	// encodeList is nil if the values go on as text.
	encodeList func(dst []byte, s *strand) ([]byte, bool)

	// misfit says why the value that was spelled last is a bad one.
	misfit  *fault.Error
	scratch []byte
}

func (n *nested) bind(t pgtype.Type, encodes bool) {
	if t.Name == "" && n.root.isPlainList() {
		t.Elem = &pgtype.Type{}
	}
	if n.element = t.Elem; t.Elem != nil {
		n.spell = n.root.leaves[0].spellerFor(*t.Elem)
	}
	if encodes && n.root.isPlainList() {
		n.encodeList = listEncoder(n.root, t)
	}
}

func (n *nested) strandOf(leaf *node) *strand { return n.strands[leaf.column-n.root.leaves[0].column] }

// seek moves to a row of the batch.
func (n *nested) seek(row int) {
	for _, s := range n.strands {
		s.at, s.end = s.starts[row], s.starts[row+1].entry
	}
}

// encodes implements column.
func (n *nested) encodes() bool { return n.encodeList != nil }

// fieldOf returns the field for a row of b, and the fault if the row is a bad one.
func (n *nested) fieldOf(b *batch.Batch, row int) (batch.Field, *fault.Error) {
	n.seek(row)
	if n.strands[0].level() < n.root.present {
		return batch.Field{Kind: batch.Null}, nil
	}
	if n.encodeList != nil {
		if data, ok := n.encodeList(b.Data, n.strands[0]); ok {
			return b.Adopt(data, batch.Encoded), nil
		}
	}
	data, _ := n.appendText(b.Data, row)
	field := b.Adopt(data, batch.Typed)
	b.Clean = b.Clean && batch.IsClean(b.Value(field))
	if n.misfit != nil {
		return field, n.misfit.InColumn(n.name, b.Value(field))
	}
	return field, nil
}

// appendText implements column.
func (n *nested) appendText(dst []byte, row int) (_ []byte, isNull bool) {
	n.seek(row)
	n.misfit = nil
	if n.strands[0].level() < n.root.present {
		return dst, true
	}
	out := dst
	if n.element != nil {
		out = n.appendArray(dst, n.root, 0, new(dimensions))
	}
	// Some servers would reshape an uneven array, so its reject is spelled as JSON.
	if n.element == nil || n.misfit != nil {
		n.seek(row)
		out = n.appendJSON(dst, n.root)
	}
	for _, s := range n.strands {
		if s.at.entry != s.end {
			panic(damaged("the parts of a nested field do not line up at %q", s.leaf.name))
		}
	}
	return out, false
}

// skipBelow passes over part if its definition level is below level, and reports whether it did.
func (n *nested) skipBelow(part *node, level int32) bool {
	if n.strandOf(part.leaves[0]).level() >= level {
		return false
	}
	for _, leaf := range part.leaves {
		s := n.strandOf(leaf)
		if s.level() >= level {
			panic(damaged("the parts of a nested field do not line up at %q", leaf.name))
		}
		s.at.entry++
	}
	return true
}

// hasFirst reports whether a list or map has any item, and passes over it if not.
func (n *nested) hasFirst(list *node) bool { return !n.skipBelow(list, list.present+1) }

// hasNext reports whether another item follows in a list or map.
func (n *nested) hasNext(list *node) bool {
	s := n.strandOf(list.leaves[0])
	return s.at.entry < s.end && s.kept.repeats[s.at.entry] == list.repeats
}

// takeValue returns the next value of a leaf that is not NULL.
func (n *nested) takeValue(leaf *node) []byte {
	s := n.strandOf(leaf)
	s.at = cursor{s.at.entry + 1, s.at.value + 1}
	return s.kept.values.at(s.at.value - 1)
}
