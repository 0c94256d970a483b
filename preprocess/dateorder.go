package preprocess

import (
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/normalize"
)

// settleDateOrder works out the order of day and month for the latest file if
// its first rows call for that, to spare each of its chunks the work.
func (p *Plan) settleDateOrder() error {
	if p.c.Options.DateOrder != "" || p.c.Options.CopyCompatible {
		return nil
	}
	_, err := p.proveDateOrder(len(p.c.Files)-1, false)
	return err
}

// proveDateOrder returns the order that all of a file's dates prove together.
// Unless thorough, it gives up if the first batch has no date that needs an order.
func (p *Plan) proveDateOrder(file int, thorough bool) (order string, err error) {
	f := &p.c.Files[file]
	if f.ProvedOrder != nil {
		return *f.ProvedOrder, nil
	}
	columns := slices.DeleteFunc(slices.Clone(p.layoutOf(file).Columns), func(c batch.Column) bool {
		t := c.Type
		if t.Elem != nil {
			t = *t.Elem
		}
		return !strings.HasPrefix(t.Name, "date") && !strings.HasPrefix(t.Name, "timestamp") && !strings.HasSuffix(t.Name, "range")
	})
	// A stream that is being emitted cannot be read again.
	if len(columns) == 0 || thorough && f.Source.Stream && f.Source.Size == 0 {
		return "", nil
	}
	s := pass{plan: p, chunk: p.wholeFile(file), rules: p.proofRules, visit: func(_ int, b *batch.Batch) error {
		if len(b.Rows) == 0 {
			return nil
		}
		proved, ambiguous := normalize.OrderEvidence(b, columns)
		order = normalize.PoolOrders(order, proved)
		if thorough = thorough || ambiguous || proved != ""; !thorough {
			return errStop
		}
		return nil
	}}
	s.batch.Tolerant = p.c.Options.Tolerant
	// A bad record matters here only if it cut a thorough search short.
	if err = s.run(); !thorough {
		return "", nil
	} else if err != nil {
		return "", err
	}
	f.ProvedOrder = &order
	return order, nil
}

// proofRules leaves dates as they are spelled. Where bad records are set aside, it drops them, as they prove nothing.
func (p *Plan) proofRules(file int) normalize.Rules {
	if !p.c.Options.Tolerant {
		return p.nullRules(file)
	}
	rules := p.rulesFor(file, false)
	rules.JudgeOnly = true
	return rules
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
