package tests

import (
	"strings"
	"testing"

	"github.com/pgchute/pgchute/sql"
)

// The helpers have a shorter query for plain tables, which must give what the full one does.
func TestFactsOfEveryTableAreThoseOfTargetQuery(t *testing.T) {
	s := newDatabase(t, `
		DO $$ BEGIN EXECUTE (
			SELECT string_agg(format('CREATE TABLE t_%s (a %s, b %2$s NOT NULL)', oid, oid::regtype), ';') FROM pg_type
			WHERE typtype IN ('b', 'r', 'd') AND (typcategory <> 'A' OR typname IN ('_int4', 'oidvector')));
		END $$;
		CREATE TABLE t_defaults (id int GENERATED ALWAYS AS IDENTITY, gone int, v varchar(3) DEFAULT 'a',
			twice int GENERATED ALWAYS AS (2 * id) STORED);
		ALTER TABLE t_defaults DROP gone;
		CREATE TABLE t_check (n int CHECK (n > 0));
		CREATE TABLE t_tree (id int PRIMARY KEY, up int REFERENCES t_tree);
		CREATE TABLE t_none ()`)
	full := strings.ReplaceAll(sql.TargetQuery(), "$1", "each.oid")
	s.exec("SET jit = off")
	s.want(`SELECT count(*) > 50, string_agg(relname, ' ') FILTER (WHERE pgchute._target_facts(oid)::text <> (`+full+`)::text)
		FROM pg_class each WHERE relname ^@ 't_' AND relkind = 'r'`, "t|<null>")
}
