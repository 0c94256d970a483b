//go:build engines

package tests

// These tests need a server that has Citus and TimescaleDB. make engines runs them.

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

// engineTable is a kind of table that an engine has.
type engineTable struct {
	name, extension string
	// convert makes one of a table, given its name and a column.
	convert string
	// scenarios is the least number of them whose table the engine must take.
	scenarios int
}

// keepNoLocalRows would show up any statement that reads or writes the coordinator's own table.
const keepNoLocalRows = "; SELECT truncate_local_data_after_distributing_table('%[1]s')"

var (
	hypertable = engineTable{
		name: "hypertable", extension: cluster.TimescaleDB, scenarios: 165,
		convert: "SELECT create_hypertable('%s', by_range('%s', 3), migrate_data => true)",
	}
	distributed = engineTable{
		name: "distributed", extension: cluster.Citus, scenarios: 165,
		convert: "SELECT create_distributed_table('%s', '%s', shard_count => 4)" + keepNoLocalRows,
	}
	reference = engineTable{
		name: "reference", extension: cluster.Citus, scenarios: 165,
		convert: "SELECT create_reference_table('%s') AS \"%s\"" + keepNoLocalRows,
	}
	engineTables = []engineTable{hypertable, distributed, reference}
)

// by returns the SQL that gives table t to the engine, which places its rows by a column.
func (e engineTable) by(column string) string { return fmt.Sprintf(e.convert, "t", column) }

// start returns a session on a new server that has the engine and the SQL helpers.
func (e engineTable) start(t *testing.T, settings map[string]string, setup ...string) *session {
	t.Helper()
	own, err := cluster.StartEngine(e.extension, cluster.Config{Settings: settings})
	if err != nil {
		t.Fatal(cluster.Explain(err))
	}
	t.Cleanup(own.Stop)
	s := connectTo(t, own, "postgres")
	for _, sql := range append([]string{"CREATE EXTENSION pgchute CASCADE"}, setup...) {
		s.exec(sql)
	}
	return s
}

// take makes table t of a scenario the engine's, by the first column of its key. The engine may refuse.
func (e engineTable) take(s *session) error {
	columns := s.rows(`SELECT attname FROM pg_attribute LEFT JOIN pg_index ON indrelid = attrelid AND indisunique
		WHERE attrelid = to_regclass('t') AND attnum > 0 ORDER BY attnum = indkey[0] DESC NULLS LAST, attnum`)
	var sql string
	if e.extension == cluster.Citus {
		const parents = "SELECT DISTINCT confrelid::regclass FROM pg_constraint " +
			"WHERE conrelid = to_regclass('t') AND confrelid NOT IN (0, conrelid)"
		for _, parent := range s.rows(parents) {
			sql += fmt.Sprintf("SELECT create_reference_table('%s');", parent)
		}
	}
	return s.try(sql + e.by(append(columns, "none")[0]))
}

// onEngine returns a scenario as it must end on an engine's table, which has these rows.
func (c scenario) onEngine(e engineTable, s *session) scenario {
	refreshes := c.args["mode"] == "replace" || c.args["rebuild"] == "true"
	var refusal string
	switch {
	// Errors in the arguments or the header come first.
	case refreshes && c.code != "22023" && c.name != "replace from an error page" && c.files != nil:
		refusal = "extension " + e.extension + " manages it"
	case e.extension == cluster.Citus && c.args["mode"] == "sync" && s.rows(selfCascades) != nil:
		refusal = "as it runs on other nodes"
	case e.extension == cluster.Citus && c.name == "a constant that only the server refuses":
		c.words = []string{"line 2", `column "p"`} // as in a load that allows rejects, with no hint
		return c
	default:
		return c
	}
	c.query = "SELECT md5(concat(string_agg(t::text, ' ' ORDER BY t::text))) FROM t"
	c.want = s.rows(c.query)[0]
	c.code, c.words = "0A000", []string{refusal}
	return c
}

const selfCascades = `
	SELECT FROM pg_constraint WHERE conrelid = 't'::regclass AND confdeltype IN ('c', 'n', 'd')
		AND confrelid IN (SELECT conrelid FROM pg_constraint WHERE confrelid = 't'::regclass)`

// unlikePlain has, for some scenarios, the kinds of table on which they rightly end otherwise.
var unlikePlain = map[string][]string{
	// The column that says where a row goes cannot be NULL, and a trigger must not move the row to another chunk.
	"a JSON record lacks the key":                                         {"hypertable"},
	"a JSON record that lacks the key is a reject":                        {"hypertable", "distributed"},
	"sync does not delete a row only for a trigger to bring its key back": {"hypertable"},
}

func TestEngineScenarios(t *testing.T) {
	for _, e := range engineTables {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			s := e.start(t, nil, "CREATE SCHEMA work", "ALTER DATABASE postgres SET search_path = work, public",
				"SET search_path = work, public")
			for _, way := range scenarioWays {
				t.Run(way.name, func(t *testing.T) {
					var refused int
					for _, c := range scenarios {
						if slices.Contains(unlikePlain[c.name], e.name) {
							refused++
							continue
						}
						t.Run(c.name, func(t *testing.T) {
							s := s.in(t)
							s.exec("DROP SCHEMA work CASCADE; CREATE SCHEMA work")
							err := s.try(c.setup)
							if err = cmp.Or(err, e.take(s)); err != nil {
								refused++
								t.Logf("%s does not take this table: %v", e.extension, err)
								return
							}
							c.onEngine(e, s).run(s, way.load, way.chunkSize)
						})
					}
					taken := len(scenarios) - refused
					t.Logf("%d of %d scenarios apply", taken, len(scenarios))
					if taken < e.scenarios {
						t.Errorf("want at least %d", e.scenarios)
					}
				})
			}
		})
	}
}

func TestEngineRandomFaults(t *testing.T) {
	tally := &chaosTally{counts: map[string]map[string]int{}}
	t.Cleanup(func() { t.Log("outcomes:", tally) })
	// Each chunk of the input then needs new chunks of the hypertable.
	wide := hypertable
	wide.convert = "SELECT create_hypertable('%s', by_range('%s', 150), migrate_data => true)"
	for _, e := range []engineTable{wide, distributed} {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			engine := &chaosEngine{start: e.start, convert: e.by("id"), onNodes: e.extension == cluster.Citus}
			c := newChaosServer(t, !engine.onNodes, engine, tally)
			for seed := *chaosSeed; seed < *chaosSeed+*chaosRounds; seed++ {
				for range *chaosRepeat {
					c.play(seed)
				}
			}
		})
	}
}
