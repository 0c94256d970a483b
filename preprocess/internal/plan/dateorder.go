package plan

import (
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/normalize"
	"github.com/pgchute/pgchute/preprocess/internal/read"
)

// proveDateOrder returns the order of day and month that all of the file's dates prove together, and
// records it in the Plan. Unless needed, it gives up if the first batch has no date that needs an order.
func (f File) proveDateOrder(needed bool) (order string, err error) {
	entry := f.plan.entry(f.Index)
	if entry.ProvedOrder != nil {
		return *entry.ProvedOrder, nil
	}
	columns := slices.DeleteFunc(slices.Clone(f.Layout.Columns), func(c batch.Column) bool {
		return holdsNoDates(c) || normalize.IsTyped(c) || f.Options.ForColumn(c.Name).SettlesDateOrder()
	})
	// The need arises while a file is being emitted, and by then a pipe cannot be read again.
	if len(columns) == 0 || needed && f.Source.Stream && f.Source.Size == 0 {
		return "", nil
	}
	pass := read.Pass{Tolerant: f.Options.Tolerant}
	err = pass.File(f.Input, f.proofRules(), func(b *batch.Batch) error {
		if len(b.Rows) == 0 {
			return nil
		}
		proved, ambiguous := normalize.OrderEvidence(b, columns)
		order = normalize.PoolOrders(order, proved)
		needed = needed || ambiguous || proved != ""
		if !needed {
			return read.ErrStop
		}
		return nil
	})
	if !needed {
		return "", nil // a bad record is left for the load to report
	}
	if err != nil {
		return "", err
	}
	entry.ProvedOrder = &order
	return order, nil
}

func holdsNoDates(c batch.Column) bool {
	name := c.Type.Name
	if c.Type.Elem != nil {
		name = c.Type.Elem.Name
	}
	return !strings.HasPrefix(name, "date") && !strings.HasPrefix(name, "timestamp") &&
		!strings.HasSuffix(name, "range")
}

// proofRules leaves dates as they are spelled. For a tolerant load it also
// drops the records that the load will reject, as those prove nothing.
func (f File) proofRules() normalize.Rules {
	if !f.Options.Tolerant {
		return f.NullRules()
	}
	rules := f.Rules(false)
	rules.JudgeOnly = true
	return rules
}
