package detect

import (
	"maps"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/names"
	"github.com/pgchute/pgchute/preprocess/internal/options"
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
			err := fault.New(fault.UndefinedColumn, "option %s names column %q, which the table does not have",
				option, name)
			if nearest := names.Nearest(name, namesOf(table)); nearest != "" {
				err.WithHint("The nearest is %q.", nearest)
			}
			return nil, err
		}
		if _, twice := resolved[table[i].Name]; twice {
			return nil, fault.New(fault.BadOption, "option %s names column %q twice", option, table[i].Name)
		}
		resolved[table[i].Name] = given[name]
	}
	return resolved, nil
}

// addConstants resolves the names in option constants, and makes their columns part of the output.
func (t *Target) addConstants(o *options.Options) (err error) {
	if o.Constants, err = ResolveKeys("constants", o.Constants, t.columns); err != nil {
		return err
	}
	for _, name := range o.Constants.Names() {
		column, _ := t.index.Find(name)
		if t.columns[column].Generated {
			return fault.New(fault.BadOption, "option constants names column %q, which is generated", name)
		}
		if slices.Contains(slices.Collect(maps.Values(o.Rename)), name) {
			return fault.New(fault.BadOption, "option constants and option rename both fill column %q", name)
		}
		if !slices.Contains(t.order, column) {
			t.order = append(t.order, column)
		}
	}
	return nil
}

// checkConstantField refuses a field for a column that has a constant, as its values would be lost.
func (d *detector) checkConstantField(field string, column int) error {
	if column < 0 || d.options.DropsExtraFields() {
		return nil
	}
	if _, isConstant := d.options.Constants[d.target.columns[column].Name]; !isConstant {
		return nil
	}
	return fault.New(fault.BadOption, "the header has a field %q, but option constants fills its column", field).
		WithHint("To store the constant instead of the field, set option extra_fields to ignore.")
}
