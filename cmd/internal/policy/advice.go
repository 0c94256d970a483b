package policy

import "fmt"

// Advice names a faster way, for a large load that spends most of its time on indexes or foreign keys.
// After the load, sql.AdviceQuery holds it against the table.
type Advice struct {
	// Rows is the least that must have been loaded.
	Rows int64 `json:"rows"`
	// The table must have so many Indexes, or so many ForeignKeys. Row by row, each costs about as much as storing
	// the row, or more.
	Indexes     int `json:"indexes"`
	ForeignKeys int `json:"foreign_keys"`
	// AnyShare says that no old row is left. Otherwise a rebuild pays only if most rows are new.
	AnyShare bool   `json:"any_share"`
	Notice   string `json:"notice"`
}

// advice returns nil for a load that has no faster way.
func advice(p Policy) *Advice {
	if p.Keyed || p.Replaces || p.Rebuilds || p.NonAtomic {
		return nil
	}
	way := p.spell("rebuild") + ", which locks the table, builds them afterwards in one pass"
	if p.Truncates {
		way = fmt.Sprintf("%s replace, or %s, builds them afterwards in one pass", p.spell("mode"), p.spell("rebuild"))
	}
	return &Advice{
		Rows:        200_000,
		Indexes:     2,
		ForeignKeys: 1,
		AnyShare:    p.Truncates,
		Notice:      "keeping up this table's indexes and foreign keys row by row is slow; " + way,
	}
}
