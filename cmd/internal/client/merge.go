package client

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"

	"github.com/pgchute/pgchute/preprocess"
	"github.com/pgchute/pgchute/sql"
)

// This file calls the routines of sql/merge, which each worker creates in pg_temp.

// keepRejects is the routine that sql/merge leaves to each loader. A table rolls back with a failed try.
const keepRejects = `
	CREATE TEMP TABLE _pgchute_rejects (ordinal bigint, file integer, line bigint, raw bytea, error jsonb)
	ON COMMIT DROP;
	CREATE OR REPLACE FUNCTION pg_temp._keep_reject(
		rules pg_temp._pgchute_merge_rules, ordinal bigint, file integer, line bigint, raw bytea, error jsonb)
	RETURNS void LANGUAGE sql AS 'INSERT INTO pg_temp._pgchute_rejects VALUES (ordinal, file, line, raw, error)'`

// mergeRules is type _merge_rules of sql/schema/merge_types.sql, which explains the fields.
type mergeRules struct {
	Target      string          `json:"target"`
	SearchPath  string          `json:"search_path"`
	Tolerant    bool            `json:"tolerant"`
	ErrorBudget *int64          `json:"error_budget"`
	Key         json.RawMessage `json:"key"`
	Updates     bool            `json:"updates"`
	Paths       map[int]string  `json:"paths"`
}

func (w *worker) rules(errorBudget *int64) mergeRules {
	return mergeRules{
		Target:      w.table.name,
		SearchPath:  w.table.searchPath,
		Tolerant:    w.policy.Tolerant,
		ErrorBudget: errorBudget,
		Key:         w.key,
		Updates:     w.policy.Updates,
	}
}

// The arguments $1 and $2 of the routines that take rules and pass findings along.
const (
	rulesArgument    = "pg_catalog.jsonb_populate_record(NULL::pg_temp._pgchute_merge_rules, $1)"
	findingsArgument = "pg_catalog.jsonb_populate_record(pg_temp._no_findings(), $2)"
)

func asJSON(value any) string {
	text, _ := json.Marshal(value) // only plain values come here
	return string(text)
}

// prepareMerge creates the routines. In a keyed mode, which has one worker, it also finds the key.
func (w *worker) prepareMerge(ctx context.Context) error {
	if err := w.exec(ctx, sql.MergeScript()+keepRejects); err != nil {
		return err
	}
	if err := w.exec(ctx, "SELECT pg_temp._check_mergeable($1::text::regclass)", w.table.name); err != nil {
		return err
	}
	if !w.policy.Keyed {
		return nil
	}
	const query = "SELECT pg_catalog.to_jsonb(pg_temp._unique_key($1::text::regclass, $2::text[]))"
	return w.conn.QueryRow(ctx, query, w.table.name, w.Arguments.Key).Scan(&w.key)
}

// stageFor returns the bare name of the stage that has a use, and creates that the first time.
func (w *worker) stageFor(ctx context.Context, use string, columns []string) (string, error) {
	if stage, ok := w.stages[use]; ok {
		return stage, nil
	}
	stage := fmt.Sprintf("_pgchute_stage_%d", len(w.stages))
	w.stages[use] = stage
	const statement = "SELECT pg_temp._create_stage($1::text::regclass, '', $2, $3::text[], $4)"
	return stage, w.exec(ctx, statement, w.table.name, "pg_temp."+stage, columns, w.table.searchPath)
}

// validate rejects or stages each record of a page.
func (w *worker) validate(
	ctx context.Context, rules mergeRules, stage string, columns []string, page []byte, f *findings,
) error {
	const query = "SELECT pg_catalog.to_jsonb(pg_temp._validate_rows(" +
		rulesArgument + ", $3::text::regclass, $4::text[], $5, " + findingsArgument + "))"
	storable := preprocess.Storable(string(page), w.table.encoding)
	return w.conn.QueryRow(ctx, query, asJSON(rules), asJSON(f), "pg_temp."+stage, columns, storable).Scan(f)
}

// merge stores or rejects the rows of a stage.
func (w *worker) merge(ctx context.Context, rules mergeRules, stage string, columns []string, f *findings) error {
	const query = "SELECT pg_catalog.to_jsonb(pg_temp._merge_stage(" +
		rulesArgument + ", $3::text::regclass, $4::text[], " + findingsArgument + "))"
	return w.conn.QueryRow(ctx, query, asJSON(rules), asJSON(f), "pg_temp."+stage, columns).Scan(f)
}

// mergeRuns ends a keyed load.
func (w *worker) mergeRuns(ctx context.Context, errorBudget *int64) (f findings, err error) {
	for i, run := range w.runs {
		rules := w.rules(errorBudget)
		rules.Paths = map[int]string{}
		for file := run.First; file <= run.Last; file++ {
			rules.Paths[file] = preprocess.Storable(w.inputs[file].Path, w.table.encoding)
		}
		if err := w.merge(ctx, rules, w.stages[fmt.Sprint(i)], run.Columns, &f); err != nil {
			return f, err
		}
	}
	return f, nil
}

// isBadRow asks whether a SQLSTATE is the fault of a row.
func (w *worker) isBadRow(ctx context.Context, code string) (bad bool, err error) {
	err = w.conn.QueryRow(ctx, "SELECT pg_temp._is_bad_row($1)", code).Scan(&bad)
	return bad, err
}

// takeRejects moves the rejects out of the server, in the order of the input.
func (w *worker) takeRejects(ctx context.Context, take func(reject) error) error {
	// The text of a bytea would depend on bytea_output, which is the user's to set.
	rows, err := w.conn.Query(ctx, `
		SELECT file, line, pg_catalog.encode(raw, 'hex'), error - '{file, line}'::text[]
		FROM pg_temp._pgchute_rejects ORDER BY ordinal`)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var r reject
		var raw string
		if err := rows.Scan(&r.File, &r.Line, &raw, &r.Why); err != nil {
			return err
		}
		r.Raw, err = hex.DecodeString(raw)
		if err != nil {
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
