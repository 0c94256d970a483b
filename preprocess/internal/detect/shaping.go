package detect

import (
	"maps"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/expression"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/names"
	"github.com/pgchute/pgchute/preprocess/internal/options"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// This file fits a table's columns to the arguments compute and filter. Fields are matched with the result,
// and the server then makes the table's rows of them.

// Role is what a Column is to a load with expressions. It is empty for a column that its field fills directly.
type Role string

const (
	// Computed is a column that an expression fills, and that takes no field.
	Computed Role = "computed"
	// Recomputed is one whose field an expression reads. That field has the column's place in a file with no header.
	Recomputed Role = "recomputed"
	// Unfilled is a column that is generated or not in option columns, but whose field an expression may read.
	Unfilled Role = "unfilled"
	// NoColumn is any other name in an expression. A file may have a field for it.
	NoColumn Role = "no_column"
)

// IsText reports whether c stands for a field that only expressions read, as text.
func (c Column) IsText() bool { return c.Role != "" && c.Role != Computed }

// isSpare reports whether c gets a field only by name.
func (c Column) isSpare() bool { return c.Role == Unfilled || c.Role == NoColumn }

// WithRoles returns a table's columns for o.Shaping, whose columns it rewrites in the table's own spelling.
func WithRoles(table []Column, o *options.Options) ([]Column, error) {
	index := names.NewIndex(namesOf(table))
	columns := slices.Clone(table)
	isIn := func(list []string, column int) bool {
		return slices.ContainsFunc(list, func(name string) bool {
			found, _ := index.Find(name)
			return found == column
		})
	}
	byOptions := append(o.Constants.Names(), o.FileColumn, o.LineColumn)
	listed := slices.Concat(o.Columns, byOptions, []string{o.JSONColumn})

	compute := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(o.Shaping.Compute)) {
		i, _ := index.Find(name)
		switch {
		case i < 0:
			e := fault.New(fault.UndefinedColumn, "compute names column %q, which the table does not have", name)
			if nearest := names.Nearest(name, namesOf(table)); nearest != "" {
				e.WithHint("The nearest is %q.", nearest)
			}
			return nil, e
		case table[i].Generated:
			return nil, fault.New(fault.BadOption, "compute names column %q, which is generated", name)
		case isIn(byOptions, i):
			return nil, fault.New(fault.BadOption,
				"compute names column %q, which option constants, file_column or line_column fills", name)
		case columns[i].Role == Computed:
			return nil, fault.New(fault.BadOption, "compute names column %q twice", table[i].Name)
		}
		columns[i].Role = Computed
		compute[table[i].Name] = o.Shaping.Compute[name]
	}
	o.Shaping = &options.Shaping{Compute: compute, Filter: o.Shaping.Filter}

	used, err := namesUsed(o.Shaping)
	if err != nil {
		return nil, err
	}
	for _, name := range used {
		i, _ := index.Find(name)
		// A second spelling of one name must not take its field away.
		isNamesake := func(c Column) bool { return names.Fold(c.Name) == names.Fold(name) }
		switch {
		case i < 0 && !slices.ContainsFunc(columns, isNamesake):
			columns = append(columns, textField(name, NoColumn))
		case i < 0:
		case table[i].Generated || o.Columns != nil && !isIn(listed, i):
			columns[i] = textField(table[i].Name, Unfilled)
		case columns[i].Role == Computed:
			columns[i] = textField(table[i].Name, Recomputed)
		}
	}
	return columns, nil
}

// NamedFields returns those of the columns from WithRoles that an expression may name. Only the server knows which
// of those names are fields, and which are key words or columns of a subquery.
func NamedFields(columns []Column, s *options.Shaping) (named []string) {
	index := names.NewIndex(namesOf(columns))
	used, _ := namesUsed(s) // WithRoles has reported any error
	for _, name := range used {
		if i, _ := index.Find(name); i >= 0 && !slices.Contains(named, columns[i].Name) {
			named = append(named, columns[i].Name)
		}
	}
	return named
}

func textField(name string, role Role) Column {
	return Column{Name: name, Type: pgtype.ParseType("text"), Role: role}
}

// namesUsed returns the names in all expressions.
func namesUsed(s *options.Shaping) (used []string, err error) {
	for _, column := range slices.Sorted(maps.Keys(s.Compute)) {
		found, err := expression.Names(s.Compute[column])
		if err != nil {
			return nil, fault.New(fault.SyntaxError, "compute for column %q %v", column, err)
		}
		used = append(used, found...)
	}
	if s.Filter == nil {
		return used, nil
	}
	found, err := expression.Names(*s.Filter)
	if err != nil {
		return nil, fault.New(fault.SyntaxError, "filter %v", err)
	}
	return append(used, found...), nil
}

// findSpare sets the columns aside that get a field only by name. Option columns may give one of them a place.
func (t *Target) findSpare() {
	for i, c := range t.columns {
		if c.isSpare() && !slices.Contains(t.order, i) {
			t.spare = append(t.spare, i)
		}
	}
}

// width counts the columns that the table itself has.
func (t *Target) width() (n int) {
	for _, c := range t.columns {
		n += score(c.Role != NoColumn)
	}
	return n
}

// checkComputedField refuses a field for a computed column if no expression reads it, as its values would be lost.
func (d *detector) checkComputedField(field string, column int) error {
	if column < 0 || d.options.DropsExtraFields() || d.target.columns[column].Role != Computed {
		return nil
	}
	return fault.New(fault.BadOption, "the header has a field %q, but compute fills its column without it", field).
		WithHint("To store the computed value instead of the field, set option extra_fields to ignore.")
}

// checkPlaces refuses rows that are matched by position, and seem to have a field for a constant or computed column.
// Such a column takes no field, so dropping the last ones would put the others in the wrong columns.
func (d *detector) checkPlaces(rows []record) error {
	t := d.target
	if common, _ := commonWidth(rows); common != len(t.order) || usedWidth(rows) <= len(t.fill) {
		return nil
	}
	for _, i := range t.order[:len(t.fill)] {
		c := t.columns[i]
		if _, isConstant := d.options.Constants[c.Name]; isConstant || c.Role == Computed {
			return fault.New(fault.BadFormat,
				"the records have a field for every column, but option constants or compute fills column %q", c.Name).
				WithHint("Name the fields with option fields, and set option extra_fields to ignore.")
		}
	}
	return nil
}
