package describe

import (
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
	"github.com/pgchute/pgchute/preprocess/internal/plan"
)

// followOwnOptions gives a column a type that its entry in option column_options has a use for,
// or else text. A load with the same options would refuse any other.
func (d *Description) followOwnOptions(p *plan.Plan, key string, column *DescribedColumn) {
	own := p.Options.ColumnOptions[key]
	if own == nil {
		return
	}
	isNumber := slices.Contains([]string{"integer", "bigint", "numeric"}, column.Type)
	isLocal := column.Type == "date" || column.Type == "timestamp"
	if own.Has("epoch") && isNumber || own.Has("time_zone") && isLocal {
		column.Type = "timestamptz"
	}
	if option := p.IdleOption(key, pgtype.ParseType(column.Type)); option != "" {
		column.Type = "text"
		d.notice("column %q stays text, as not all its values suit its %s; option types can set another type",
			column.Name, option)
	}
}
