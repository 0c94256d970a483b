package detect

import (
	"maps"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/names"
)

// ResolveKeys returns a copy of an option that is given by column, with the names in the table's own spelling.
func ResolveKeys[M ~map[string]V, V any](option string, given M, table []Column) (M, error) {
	if len(given) == 0 {
		return given, nil
	}
	index := names.NewIndex(namesOf(table))
	resolved := M{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		i, _ := index.Find(name)
		if i < 0 {
			return nil, fault.New(fault.UndefinedColumn, "option %s names column %q, which the table does not have",
				option, name).WithHint("The nearest is %q.", names.Nearest(name, namesOf(table)))
		}
		if _, twice := resolved[table[i].Name]; twice {
			return nil, fault.New(fault.BadOption, "option %s names column %q twice", option, table[i].Name)
		}
		resolved[table[i].Name] = given[name]
	}
	return resolved, nil
}
