package describe

import (
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/detect"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/plan"
)

// Lacking describes the columns that the target of r lacks for the fields of its files.
func Lacking(r plan.Request) (*Description, error) {
	if r.Options.Columns != nil {
		return nil, fault.New(fault.BadOption, "new columns cannot be added under option columns, which would not fill them")
	}
	r.AddColumns = true
	p, err := plan.New(r)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	if r.Pipes == nil {
		for _, f := range p.Files {
			if f.Source.Stream {
				return nil, fault.InFile(f.Source.Path,
					fault.New(fault.NotSupported, "a pipe cannot be read twice, as adding columns needs").
						WithHint(`Save the input to a file first, or use "pgchute load".`))
			}
		}
	}
	// Option rename may name a column that no file has a field for.
	supplied := map[string]bool{}
	for _, layout := range p.Layouts {
		for _, c := range layout.Columns {
			supplied[c.Name] = true
		}
	}
	for _, f := range p.Files {
		for name := range f.Partition {
			supplied[name] = true
		}
	}
	for _, c := range r.Target.Columns {
		delete(supplied, c.Name)
	}
	// A field that an expression reads has its use already.
	needless := func(c detect.Column) bool { return !supplied[c.Name] || c.IsText() }
	columns := slices.DeleteFunc(slices.Clone(p.Output), needless)
	if len(columns) == 0 {
		return &Description{}, nil
	}
	var names []string
	for _, c := range columns {
		names = append(names, c.Name)
	}
	p.Notices = nil // the load gives those
	d, err := inferTypes(p, columns, names)
	if err != nil {
		return nil, err
	}
	d.Notices = d.Notices[len(p.Notices):]
	return d, nil
}
