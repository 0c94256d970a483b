package tests

import (
	"bytes"
	"context"
	"fmt"
	"testing"

	"github.com/pgchute/pgchute/preprocess"
	"github.com/pgchute/pgchute/sql"
	"github.com/pgchute/pgchute/tests/internal/cluster"
)

const printMergeScript = `package main

import (
	"fmt"

	"github.com/pgchute/pgchute/sql"
)

func main() { fmt.Print(sql.MergeScript()) }
`

// The doc comment of sql.MergeScript in release 0.1.0 gives a recipe for a loader of one's own.
// It runs on each release's script as well, which shows that the test follows it rightly.
func TestRecipeOfMergeScriptStillWorks(t *testing.T) {
	t.Run("current", func(t *testing.T) { followMergeRecipe(t, sql.MergeScript()) })
	forEachRelease(t, func(t *testing.T, r builtRelease) {
		script, err := r.tree.Run(printMergeScript)
		if err != nil {
			t.Fatal(err)
		}
		followMergeRecipe(t, string(script))
	})
}

// ownLoader is what the recipe leaves to its user, and a table to load.
const ownLoader = `
	CREATE TEMP TABLE kept (mode text, ordinal bigint, file integer, line bigint, raw bytea, error jsonb);
	CREATE OR REPLACE FUNCTION pg_temp._reject(
		job jsonb, ordinal bigint, file integer, line bigint, raw bytea, error jsonb) RETURNS void
	LANGUAGE sql AS $$ INSERT INTO pg_temp.kept VALUES (job ->> 'mode', ordinal, file, line, raw, error) $$;
	CREATE TABLE t (id int PRIMARY KEY, note text CHECK (note <> 'refused'));
	INSERT INTO t VALUES (1, 'old')`

const (
	recipeColumns = `'["id", "note"]'::jsonb`
	recipeInput   = "id,note\n1,changed\n2,first\n2,second\n3,refused\n"
	// recipePage has a value that the server takes, one that it refuses, and a record that could not be read.
	recipePage = `'[
		{"ordinal": 4, "file": 0, "line": 6, "raw": "342c6c617465", "fields": ["\"4\"", "\"late\""]},
		{"ordinal": 5, "file": 0, "line": 7, "raw": "782c79", "fields": ["\"x\"", "\"y\""],
			"doubted": 1, "hint": "Mend."},
		{"ordinal": 6, "file": 0, "line": 8, "raw": "35", "error": {"code": "22P04", "message": "too short"}}]'::jsonb`
)

func followMergeRecipe(t *testing.T, script string) {
	s := createDatabase(t, "", script, ownLoader)
	const badValue = "7|x,y|22P02|id|Mend."
	badRows := []string{"5|3,refused|23514|note", badValue, "8|5|22P04"}
	for _, c := range []struct {
		mode, room string
		// tally has the rows loaded, updated, skipped and rejected.
		tally         string
		rows, rejects []string
	}{
		{"upsert", "NULL", "3|1|1|3", []string{"1|changed", "2|second", "4|late"}, badRows},
		{"insert_new", "3", "2|0|2|3", []string{"1|old", "2|first", "4|late"}, badRows},
		{
			"append", "NULL", "2|0|0|5",
			[]string{"1|old", "2|first", "4|late"},
			append([]string{"2|1,changed|23505|id", "4|2,second|23505|id"}, badRows...),
		},
		{"upsert", "0", "0|0|0|1", []string{"1|old"}, []string{badValue}},
	} {
		s.exec("BEGIN")
		s.exec("SELECT pg_temp._check_mergeable('public.t'::regclass)")
		job := s.recipeJob(c.mode, c.room)
		s.exec(fmt.Sprintf("SELECT pg_temp._make_stage(%s, 'pg_temp.stage', %s)", job, recipeColumns))
		s.copyToStage(s.rows("SELECT pg_temp._staged_columns(" + recipeColumns + ")")[0])
		arguments := job + ", 'pg_temp.stage'::regclass, " + recipeColumns
		tally := s.jsonbOf(fmt.Sprintf("pg_temp._judge(%s, %s, '{}'::jsonb)", arguments, recipePage))
		tally = s.jsonbOf(fmt.Sprintf("pg_temp._merge(%s, %s)", arguments, tally))

		s.want(`SELECT coalesce(rows_loaded, 0), coalesce(rows_updated, 0), coalesce(rows_skipped, 0), rows_rejected
			FROM jsonb_to_record(`+tally+`)
			AS (rows_loaded int, rows_updated int, rows_skipped int, rows_rejected int)`, c.tally)
		s.want("SELECT "+tally+" -> 'last_reject' ?& '{code, message, file, line}'", "t")
		s.want("TABLE t ORDER BY id", c.rows...)
		s.want(`SELECT concat_ws('|', line, encode(raw, 'escape'),
				error ->> 'code', error ->> 'column', error ->> 'hint')
			FROM kept WHERE mode = '`+c.mode+"' AND file = 0 ORDER BY ordinal", c.rejects...)
		s.exec("ROLLBACK")
	}
	wantError(t, s.try("SELECT pg_temp._find_key('public.t'::regclass, '{note}'::text[])"), "42P10")
	s.exec("CREATE RULE r AS ON INSERT TO t DO INSTEAD NOTHING")
	wantError(t, s.try("SELECT pg_temp._check_mergeable('public.t'::regclass)"), "0A000")
}

// jsonbOf returns the value of an expression as a jsonb literal. It must be JSON, for a loader to hold it.
func (s *session) jsonbOf(expression string) string {
	s.t.Helper()
	return cluster.Literal(s.rows("SELECT " + expression)[0]) + "::jsonb"
}

func (s *session) recipeJob(mode, room string) string {
	s.t.Helper()
	members := fmt.Sprintf("'target', 'public.t', 'mode', '%s', 'search_path', 'public', 'tolerant', true, 'room', %s",
		mode, room)
	if mode != "append" {
		key := s.jsonbOf("pg_temp._find_key('public.t'::regclass, NULL::text[])")
		members += `, 'paths', '{"0": "input.csv"}'::jsonb, 'key', ` + key
	}
	return s.jsonbOf("jsonb_build_object(" + members + ")")
}

// copyToStage emits recipeInput with its origin, using only the public Go packages.
func (s *session) copyToStage(columns string) {
	s.t.Helper()
	must := func(err error) {
		s.t.Helper()
		if err != nil {
			s.t.Fatal(cluster.Explain(err))
		}
	}
	var facts string
	must(s.conn.QueryRow(context.Background(), sql.TargetQuery(), "public.t").Scan(&facts))
	target, err := preprocess.ParseTarget([]byte(facts))
	must(err)
	sources := []string{writeFile(s.t, "input.csv", recipeInput)}
	plan, err := preprocess.NewPlan(sources, preprocess.Options{}.Tolerant(), target, preprocess.Selection{})
	must(err)
	defer plan.Close()
	chunk, err := plan.Split(&preprocess.Cursor{}, 1)
	must(err)
	var data bytes.Buffer
	if outcome := plan.Emit(&data, chunk, preprocess.Manner{Origin: true, Raw: true}); outcome.Error != nil {
		s.t.Fatal(outcome.Error)
	}
	must(s.copyIn("pg_temp.stage ("+columns+")", "binary", &data))
}
