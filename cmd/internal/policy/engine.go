package policy

// Engine is the traits of a table whose rows an extension keeps elsewhere, as sql.EngineQueries give them.
// It is type _engine of sql/schema/merge_types.sql, which explains the fields. A plain table has the zero value.
type Engine struct {
	Name           string `json:"name"`
	OnNodes        bool   `json:"on_nodes"`
	HasChunks      bool   `json:"has_chunks"`
	Column         string `json:"column_name"`
	ChunkWidth     int64  `json:"chunk_width"`
	CannotLockRows bool   `json:"cannot_lock_rows"`
	DefersChecks   bool   `json:"defers_checks"`
}

// adaptTo changes a policy for an engine's table.
func (p *Policy) adaptTo(e Engine) {
	if e.Name == "" {
		return
	}
	// Both would name mode replace or rebuild, which refuse such a table.
	p.Advice = nil
	if p.Truncates {
		p.SerialAdvice = "TRUNCATE first for a parallel load"
	}
	// One worker's commit could fail after another's, or wait for it.
	if e.DefersChecks && p.SerialReason == "" {
		p.SerialReason = "the nodes check a deferred constraint of the table only at the commit; " +
			"make it INITIALLY IMMEDIATE for a parallel load"
	}
	// A keyed load copies only to its stage, and merges in one session.
	if p.Keyed {
		return
	}
	p.ProvidesChunks = e.ChunkWidth > 0
	// When a node refuses a row of a COPY, the error has neither its SQLSTATE nor its line. The retry levels find both.
	if e.OnNodes && !p.Tolerant {
		p.Tolerant = true
		p.RetryRules = retryRules(p.Shapes)
	}
}
