package jsonread

import (
	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// class groups the types that take JSON values in the same way.
type class uint8

const (
	otherClass class = iota
	textClass
	integerClass
	arrayClass
	// scalarClass has the types that would read an array or object as something
	// else without an error: [2020,1,2] as a date, {} as a multirange.
	scalarClass
	jsonClass
	jsonbClass
)

func classOf(t pgtype.Type) class {
	if t.Elem != nil {
		return arrayClass
	}
	switch t.Name {
	case "json":
		return jsonClass
	case "jsonb":
		return jsonbClass
	case "int2", "int4", "int8":
		return integerClass
	case "text", "varchar", "bpchar":
		return textClass
	case "date", "time", "timetz", "timestamp", "timestamptz", "interval", "bytea", "char", "tsvector", "tsquery":
		return scalarClass
	}
	switch t.Category {
	case "S":
		return textClass
	case "R":
		return scalarClass
	}
	return otherClass
}

func (c class) isJSON() bool { return c >= jsonClass }

// column is how one column takes its values.
type column struct {
	name        string
	class, elem class
	delimiter   byte // between the elements of an array
	decoded     decodedString
}

// decodedString is a string value that simdjson-go has freed of its escapes.
type decodedString struct {
	start int // of its source
	text  []byte
}

func planColumn(c batch.Column) column {
	col := column{name: c.Name, class: classOf(c.Type), delimiter: ','}
	if elem := c.Type.Elem; elem != nil {
		if col.elem = classOf(*elem); elem.Name == "box" {
			col.delimiter = ';'
		}
	}
	return col
}

// converter turns checked JSON values into PostgreSQL's text input.
type converter struct {
	*scanner
	replaceBad bool
	scratch    []byte
	prose      int // bytes of this batch in strings for which isProse holds

	err   *fault.Error // the first refusal, after which results mean nothing
	errAt int
}

func (c *converter) refuse(at int, err *fault.Error) {
	if c.err == nil {
		c.errAt, c.err = at, err
	}
}

func source(start, end int, kind batch.Kind) batch.Field {
	return batch.Field{Off: uint32(start), Len: uint32(end - start), Kind: kind}
}

// field returns v as a value for col, which it appends to b.Data if the source will not do.
func (c *converter) field(b *batch.Batch, col *column, v span) batch.Field {
	switch first := c.data[v.start]; {
	case first == 'n':
		return batch.Field{Kind: batch.Null}
	case col.class.isJSON():
		return c.document(b, col.class, v)
	case first == '"' && v.marked:
		return c.escapedString(b, col, v)
	case first == '"':
		return source(v.start+1, v.end-1, batch.Quoted)
	case first == '[' && col.class == arrayClass:
		return b.Adopt(c.appendArray(b.Data, col, v), batch.Typed)
	case first == '[' || first == '{':
		return c.document(b, col.class, v)
	case v.marked && col.class == integerClass:
		return b.Adopt(appendInteger(b.Data, c.data[v.start:v.end]), batch.Typed)
	}
	return source(v.start, v.end, batch.Typed)
}

func (c *converter) escapedString(b *batch.Batch, col *column, v span) (f batch.Field) {
	if col.decoded.start == v.start {
		f = b.Adopt(append(b.Data, col.decoded.text...), batch.Quoted)
	} else {
		f = b.Adopt(c.appendString(b.Data, v), batch.Quoted)
	}
	if isProse(v.end-v.start, int(f.Len)) {
		c.prose += v.end - v.start
	}
	return f
}

// document returns v as JSON text.
func (c *converter) document(b *batch.Batch, to class, v span) batch.Field {
	if c.checkDocument(to, v) {
		return b.Adopt(appendMended(b.Data, c.data[v.start:v.end]), batch.Typed)
	}
	return source(v.start, v.end, batch.Typed)
}

// checkDocument judges v as JSON text for a type, and reports whether its escapes must be mended.
func (c *converter) checkDocument(to class, v span) (mend bool) {
	text := c.data[v.start:v.end]
	switch {
	case to == arrayClass || to == scalarClass:
		c.refuse(v.start, fault.New(fault.BadValue, "the column's type cannot take %s", kindOf(text[0])).
			WithHint("Load it into a json, jsonb or text column, or pick a value within it by a dotted path in option rename."))
	case !v.marked || to == textClass: // in text an escape is just six characters
	case c.replaceBad:
		return findBadEscape(text, false) >= 0
	case to.isJSON():
		if bad := findBadEscape(text, to == jsonClass); bad >= 0 {
			c.refuseEscape(v.start + bad)
		}
	}
	return false
}

func (c *converter) appendString(dst []byte, v span) []byte {
	dst, bad := appendUnescaped(dst, c.data[v.start+1:v.end-1])
	if bad >= 0 && !c.replaceBad {
		c.refuseEscape(v.start + 1 + bad)
	}
	return dst
}

func (c *converter) refuseEscape(at int) {
	escape := c.data[at : at+unicodeEscapeLen]
	err := fault.New(fault.BadValue, "JSON escape %s is half of a surrogate pair", escape)
	if hex4(escape[2:]) == 0 {
		err = fault.New(fault.Untranslatable, "JSON escape %s is a NUL, which PostgreSQL cannot store", escape)
	}
	c.refuse(at, err.WithHint("Set option bad_bytes to replace to store U+FFFD in its place."))
}
