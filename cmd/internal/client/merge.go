package client

import (
	"context"
	"encoding/json"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgchute/pgchute/preprocess"
	"github.com/pgchute/pgchute/sql"
)

// This file calls the routines of sql/merge, which each worker creates in pg_temp.

// keepRejects is the routine that sql/merge leaves to each loader. A table rolls back with a failed try.
const keepRejects = `
	CREATE OR REPLACE FUNCTION pg_temp._keep_reject(
		rules pg_temp._pgchute_merge_rules, ordinal bigint, file integer, line bigint, raw bytea, error jsonb)
	RETURNS void LANGUAGE plpgsql AS $$
	BEGIN
		INSERT INTO pg_temp._pgchute_rejects VALUES (ordinal, file, line, raw, error);
	END $$`

const createRejects = `
	CREATE TEMP TABLE IF NOT EXISTS _pgchute_rejects (ordinal bigint, file integer, line bigint, raw bytea, error jsonb)
	ON COMMIT DROP`

// mergeRules is type _merge_rules of sql/schema/merge_types.sql, which explains the fields.
type mergeRules struct {
	Target         string          `json:"target"`
	SearchPath     string          `json:"search_path"`
	Tolerant       bool            `json:"tolerant"`
	ErrorBudget    *int64          `json:"error_budget"`
	Key            json.RawMessage `json:"key"`
	Updates        bool            `json:"updates"`
	Deletes        bool            `json:"deletes"`
	SkipsUnchanged bool            `json:"skips_unchanged"`
	Newer          *string         `json:"newer"`
	Paths          map[int]string  `json:"paths"`
	WorkPrefix     string          `json:"work_prefix"`

	Shaping *preprocess.Shaping `json:"shaping"`
}

func (a *attempt) rules(errorBudget *int64) mergeRules {
	return mergeRules{
		Target:         a.table.name,
		SearchPath:     a.table.searchPath,
		Tolerant:       a.policy.Tolerant,
		ErrorBudget:    errorBudget,
		Key:            a.key,
		Updates:        a.policy.Updates,
		Deletes:        a.policy.Deletes,
		SkipsUnchanged: a.policy.SkipsUnchanged,
		Newer:          a.Arguments.Newer,
		WorkPrefix:     "pg_temp._pgchute_work_",
		Shaping:        a.shaping,
	}
}

// The arguments $1 and $2 of the routines that take rules, and findings or runs.
const (
	rulesArgument    = "pg_catalog.jsonb_populate_record(NULL::pg_temp._pgchute_merge_rules, $1)"
	findingsArgument = "pg_catalog.jsonb_populate_record(pg_temp._no_findings(), $2)"
	runsArgument     = "ARRAY(SELECT r FROM " +
		"pg_catalog.jsonb_populate_recordset(NULL::pg_temp._pgchute_file_run, $2) AS r)"
)

func asJSON(value any) string {
	text, _ := json.Marshal(value) // only plain values come here
	return string(text)
}

// needMergeRoutines creates the routines, unless w has them.
func (w *worker) needMergeRoutines(ctx context.Context) error {
	if w.hasMergeRoutines {
		return nil
	}
	w.hasMergeRoutines = true
	return w.exec(ctx, sql.MergeScript())
}

// prepareMerge creates the routines, and in a keyed mode the table of rejects.
func (w *worker) prepareMerge(ctx context.Context) error {
	if err := w.needMergeRoutines(ctx); err != nil {
		return err
	}
	script := keepRejects
	if w.policy.Keyed {
		script += ";" + createRejects
	}
	if err := w.exec(ctx, script); err != nil {
		return err
	}
	return w.exec(ctx, "SELECT pg_temp._check_mergeable($1::text::regclass)", w.table.name)
}

// requiredColumns returns those of the key, and that of argument newer. It finds none in a table that is missing.
func (w *worker) requiredColumns(ctx context.Context) (columns []string, err error) {
	if err := w.needMergeRoutines(ctx); err != nil {
		return nil, err
	}
	// The rollback releases any lock, which must not come before the load's own.
	if err := w.exec(ctx, "SAVEPOINT key"); err != nil {
		return nil, err
	}
	const query = `
		SELECT (SELECT (pg_temp._unique_key(target, $2::text[])).columns WHERE target IS NOT NULL)
		FROM pg_catalog.to_regclass($1) AS target`
	if err := w.conn.QueryRow(ctx, query, w.Table, w.merging.Key).Scan(&columns); err != nil {
		return nil, err
	}
	if w.merging.Newer != nil {
		columns = append(columns, *w.merging.Newer)
	}
	return columns, w.exec(ctx, "ROLLBACK TO key; RELEASE key")
}

// prepareKeyed finds the key, and creates the stage.
func (a *attempt) prepareKeyed(ctx context.Context) error {
	first := a.workers[0]
	const findKey = `
		SELECT pg_catalog.to_jsonb(key), pg_temp._check_newer($1::text::regclass, key, $3)
		FROM pg_temp._unique_key($1::text::regclass, $2::text[]) AS key`
	err := first.conn.QueryRow(ctx, findKey, a.table.name, a.Arguments.Key, a.Arguments.Newer).Scan(&a.key, nil)
	if err == nil {
		err = a.checkShaping(ctx)
	}
	if err == nil {
		err = first.conn.QueryRow(ctx, "SELECT EXISTS ("+sharedStages+")").Scan(&a.sawOtherStages)
	}
	if err == nil && len(a.workers) > 1 {
		err = a.openSharedStage(ctx)
	}
	if err != nil || a.sharedStage != nil {
		return err
	}
	return first.openKeyedStage(ctx)
}

// validate rejects or stages each record of a page.
func (w *worker) validate(
	ctx context.Context, rules mergeRules, stage string, columns []string, page []byte, f *findings,
) error {
	const query = "SELECT pg_catalog.to_jsonb(pg_temp._validate_rows(" +
		rulesArgument + ", $3::text::regclass, $4::text[], $5, " + findingsArgument + ", pg_catalog.to_regclass($6)))"
	storable := preprocess.Storable(string(page), w.table.encoding)
	row := w.conn.QueryRow(ctx, query, asJSON(rules), asJSON(f), stage, columns, storable, largeTable)
	return row.Scan(f)
}

// merge stores or rejects the rows of a stage.
func (w *worker) merge(ctx context.Context, rules mergeRules, stage string, columns []string, f *findings) error {
	const query = "SELECT pg_catalog.to_jsonb(pg_temp._merge_stage(" +
		rulesArgument + ", $3::text::regclass, $4::text[], " + findingsArgument + "))"
	return w.conn.QueryRow(ctx, query, asJSON(rules), asJSON(f), stage, columns).Scan(f)
}

// mergeRuns ends a keyed load.
func (w *worker) mergeRuns(ctx context.Context, errorBudget *int64) (f findings, err error) {
	if len(w.runs) == 0 {
		return f, nil
	}
	rules := w.rules(errorBudget)
	rules.Paths = w.paths(0, len(w.inputs)-1)
	stage := w.keyedStage().name()
	const query = "SELECT pg_catalog.to_jsonb(pg_temp._merge_runs(" +
		rulesArgument + ", $3::text::regclass, " + runsArgument + ", $4))"
	err = w.conn.QueryRow(ctx, query, asJSON(rules), asJSON(w.runs), stage, w.total.Staged).Scan(&f)
	return f, err
}

// paths returns mergeRules.Paths for some files.
func (w *worker) paths(first, last int) map[int]string {
	paths := map[int]string{}
	for file := first; file <= last; file++ {
		paths[file] = preprocess.Storable(w.inputs[file].Path, w.table.encoding)
	}
	return paths
}

// isBadRow asks whether a SQLSTATE is the fault of a row.
func (w *worker) isBadRow(ctx context.Context, code string) (bad bool, err error) {
	err = w.conn.QueryRow(ctx, "SELECT pg_temp._is_bad_row($1)", code).Scan(&bad)
	return bad, err
}

// takeRejects moves the rejects out of the server, in the order of the input.
// A reject's Raw is valid only during the call.
func (w *worker) takeRejects(ctx context.Context, take func(reject) error) error {
	const query = `
		SELECT error - '{file, line}'::text[], file, line, raw
		FROM pg_temp._pgchute_rejects ORDER BY ordinal`
	// The text of a bytea would be twice as long, and would depend on bytea_output.
	formats := []int16{pgx.TextFormatCode, pgx.TextFormatCode, pgx.TextFormatCode, pgx.BinaryFormatCode}
	rows := pgx.RowsFromResultReader(w.conn.TypeMap(), w.conn.PgConn().ExecParams(ctx, query, nil, nil, nil, formats))
	defer rows.Close()
	for rows.Next() {
		var r reject
		if err := rows.Scan(&r.Why, &r.File, &r.Line, (*pgtype.DriverBytes)(&r.Raw)); err != nil {
			return err
		}
		if err := take(r); err != nil {
			return err
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return w.exec(ctx, "TRUNCATE pg_temp._pgchute_rejects")
}
