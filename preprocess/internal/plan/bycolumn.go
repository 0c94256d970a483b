package plan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/detect"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/normalize"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// resolveColumnOptions rewrites the columns in option types and option column_options in the table's own spelling,
// and checks that each column can use its options.
func (pl *planner) resolveColumnOptions(table []detect.Column) (err error) {
	o := &pl.plan.Options
	if o.Types, err = detect.ResolveKeys("types", o.Types, table); err != nil {
		return err
	}
	if o.ColumnOptions, err = detect.ResolveKeys("column_options", o.ColumnOptions, table); err != nil {
		return err
	}
	for _, c := range table {
		if err := pl.checkOwnOptions(c); err != nil {
			return err
		}
	}
	return nil
}

func (pl *planner) checkOwnOptions(c detect.Column) error {
	o := &pl.plan.Options
	own := o.ColumnOptions[c.Name]
	if own == nil {
		return nil
	}
	if _, isConstant := o.Constants[c.Name]; isConstant {
		return fault.New(fault.BadOption, "option column_options names column %q, which option constants fills", c.Name).
			WithHint("Write the constant as PostgreSQL reads it.")
	}
	if pl.plan.Target == nil || pl.adds {
		return nil
	}
	option := pl.plan.IdleOption(c.Name, c.Type)
	if option == "" {
		return nil
	}
	if c.IsText() {
		pl.notices.addUnapplied([]string{option}, c.Name)
		return nil
	}
	message := fmt.Sprintf("in option column_options, this %s has no effect on column %q, whose type is %s",
		option, c.Name, c.Type.Name)
	// An inferred table has text where some value does not follow the options, and must still load with them.
	if c.Type.Name != "text" {
		return fault.New(fault.BadOption, "%s", message)
	}
	pl.notices.lines = append(pl.notices.lines, message)
	return nil
}

// IdleOption returns one of a column's own options that does nothing for the type t, or "".
func (p *Plan) IdleOption(column string, t pgtype.Type) string {
	own := p.Options.ColumnOptions[column]
	format := p.Options.ForColumn(column).ParsedDateFormat()
	for _, option := range slices.Sorted(maps.Keys(own)) {
		if own.Has(option) && !normalize.Concerns(option, t, format) {
			return option
		}
	}
	return ""
}
