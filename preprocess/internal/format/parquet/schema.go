package parquet

import (
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// shape is what a node holds.
type shape uint8

const (
	isScalar shape = iota
	isStruct
	isList // of its one child
	isMap  // from its first child to its second
)

// node is a field of the schema, or a part of one.
//
// Each value of a leaf comes with two levels. Its definition level counts the optional and repeated nodes above
// it that are present. Its repetition level says in which of the lists above it the value begins a new item.
type node struct {
	name     string
	shape    shape
	children []*node
	leaves   []*node
	// present is the definition level from which the node is not NULL. A list or a map has items above that level,
	// and its items after the first have the repetition level repeats.
	present, repeats int32
	// unsupported names a type in or below the node that cannot be read.
	unsupported string

	// These are for a leaf. column is its position in each row group.
	scalar
	column int
}

// element is a SchemaElement with its children.
type element struct {
	*meta.SchemaElement
	children []element
}

func (e element) isRepeated() bool { return e.RepetitionType.V == meta.Repeated }

func (e element) is(converted deprecated.ConvertedType) bool {
	return e.ConvertedType.Valid && e.ConvertedType.V == converted
}

// schemaParser turns the footer's flat list into nodes.
type schemaParser struct {
	rest   []meta.SchemaElement
	leaves int
}

func parseSchema(elements []meta.SchemaElement) (fields []*node, leaves int, err error) {
	p := schemaParser{rest: elements}
	root, err := p.next(0)
	if err != nil {
		return nil, 0, err
	}
	for _, e := range root.children {
		fields = append(fields, p.field(e, 0, 0))
	}
	if len(p.rest) > 0 || p.leaves == 0 {
		return nil, 0, damaged("its schema has no columns, or is no tree")
	}
	return fields, p.leaves, nil
}

func (p *schemaParser) next(depth int) (e element, err error) {
	if len(p.rest) == 0 {
		return e, damaged("its schema ends early")
	}
	if depth > maxNesting {
		return e, fault.New(fault.LimitExceeded, "the Parquet schema is nested more than %d levels deep", maxNesting)
	}
	e.SchemaElement, p.rest = &p.rest[0], p.rest[1:]
	for range e.NumChildren.V {
		child, err := p.next(depth + 1)
		if err != nil {
			return e, err
		}
		e.children = append(e.children, child)
	}
	return e, nil
}

// field returns the node for e, whose parent has the given levels.
func (p *schemaParser) field(e element, present, repeats int32) *node {
	switch e.RepetitionType.V {
	case meta.Repeated:
		return group(e.Name, isList, present, repeats+1, p.value(e, present+1, repeats+1))
	case meta.Optional:
		present++
	}
	return p.value(e, present, repeats)
}

// value is field without regard to e's own repetition.
func (p *schemaParser) value(e element, present, repeats int32) *node {
	if len(e.children) == 0 && e.Type.Valid {
		leaf := &node{name: e.Name, present: present, repeats: repeats, column: p.leaves}
		leaf.scalar, leaf.unsupported = scalarOf(e)
		leaf.leaves = []*node{leaf}
		p.leaves++
		return leaf
	}
	_, annotatedList := e.LogicalType.Value.(*meta.ListType)
	_, annotatedMap := e.LogicalType.Value.(*meta.MapType)
	annotatedList = annotatedList || e.is(deprecated.List)
	annotatedMap = annotatedMap || e.is(deprecated.Map) || e.is(deprecated.MapKeyValue)
	if len(e.children) == 1 && e.children[0].isRepeated() {
		switch items := e.children[0]; {
		case annotatedMap && len(items.children) == 2:
			return group(e.Name, isMap, present, repeats+1, p.fields(items, present+1, repeats+1)...)
		case (annotatedList || annotatedMap) && wrapsItem(items, e.Name):
			return group(e.Name, isList, present, repeats+1, p.fields(items, present+1, repeats+1)...)
		case annotatedList:
			return group(e.Name, isList, present, repeats+1, p.value(items, present+1, repeats+1))
		}
	}
	n := group(e.Name, isStruct, present, repeats, p.fields(e, present, repeats)...)
	if _, isVariant := e.LogicalType.Value.(*meta.VariantType); isVariant {
		n.unsupported = "VARIANT"
	} else if len(e.children) == 0 {
		n.unsupported = "a struct with no fields"
	}
	return n
}

func (p *schemaParser) fields(e element, present, repeats int32) (nodes []*node) {
	for _, child := range e.children {
		nodes = append(nodes, p.field(child, present, repeats))
	}
	return nodes
}

// wrapsItem tells the repeated group of a standard list from that of older writers, which is itself the item.
func wrapsItem(e element, list string) bool {
	return len(e.children) == 1 && !e.children[0].isRepeated() && e.Name != "array" && e.Name != list+"_tuple"
}

func group(name string, s shape, present, repeats int32, children ...*node) *node {
	n := &node{name: name, shape: s, present: present, repeats: repeats, children: children}
	for _, child := range children {
		n.leaves = append(n.leaves, child.leaves...)
		if child.unsupported != "" {
			n.unsupported = child.unsupported
		}
	}
	return n
}

// isPlainList reports whether n is a list of scalars.
func (n *node) isPlainList() bool { return n.shape == isList && n.children[0].shape == isScalar }

// sqlType returns the type of a column that holds every value of n.
func (n *node) sqlType() string {
	switch {
	case n.shape == isScalar:
		return n.scalar.sqlType()
	case n.isPlainList():
		return n.children[0].scalar.sqlType() + "[]"
	}
	return "jsonb"
}

// checkFits refuses a field that cannot be read, or that the server would take for something else.
func (n *node) checkFits(c *batch.Column) error {
	if n.unsupported != "" {
		return fault.New(fault.NotSupported, "field %q holds %s, which pgchute does not read", n.name, n.unsupported).
			WithHint("Write it as another type, or load into a table without it and set option extra_fields to ignore.")
	}
	if n.fits(c.Type, false) {
		return nil
	}
	if n.shape == isScalar && n.kind == kindInteger {
		return fault.New(fault.DatatypeMismatch,
			"field %q holds integers, whose unit the interval column %q cannot know",
			n.name, c.Name).
			WithHint("Rename the field to n, and compute the column as n::bigint * interval '1 microsecond' " +
				"or the like. pandas writes nanoseconds.")
	}
	return fault.New(fault.DatatypeMismatch, "field %q holds values of type %s, which column %q cannot take",
		n.name, n.sqlType(), c.Name).
		WithHint("Load it into a column of that type or of type text, or convert it with compute.")
}

func (n *node) fits(t pgtype.Type, inArray bool) bool {
	switch {
	case t.Name == "" || isJSON(t) || isString(t):
		return true
	case n.shape == isScalar && n.kind == kindInteger:
		// Arrow writes a duration as a bare count of some unit, which the server would take for seconds.
		return t.Name != "interval"
	case n.shape == isScalar:
		// The server would drop the rest of a timestamp. The normalizer sees to that of a single date.
		isPart := t.Name == "time" || t.Name == "timetz" || t.Name == "date" && inArray
		return n.kind != kindTimestamp || !isPart
	case n.shape != isList:
		return false
	case t.Elem != nil:
		return n.children[0].fits(*t.Elem, true)
	case inArray:
		return n.children[0].fits(t, true)
	}
	return isVector(t)
}

func isJSON(t pgtype.Type) bool { return t.Name == "json" || t.Name == "jsonb" }

func isString(t pgtype.Type) bool {
	return t.Category == "S" || t.Name == "text" || t.Name == "varchar" || t.Name == "bpchar"
}

// isVector goes by the name, since a version of pgvector that has no encoder still takes the text.
func isVector(t pgtype.Type) bool {
	name := t.Name[strings.LastIndexByte(t.Name, '.')+1:]
	return name == "vector" || name == "halfvec"
}
