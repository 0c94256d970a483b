package plan

import (
	"maps"

	"github.com/pgchute/pgchute/preprocess/internal/detect"
	"github.com/pgchute/pgchute/preprocess/internal/options"
)

// Shaping is what a loader needs to make a table's rows of the columns that a Plan writes.
// Its JSON is that of type _shaping in sql/schema/merge_types.sql, which explains the fields.
type Shaping struct {
	Compute    map[string]string `json:"compute"`
	Filter     *string           `json:"filter"`
	TextFields []string          `json:"text_fields"`
	Named      []string          `json:"named"`
}

// Sample is one of the files that supply some columns.
type Sample struct {
	Path    string   `json:"path"`
	Columns []string `json:"columns"`
}

// shapeTarget returns the columns with which fields are matched. Without expressions they are the table's.
func (p *Plan) shapeTarget(table []detect.Column) ([]detect.Column, error) {
	if p.Options.Shaping == nil {
		return table, nil
	}
	columns, err := detect.WithRoles(table, &p.Options)
	if err != nil {
		return nil, err
	}
	// The constraints apply to the rows that the expressions give, so the emitter cannot foresee them.
	p.Target.Checks = nil
	p.Target.Demands = maps.Clone(p.Target.Demands)
	for _, c := range columns {
		if c.Role != "" {
			delete(p.Target.Demands, c.Name)
		}
	}
	return columns, nil
}

// Shaping returns nil unless the load has expressions. There is a Sample for each layout that may have rows.
func (p *Plan) Shaping() (*Shaping, []Sample) {
	if p.Options.Shaping == nil {
		return nil, nil
	}
	samples := []Sample{}
	seen := map[int]bool{}
	for i, entry := range p.Files {
		if file := p.File(i); !seen[entry.Layout] && !file.Layout.Empty {
			samples = append(samples, Sample{Path: file.Source.Path, Columns: file.ColumnNames()})
		}
		seen[entry.Layout] = true
	}
	return newShaping(p.Options.Shaping, p.Output), samples
}

// ShapingFor returns the Shaping that any Plan for a table will have. o must have expressions.
func ShapingFor(o options.Options, target *Target) (*Shaping, error) {
	columns, err := detect.WithRoles(target.Columns, &o)
	if err != nil {
		return nil, err
	}
	return newShaping(o.Shaping, columns), nil
}

func newShaping(given *options.Shaping, columns []detect.Column) *Shaping {
	s := &Shaping{Compute: given.Compute, Filter: given.Filter, TextFields: []string{}}
	s.Named = detect.NamedFields(columns, given)
	for _, c := range columns {
		if c.IsText() {
			s.TextFields = append(s.TextFields, c.Name)
		}
	}
	return s
}
