package client

import (
	"context"

	"github.com/pgchute/pgchute/cmd/internal/policy"
	"github.com/pgchute/pgchute/preprocess"
)

// This file calls the routines of sql/merge for the arguments compute and filter.

// checkShaping has the server check the expressions against each kind of file.
func (a *attempt) checkShaping(ctx context.Context) error {
	if !a.policy.Shapes {
		return nil
	}
	_, samples := a.plan.Shaping()
	return a.workers[0].exec(ctx, "SELECT pg_temp._check_shaping("+rulesArgument+", $2)",
		asJSON(a.rules(nil)), preprocess.Storable(asJSON(samples), a.table.encoding))
}

// neededFields asks the server which fields the expressions read.
func (a *attempt) neededFields(ctx context.Context, t table) (fields []string, err error) {
	shaping, err := preprocess.ShapingFor(a.Options, t.target)
	if err != nil {
		return nil, err
	}
	first := a.workers[0]
	if err := first.needMergeRoutines(ctx); err != nil {
		return nil, err
	}
	const query = `SELECT pg_temp._needed_fields(
		$1::text::regclass, pg_catalog.jsonb_populate_record(NULL::pg_temp._pgchute_shaping, $2), $3)`
	err = first.conn.QueryRow(ctx, query, t.name, asJSON(shaping), t.searchPath).Scan(&fields)
	return fields, err
}

// shape takes the chunk's rows from its stage to the target, or in a keyed load to the stage of that.
func (l *chunkLoad) shape(ctx context.Context, level policy.Level) error {
	t := l.task
	rules := l.rules(t.errorBudget)
	rules.Paths = l.paths(t.chunk.File, t.chunk.Through)
	var keyedStage *string
	if l.policy.Keyed {
		keyedStage = new(l.keyedStage().name())
	}
	const query = "SELECT pg_catalog.to_jsonb(pg_temp._shape_chunk(" +
		rulesArgument + ", $3::text::regclass, $4::text[], $5::text::regclass, $6, " + findingsArgument + "))"
	return l.conn.QueryRow(ctx, query,
		asJSON(rules), asJSON(t.findings), l.stage.name(), l.columns, keyedStage, level == policy.Direct,
	).Scan(&t.findings)
}

// copyAndShape loads a chunk of a load that tolerates no bad row.
func (l *chunkLoad) copyAndShape(ctx context.Context) error {
	if err := l.copyChunk(ctx, l.policy.FirstLevel); err != nil {
		return err
	}
	if err := l.shape(ctx, l.policy.FirstLevel); err != nil {
		return err
	}
	return l.exec(ctx, "TRUNCATE "+l.stage.name())
}
