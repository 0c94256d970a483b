// Package schemas generates a table t with all that can hang on a table, for loads that must leave that as it is.
package schemas

import (
	"math/rand/v2"
	"strings"
)

// Rows fit every generated table t, and keep every row of its children a parent.
const Rows = "id,code,p,n,span\n1,a,1,10,\"[1,2)\"\n2,b,2,20,\"[2,3)\"\n150,c,1,30,\"[3,4)\"\n999,a,2,40,\"[4,5)\"\n"

// AnotherRow can be appended to Rows.
const AnotherRow = "id,code,p,n,span\n1000,b,1,50,\"[5,6)\"\n"

// feature is something that a table can have.
type feature struct {
	sql string
	// only names the layouts that can have it, if not all can. since is the first major version that has it.
	only  string
	since int
	// rare is set if it keeps a load to one session.
	rare bool
}

const columns = `id int NOT NULL, gone int, code varchar(5) COLLATE "C" DEFAULT 'a', p int, n numeric(8, 2), span int4range`

const start = `
	CREATE TABLE parent (id int PRIMARY KEY);
	CREATE TABLE split_parent (id int PRIMARY KEY) PARTITION BY RANGE (id);
	CREATE TABLE split_parent_2 PARTITION OF split_parent FOR VALUES FROM (2) TO (9);
	CREATE TABLE split_parent_1 PARTITION OF split_parent FOR VALUES FROM (0) TO (2);
	INSERT INTO parent VALUES (1), (2);
	INSERT INTO split_parent VALUES (1), (2);
	CREATE FUNCTION noop() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN new; END';
	CREATE FUNCTION twice(numeric) RETURNS numeric IMMUTABLE RETURN $1 * 2`

var layouts = []struct{ name, sql string }{
	{"plain", "CREATE TABLE t (" + columns + ")"},
	{"partitioned", "CREATE TABLE t (" + columns + `) PARTITION BY RANGE (id);
		CREATE TABLE t_low PARTITION OF t FOR VALUES FROM (MINVALUE) TO (100) WITH (fillfactor = 80);
		CREATE TABLE "other one"."t ""mid""" PARTITION OF t FOR VALUES FROM (100) TO (200) PARTITION BY HASH (id);
		CREATE TABLE t_even PARTITION OF "other one"."t ""mid""" FOR VALUES WITH (MODULUS 2, REMAINDER 0);
		CREATE TABLE t_odd PARTITION OF "other one"."t ""mid""" FOR VALUES WITH (MODULUS 2, REMAINDER 1);
		CREATE TABLE t_rest (span int4range, n numeric(8, 2), p int, code varchar(5) COLLATE "C", gone int, id int NOT NULL);
		ALTER TABLE t ATTACH PARTITION t_rest DEFAULT`},
	{"plain", "CREATE TABLE t (" + columns + `) WITH (fillfactor = 70, autovacuum_enabled = off) TABLESPACE $space`},
	{"unlogged", "CREATE UNLOGGED TABLE t (" + columns + ")"},
}

// Generate returns statements that make a table t with two rows, for a major version of the server.
// Each feature has a chance of share. They need a schema "other one", and names in place of the roles
// $reader and $writer and of the tablespace $space.
func Generate(seed uint64, version int, share float64) []string {
	random := rand.New(rand.NewPCG(seed, 0))
	layout := layouts[seed%uint64(len(layouts))]
	statements := []string{
		start, layout.sql,
		`ALTER TABLE t DROP gone, ADD CONSTRAINT "t's key" PRIMARY KEY (id) WITH (fillfactor = 95);
		INSERT INTO t VALUES (1, 'b', 1, 1, '[8,9)'), (2, 'b', 1, 2, '[9,10)')`,
	}
	for _, f := range features {
		if random.Float64() < share && f.fits(layout.name, version) && (!f.rare || seed%3 == 2) {
			statements = append(statements, f.sql)
		}
	}
	return statements
}

func (f feature) fits(layout string, version int) bool {
	return version >= f.since && (f.only == "" || strings.Contains(f.only, layout))
}
