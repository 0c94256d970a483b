package sql

import (
	"regexp"
	"strconv"
	"strings"
)

// MergeScript returns SQL that creates, in pg_temp, the internal functions that
// stage, validate and merge rows. It serves a loader that installs nothing, and
// that defines pg_temp._reject(job, ordinal, file, line, raw, error) to keep a bad row.
//
//	_check_mergeable, _find_key               before loading
//	_make_stage, COPY (_staged_columns)       rows with preprocess.Manner.Origin
//	_judge                                    each page of deferred records
//	_merge                                    the stage, which must then be emptied
//
// These take jsonb. Their job has target (qualified), mode, search_path, tolerant, room (the
// rejects still allowed, or null) and, in a keyed mode, key (from _find_key) and paths (by position).
// _judge and _merge pass a tally along, and stop once it has more rejects than there is room.
// The typed functions behind them are in folder merge, and change from release to release.
func MergeScript() string {
	types := read("schema/merge_types")
	var names []string
	for _, d := range definitions(types) {
		names = append(names, d.name)
	}
	// Behind a pooler, the session may still have the types of an earlier client.
	script := "DROP TYPE IF EXISTS pgchute." + strings.Join(names, ", pgchute.") + " CASCADE;\n"
	script += types + withEngineQueries(read("merge/*")) + jsonbFace
	script = strings.NewReplacer("pgchute.", "pg_temp.", "@merge_lock@", strconv.Itoa(mergeLock)).Replace(script)
	// A temporary type would hide a user's table of the same name, so _counters becomes _pgchute_counters.
	typeName := regexp.MustCompile(`pg_temp\.(` + strings.Join(names, "|") + `)\b`)
	return typeName.ReplaceAllString(script, "pg_temp._pgchute$1")
}

// jsonbFace has the functions that MergeScript promises. They translate, and decide nothing.
const jsonbFace = `
CREATE OR REPLACE FUNCTION pg_temp._names_of(names jsonb) RETURNS text[]
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$ SELECT ARRAY(SELECT jsonb_array_elements_text(names)) $$;

CREATE OR REPLACE FUNCTION pg_temp._rules_of(job jsonb) RETURNS pg_temp._merge_rules
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT set_config('pgchute_merge.job', job::text, true);
    SELECT jsonb_populate_record(NULL::pg_temp._merge_rules,
        job || jsonb_build_object('error_budget', job -> 'room', 'updates', job ->> 'mode' = 'upsert'))
$$;

CREATE OR REPLACE FUNCTION pg_temp._findings_of(tally jsonb) RETURNS pg_temp._findings
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT jsonb_populate_record(pg_temp._no_findings(), tally || jsonb_build_object('counters', tally))
$$;

CREATE OR REPLACE FUNCTION pg_temp._tally_of(tally jsonb, findings pg_temp._findings) RETURNS jsonb
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT tally || jsonb_object_agg(key, value)
    FROM jsonb_each((to_jsonb(findings) - 'counters') || to_jsonb((findings).counters))
    WHERE value NOT IN ('null', 'false', '0') OR key ^@ 'rows_'
$$;

CREATE OR REPLACE FUNCTION pg_temp._keep_reject(
    rules pg_temp._merge_rules, ordinal bigint, file integer, line bigint, raw bytea, error jsonb)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM pg_temp._reject(current_setting('pgchute_merge.job')::jsonb, ordinal, file, line, raw, error);
END $$;

CREATE OR REPLACE FUNCTION pg_temp._find_key(target regclass, key text[]) RETURNS jsonb
LANGUAGE sql AS $$ SELECT pg_catalog.to_jsonb(pg_temp._unique_key(target, key)) $$;

CREATE OR REPLACE FUNCTION pg_temp._make_stage(job jsonb, name text, columns jsonb) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT pg_temp._create_stage(
        (job ->> 'target')::regclass, CASE WHEN name ^@ 'pg_temp.' THEN '' ELSE 'UNLOGGED' END,
        name, pg_temp._names_of(columns), job ->> 'search_path')
$$;

CREATE OR REPLACE FUNCTION pg_temp._staged_columns(columns jsonb) RETURNS text
LANGUAGE sql AS $$ SELECT pg_temp._stage_columns(pg_temp._names_of(columns)) $$;

CREATE OR REPLACE FUNCTION pg_temp._judge(job jsonb, stage regclass, columns jsonb, page jsonb, tally jsonb)
RETURNS jsonb LANGUAGE sql AS $$
    SELECT pg_temp._tally_of(tally, pg_temp._validate_rows(
        pg_temp._rules_of(job), stage, pg_temp._names_of(columns), page, pg_temp._findings_of(tally)))
$$;

CREATE OR REPLACE FUNCTION pg_temp._merge(job jsonb, stage regclass, columns jsonb, tally jsonb)
RETURNS jsonb LANGUAGE sql AS $$
    SELECT pg_temp._tally_of(tally, pg_temp._merge_stage(
        pg_temp._rules_of(job), stage, pg_temp._names_of(columns), pg_temp._findings_of(tally)))
$$;
`
