package sql

import "strings"

// MayHaveEngine is an expression that is false if the database has neither engine. It reads no table.
const MayHaveEngine = "pg_catalog.to_regclass('pg_catalog.pg_dist_partition') IS NOT NULL " +
	"OR pg_catalog.to_regclass('_timescaledb_catalog.hypertable') IS NOT NULL"

// EngineQueries has a query for the name of each engine's extension. It takes a regclass, and returns
// type _engine in jsonb, or no row if the engine does not have that table.
func EngineQueries() map[string]string {
	return map[string]string{"citus": read("engines/citus_table"), "timescaledb": read("engines/timescaledb_table")}
}

// NodeWaitsQuery returns the last argument of CyclesQuery for a table on nodes.
func NodeWaitsQuery() string { return read("engines/citus_waits") }

// StarvedQuery takes what CyclesQuery does first, and describes the workers that may be waiting
// for a connection to a node. They are, if the description stays the same.
func StarvedQuery() string { return read("engines/citus_starved") }

// ShareQuery takes a number of workers and SET LOCAL's choice, and limits a session's connections to the nodes.
func ShareQuery() string { return read("engines/citus_share") }

// DurableQuery keeps a crash from undoing this transaction's commit, which the nodes follow.
func DurableQuery() string { return read("engines/citus_durable") }

// ChunksQuery takes a hypertable and a jsonb array of spans, and creates the chunks that these need.
func ChunksQuery() string { return read("engines/timescaledb_chunks") }

// withEngineQueries fills in the words by which routines name the above.
func withEngineQueries(script string) string {
	pairs := []string{
		"@may_have_engine@", MayHaveEngine,
		"@node_waits@", literal(NodeWaitsQuery()),
		"@node_starved@", literal(StarvedQuery()),
		"@node_share@", literal(ShareQuery()),
		"@node_durable@", literal(DurableQuery()),
		"@node_prepared@", literal(read("engines/citus_prepared")),
		"@chunks@", literal(ChunksQuery()),
	}
	for name, query := range EngineQueries() {
		pairs = append(pairs, "@"+name+"_table@", literal(query))
	}
	return strings.NewReplacer(pairs...).Replace(script)
}
