package options

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// Types gives some columns an SQL type in place of the inferred one.
type Types map[string]string

// typeName matches a name with any schema, modifiers and array bounds, such as gis.geometry(Point, 4326).
var typeName = sync.OnceValue(func() *regexp.Regexp {
	const name = `(?:[\pL_][\pL\d_]*|"(?:[^"\x00]|"")+")`
	return regexp.MustCompile(`^` + name + `(?:\.` + name + `)? *(?:\( *\w+(?: *, *\w+)* *\))? *(?:\[\d*\])*$`)
})

func asTypes(value any) (Types, error) {
	refusal := errors.New("an object of strings, or pairs written as column=type")
	entries, ok := entriesOf(value)
	if !ok {
		return nil, refusal
	}
	types := Types{}
	for _, e := range entries {
		text, isString := e.value.(string)
		if !isString {
			return nil, refusal
		}
		types[e.name] = strings.TrimSpace(text)
	}
	return types, nil
}

// check admits nothing but the names of types, since they become part of CREATE TABLE.
func (t Types) check() error {
	for _, column := range slices.Sorted(maps.Keys(t)) {
		if isBuiltin := pgtype.ParseType(t[column]).OID != 0; !isBuiltin && !typeName().MatchString(t[column]) {
			return fault.New(fault.BadOption, "option types has %q for column %q, which is not the name of a type",
				t[column], column).WithHint("Write a type alone, such as numeric(12,2), text[] or shop.status.")
		}
	}
	return nil
}
