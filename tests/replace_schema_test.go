package tests

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/tests/internal/cluster"
	"github.com/pgchute/pgchute/tests/internal/schemas"
)

var schemaRounds = flag.Int("schemas.rounds", 6, "generated schemas in TestSchemaStaysTheSame")

// schemaDump leaves out the random key by which pg_dump guards its script.
func (s *session) schemaDump() []string {
	s.t.Helper()
	out, errs, status := runProgram(s.t, s.database, "", "pg_dump", "--schema-only")
	if status != 0 {
		s.t.Fatal(errs)
	}
	return strings.Split(regexp.MustCompile(`(?m)^\\(un)?restrict .*$`).ReplaceAllString(out, ""), "\n")
}

func (s *session) wantSchema(want []string) {
	s.t.Helper()
	got := s.schemaDump()
	if slices.Equal(got, want) {
		return
	}
	at := 0
	for at < min(len(got), len(want))-1 && got[at] == want[at] {
		at++
	}
	around := func(lines []string) string { return strings.Join(lines[max(at-3, 0):min(at+6, len(lines))], "\n") }
	s.t.Fatalf("the dump has changed at line %d:\n%s\n\nIt was:\n%s", at+1, around(got), around(want))
}

func TestSchemaStaysTheSame(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, "SET allow_in_place_tablespaces = on")
	owner, space := newRole(s, "LOGIN"), fmt.Sprint("space_", serial.Add(1))
	names := strings.NewReplacer("$reader", newRole(s, ""), "$writer", newRole(s, ""), "$space", space)
	s.exec("CREATE TABLESPACE " + space + " OWNER " + owner + " LOCATION ''")
	s.exec("ALTER DATABASE " + s.database + " SET search_path = work; SET search_path = work")
	version, _ := strconv.Atoi(s.rows("SELECT current_setting('server_version_num')::int / 10000")[0])
	rows, oneMore := writeFile(t, "rows.csv", schemas.Rows), writeFile(t, "more.csv", schemas.AnotherRow)

	for seed := range *schemaRounds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := s.in(t)
			s.exec(fmt.Sprintf(`DROP SCHEMA IF EXISTS work, "other one" CASCADE;
				CREATE SCHEMA work AUTHORIZATION %[1]s; CREATE SCHEMA "other one" AUTHORIZATION %[1]s`, owner))
			// The first of each layout has every feature.
			share := 0.4
			if seed < 4 {
				share = 1
			}
			for _, statement := range schemas.Generate(uint64(seed), version, share) {
				s.exec("SET LOCAL ROLE " + owner + "; " + names.Replace(statement))
			}
			before := s.schemaDump()
			// The client runs as the table's owner, and the helpers as a superuser who is not.
			loads := []struct {
				load loader
				args args
			}{
				{loadByClient, args{"mode": "replace", "dsn": "user=" + owner}},
				{loadBySQL, args{"mode": "replace"}},
				{loadByClient, args{"rebuild": "true", "dsn": "user=" + owner}},
				{loadBySQL, args{"rebuild": "true"}},
			}
			for i, each := range loads {
				// The loaders take turns with each way and each number of workers, to save time.
				if (i+i/2+seed+seed/4)%2 == 0 {
					continue
				}
				each.args["workers"] = fmt.Sprint(1 + (seed+i)%3)
				file, want := rows, "4"
				if each.args["rebuild"] != "" {
					s.exec("SET LOCAL session_replication_role = replica; DELETE FROM t WHERE id > 999")
					file, want = oneMore, "5"
				}
				if r := each.load(s, file, map[string]any{"chunk_size": 30}, each.args); r.err != nil {
					t.Fatalf("%v: %s", each.args, cluster.Explain(r.err))
				}
				s.want("SELECT count(*) FROM t", want)
				s.wantSchema(before)
			}
		})
	}
}
