package describe

import (
	"maps"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/detect"
	"github.com/pgchute/pgchute/preprocess/internal/plan"
)

// declaredTypes returns, by the name of each field, the type on which all files that have it agree, or else "".
func declaredTypes(p *plan.Plan) map[string]string {
	agreed := map[string]string{}
	for _, layout := range p.Layouts {
		for _, c := range layout.Columns {
			if earlier, seen := agreed[c.Name]; seen && earlier != c.Declared {
				c.Declared = ""
			}
			agreed[c.Name] = c.Declared
		}
	}
	return agreed
}

// allDeclared reports whether no type has to be inferred from values.
func allDeclared(p *plan.Plan) bool {
	return !slices.ContainsFunc(p.Layouts, func(l *detect.Layout) bool { return l.Declared == nil }) &&
		!slices.Contains(slices.Collect(maps.Values(declaredTypes(p))), "")
}
