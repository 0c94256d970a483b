package detect

import (
	"maps"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/copyout"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/names"
	"github.com/pgchute/pgchute/preprocess/internal/options"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// Column is a column of the target table.
type Column struct {
	Name       string      `json:"name"`
	Type       pgtype.Type `json:"type"`
	Generated  bool        `json:"generated,omitempty"`
	HasDefault bool        `json:"has_default,omitempty"` // also an identity, or a domain's default
	Role       Role        `json:"role,omitempty"`
}

// Target is a table's columns, with the options that name them resolved.
type Target struct {
	// Demands are by column name. They are optional, and help to tell a header from a row.
	Demands map[string]copyout.Demands

	columns []Column
	index   *names.Index
	// order lists the columns of the output; fill, those of them that the file's fields are for.
	order, fill []int
	// spare lists the fields that expressions may read, and that have no place in order.
	spare []int
	// rename goes from the names in the option, by position in renamed, to columns.
	renamed *names.Index
	rename  []int
	renames map[string]string // the option itself
}

// NewTarget resolves the column names in o, and rewrites them in the table's own spelling.
func NewTarget(columns []Column, o *options.Options) (*Target, error) {
	t := &Target{columns: columns, index: names.NewIndex(namesOf(columns))}
	var err error
	resolve := func(option string, name *string) int {
		i, _ := t.index.Find(*name)
		switch {
		case err != nil:
		case i < 0:
			e := fault.New(fault.UndefinedColumn, "option %s names column %q, which the table does not have", option, *name)
			if nearest := names.Nearest(*name, namesOf(columns)); nearest != "" {
				e.WithHint("The nearest is %q.", nearest)
			}
			err = e
		case columns[i].Generated:
			err = fault.New(fault.BadOption, "option %s names column %q, which is generated", option, *name)
		default:
			*name = columns[i].Name
		}
		return i
	}
	resolveAll := func(option string, list *[]string) (found []int) {
		*list = slices.Clone(*list)
		for i := range *list {
			found = append(found, resolve(option, &(*list)[i]))
		}
		return found
	}
	resolveAll("force_null", &o.ForceNull)
	resolveAll("force_not_null", &o.ForceNotNull)
	if t.order = resolveAll("columns", &o.Columns); t.order == nil {
		for i, c := range columns {
			if !c.Generated && !c.isSpare() {
				t.order = append(t.order, i)
			}
		}
	} else if err == nil && len(slices.Compact(slices.Sorted(slices.Values(t.order)))) < len(t.order) {
		err = fault.New(fault.BadOption, "option columns names a column twice")
	}
	for _, special := range []struct {
		option string
		name   *string
	}{{"json_column", &o.JSONColumn}, {"file_column", &o.FileColumn}, {"line_column", &o.LineColumn}} {
		if *special.name != "" {
			if i := resolve(special.option, special.name); !slices.Contains(t.order, i) {
				t.order = append(t.order, i)
			}
		}
	}
	from := slices.Sorted(maps.Keys(o.Rename))
	t.renamed, o.Rename = names.NewIndex(from), maps.Clone(o.Rename)
	for _, name := range from {
		to := o.Rename[name]
		t.rename = append(t.rename, resolve("rename", &to))
		o.Rename[name] = to
	}
	if t.renames = o.Rename; err != nil {
		return nil, err
	}
	if err := t.addConstants(o); err != nil {
		return nil, err
	}
	t.fill = slices.DeleteFunc(slices.Clone(t.order), func(i int) bool {
		name := columns[i].Name // a JSON key may be empty
		_, isConstant := o.Constants[name]
		return isConstant || columns[i].Role == Computed || name != "" && (name == o.FileColumn || name == o.LineColumn)
	})
	t.findSpare()
	if len(t.fill)+len(t.spare) == 0 {
		return nil, fault.New(fault.NotSupported, "the table has no column for the file to fill")
	}
	return t, nil
}

func namesOf(columns []Column) []string {
	list := make([]string, len(columns))
	for i, c := range columns {
		list[i] = c.Name
	}
	return list
}

// Columns returns all of the table's columns.
func (t *Target) Columns() []Column { return t.columns }

// Output returns the columns that a COPY of the whole table, or of option columns, expects.
// The fields that only expressions read follow them.
func (t *Target) Output() []Column {
	var output []Column
	for _, c := range slices.Concat(t.order, t.spare) {
		output = append(output, t.columns[c])
	}
	return output
}

// find returns the column for a field's name, or -1. Its rank says how good the match is.
func (t *Target) find(name string) (column, rank int) {
	if isBlank(name) {
		return -1, 0
	}
	if i, exact := t.renamed.Find(name); i >= 0 {
		return t.rename[i], 2 + score(exact)
	}
	column, exact := t.index.Find(name)
	if column < 0 {
		column, _ = t.index.Find(strings.TrimSpace(name))
	}
	return column, score(exact)
}

// supplied lists, in the order of the output, the columns that have an entry in fieldOf.
func (t *Target) supplied(fieldOf map[int]int) (columns []batch.Column) {
	for _, c := range slices.Concat(t.fill, t.spare) {
		if field, ok := fieldOf[c]; ok {
			columns = append(columns, batch.Column{Name: t.columns[c].Name, Field: field, Type: t.columns[c].Type})
		}
	}
	return columns
}
