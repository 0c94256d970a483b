package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/detect"
	"github.com/pgchute/pgchute/preprocess/internal/expression"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/names"
	"github.com/pgchute/pgchute/preprocess/internal/normalize"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// This file is about the fields that only expressions read. Those are text, so no option for a type applies to them.

// systemColumns are the names that no column of a stage can have.
var systemColumns = []string{"tableoid", "xmin", "xmax", "cmin", "cmax", "ctid"}

// checkFieldNames refuses a field that an expression reads, but that the stage cannot hold under its name.
func (f File) checkFieldNames() error {
	if f.Options.Shaping == nil {
		return nil
	}
	for _, name := range f.ColumnNames() {
		if slices.Contains(systemColumns, name) {
			return fault.New(fault.BadOption,
				"compute or filter reads field %q, which has the name of a system column", name).
				WithHint(`Give it another name with option rename, as in {"%s": "%[1]s_field"}, and use that.`, name)
		}
	}
	return nil
}

// doubtTextFields points out the options that a user may expect to apply to such a field.
// Under thousands, price::numeric still reads 1.200 as 1.2, and no error would show it.
func (pl *planner) doubtTextFields() {
	o := &pl.plan.Options
	if o.Shaping == nil || pl.plan.Target == nil {
		return
	}
	var casts []expression.Cast
	for _, column := range slices.Sorted(maps.Keys(o.Shaping.Compute)) {
		casts = append(casts, expression.Casts(o.Shaping.Compute[column])...)
	}
	if o.Shaping.Filter != nil {
		casts = append(casts, expression.Casts(*o.Shaping.Filter)...)
	}
	for _, c := range pl.plan.Output {
		if !c.IsText() {
			continue
		}
		own := o.ForColumn(c.Name)
		unapplied := slices.DeleteFunc(own.Typed(), func(option string) bool {
			// checkOwnOptions has told of the field's own.
			return o.ColumnOptions[c.Name].Has(option) || !slices.ContainsFunc(casts, func(cast expression.Cast) bool {
				return names.Fold(cast.Name) == names.Fold(c.Name) &&
					normalize.Concerns(option, pgtype.ParseType(cast.Type), own.ParsedDateFormat())
			})
		})
		if _, isTyped := o.Types[c.Name]; isTyped && c.Role == detect.NoColumn {
			unapplied = append(unapplied, "types")
		}
		if len(unapplied) > 0 {
			pl.notices.addUnapplied(unapplied, c.Name)
		}
	}
}

func (n *notices) addUnapplied(options []string, field string) {
	const notice = "expressions get field %q as the file's text, with no regard to option %s; " +
		"convert it in the expression, as with replace, to_number or to_timestamp"
	n.lines = append(n.lines, fmt.Sprintf(notice, field, strings.Join(options, " or option ")))
}
