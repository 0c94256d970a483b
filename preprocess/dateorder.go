package preprocess

import (
	"errors"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/normalize"
)

// settleDateOrder records the order of day and month that the latest file proves, so that all its chunks agree.
func (p *Plan) settleDateOrder() (err error) {
	file := len(p.c.Files) - 1
	if f := &p.c.Files[file]; f.DateOrder == "" && !p.c.Options.CopyCompatible {
		f.DateOrder, err = p.proveDateOrder(file, false)
	}
	return err
}

// proveDateOrder reads a file until a date shows whether days or months come
// first. Unless thorough, it gives up after a batch in which no date needed that.
func (p *Plan) proveDateOrder(file int, thorough bool) (order string, err error) {
	columns := slices.DeleteFunc(slices.Clone(p.layoutOf(file).Columns), func(c batch.Column) bool {
		return !slices.Contains([]string{"date", "timestamp", "timestamptz"}, c.Type.Name)
	})
	if len(columns) == 0 {
		return "", nil
	}
	s := pass{plan: p, chunk: p.wholeFile(file), rules: p.nullRules, visit: func(_ int, b *batch.Batch) error {
		var ambiguous bool
		order, ambiguous = normalize.OrderEvidence(b, columns)
		if thorough = thorough || ambiguous; order != "" || !thorough {
			return errStop
		}
		return nil
	}}
	// A bad record matters here only if it cut the search for a proof short.
	if err := s.run(); thorough && !errors.Is(err, errStop) {
		return "", err
	}
	return order, nil
}

// nullRules returns the rules that settle which values are NULL, and leave their spelling alone.
func (p *Plan) nullRules(file int) normalize.Rules {
	all := p.rulesFor(file, false)
	return normalize.Rules{
		Strict: true, NullMarker: all.NullMarker, ForceNull: all.ForceNull, ForceNotNull: all.ForceNotNull,
		NullIf: all.NullIf, JSON: all.JSON, EmptyIsNull: all.EmptyIsNull, Trim: all.Trim,
		ReplaceBad: all.ReplaceBad, Encoding: all.Encoding, Suggest: all.Suggest,
	}
}
