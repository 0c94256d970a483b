package tests

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

// production is a server that is set up as those in production are, with a session for each of its roles.
type production struct {
	admin, owner, backup, loader *session
	subscriber                   *session
}

const productionRoles = `
	CREATE ROLE owner LOGIN PASSWORD 'owner secret';
	CREATE ROLE backup LOGIN PASSWORD 'backup secret' IN ROLE pg_read_all_data;
	CREATE ROLE loader LOGIN PASSWORD 'loader secret' IN ROLE pg_execute_server_program;
	GRANT loader TO owner;
	ALTER ROLE loader SET search_path = work, public`

// productionSchema is what publisher and subscriber both have.
const productionSchema = `
	CREATE EXTENSION pgchute CASCADE;
	CREATE TABLE heartbeat (n serial);
	CREATE TABLE audit (tag text);
	GRANT ALL ON heartbeat, heartbeat_n_seq, audit TO PUBLIC`

const productionPublisher = `
	CREATE SERVER pgchute FOREIGN DATA WRAPPER dblink_fdw OPTIONS (host %s, port '%d', dbname 'shop');
	GRANT USAGE ON FOREIGN SERVER pgchute TO loader;
	CREATE USER MAPPING FOR loader SERVER pgchute OPTIONS (user 'loader', password 'loader secret');
	CREATE FUNCTION audit() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO audit VALUES (tg_tag); END';
	CREATE EVENT TRIGGER audit ON ddl_command_end EXECUTE FUNCTION audit();
	CREATE PUBLICATION everything FOR ALL TABLES`

func startProduction(t *testing.T) *production {
	t.Helper()
	own, err := cluster.Start(cluster.Config{
		Password: "admin secret", Language: "de_DE", Settings: map[string]string{"wal_level": "logical"},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(own.Stop)
	first := connectTo(t, own, "postgres")
	first.exec(productionRoles)
	first.exec("CREATE DATABASE shop OWNER owner")
	as := func(role string) *session { return connectTo(t, own.As(role, role+" secret"), "shop") }
	p := &production{admin: connectTo(t, own, "shop"), owner: as("owner"), backup: as("backup"), loader: as("loader")}
	p.admin.exec(productionSchema)
	p.admin.exec(fmt.Sprintf(productionPublisher, cluster.Literal(own.SocketDir), cluster.Port))

	// The subscriber is a database of the shared server, so that no second one has to start.
	p.subscriber = createDatabase(t, "", productionSchema, "SET search_path = work, public")
	p.subscriber.exec("CREATE SUBSCRIPTION everything CONNECTION " + cluster.Literal(own.DSN("shop")) +
		" PUBLICATION everything WITH (copy_data = false)")
	t.Cleanup(func() { p.subscriber.exec("DROP SUBSCRIPTION everything") })
	return p
}

// awaitSubscriber returns once the subscriber has applied all that has committed.
func (p *production) awaitSubscriber() {
	p.admin.t.Helper()
	n := p.admin.rows("INSERT INTO heartbeat DEFAULT VALUES RETURNING n")[0]
	p.subscriber.await("SELECT EXISTS (SELECT FROM heartbeat WHERE n = " + n + ")")
}

// setUp gives the loader a new schema work, and the subscriber the same, since DDL is not replicated.
func (p *production) setUp(setup string) {
	p.admin.t.Helper()
	setup = "DROP SCHEMA IF EXISTS work CASCADE; CREATE SCHEMA work; " + setup
	p.awaitSubscriber()
	p.subscriber.exec(setup)
	// The loader is to own what a setup creates, though some of that takes a superuser.
	p.admin.exec("ALTER ROLE loader SUPERUSER")
	err := p.loader.try(setup)
	p.admin.exec("ALTER ROLE loader NOSUPERUSER")
	if err != nil {
		p.admin.t.Fatal(cluster.Explain(err))
	}
	for _, table := range p.published("work") {
		// A published table with no primary key could not be updated.
		if p.admin.rows("SELECT pg_get_replica_identity_index(" + cluster.Literal(table) + ") IS NULL")[0] == "t" {
			p.admin.exec("ALTER TABLE " + table + " REPLICA IDENTITY FULL")
		}
	}
	p.awaitSubscriber()
	p.subscriber.exec("ALTER SUBSCRIPTION everything REFRESH PUBLICATION WITH (copy_data = false)")
}

// addColumnsOnSubscriber gives the subscriber's table t the columns that a load has added.
func (p *production) addColumnsOnSubscriber() {
	p.admin.t.Helper()
	additions := p.admin.rows(`
		SELECT format('ADD IF NOT EXISTS %I %s', attname, format_type(atttypid, atttypmod)) FROM pg_attribute
		WHERE attrelid = 'work.t'::regclass AND attnum > 0 ORDER BY attnum`)
	p.subscriber.exec("ALTER TABLE work.t " + strings.Join(additions, ", "))
}

func (p *production) published(schema string) []string {
	return p.admin.rows("SELECT format('%I.%I', schemaname, tablename) FROM pg_publication_tables WHERE schemaname = " +
		cluster.Literal(schema))
}

// wantEqualTables compares a schema's published tables with those in another database.
func (p *production) wantEqualTables(other *session, schema string, except ...string) {
	p.admin.t.Helper()
	for _, table := range missingFrom(except, p.published(schema)) {
		query := "SELECT ROW(r.*)::text FROM ONLY " + table + " r ORDER BY 1"
		other.want(query, p.admin.rows(query)...)
	}
}

func (p *production) in(t *testing.T) *production {
	return &production{p.admin.in(t), p.owner.in(t), p.backup.in(t), p.loader.in(t), p.subscriber.in(t)}
}

// namesAPlace matches the words of an error that are the same in every language.
var namesAPlace = regexp.MustCompile(`^line \d+$|\.csv|^column "\w+"$`)

// refusedAsPublished is what becomes of a scenario of mode replace. A subscriber would keep the old rows.
func (p *production) refusedAsPublished(c scenario) scenario {
	c.query = "SELECT * FROM t ORDER BY 1"
	c.want = strings.Join(p.loader.rows(c.query), " ")
	c.code, c.words = "0A000", []string{"everything"}
	return c
}

func TestProduction(t *testing.T) {
	t.Parallel()
	p := startProduction(t)
	p.admin.want("SHOW lc_messages", "de_DE.UTF-8")
	if p.admin.rows("SELECT setting ~ 'enable-nls' FROM pg_config WHERE name = 'CONFIGURE'")[0] == "t" {
		wantError(t, p.loader.try("SELECT 1 / 0"), "22012", "Division durch Null")
	}

	for name, load := range map[string]loader{"load": loadBySQL, "client": loadByClient} {
		for _, c := range scenarios {
			t.Run(name+"/"+c.name, func(t *testing.T) {
				p := p.in(t)
				p.setUp(c.setup)
				c.words = slices.DeleteFunc(slices.Clone(c.words), func(word string) bool {
					return !namesAPlace.MatchString(word)
				})
				// The arguments and the input are checked first, so a fault in those ends as it does elsewhere.
				if c.args["mode"] == "replace" && c.files != nil && c.code != "22P04" && c.code != "22023" {
					c = p.refusedAsPublished(c)
				}
				c.run(p.loader, load, 4)
				if c.args["add_columns"] != "" {
					p.addColumnsOnSubscriber()
				}
				p.awaitSubscriber()
				p.wantEqualTables(p.subscriber, "work")
			})
		}
	}
	p.loader.want("SELECT bool_or(workers > 1), bool_or(rows_rejected > 0) FROM pgchute.loads", "t|t")

	p.setUp(keyedTable)
	p.loader.exec("CALL pgchute.load('t', $1, add_columns => true)", writeFile(t, "new.csv", "id,n\n3,1\n"))
	const statement = "ALTER TABLE work.t ADD IF NOT EXISTS n integer"
	p.loader.wantNotice("subscribers stop until they too have run: " + statement)
	p.subscriber.exec(statement)

	p.setUp(itemsTable)
	wantError(t, p.loader.loadWith(itemsWith(t, map[int]string{905: "x,"}), "atomic => false"), "22P02")
	p.awaitSubscriber()
	// Each database has its own oids in _targets.
	p.wantEqualTables(p.subscriber, "pgchute", "pgchute._targets")
	for _, role := range []*session{p.owner, p.backup} {
		dump := role.mustRun("", "pg_dump")
		restored := p.admin.sibling("restored_by_" + role.server.User)
		restored.mustRun(dump, "psql", "-Xq", "-v", "ON_ERROR_STOP=1")
		p.wantEqualTables(restored, "work")
		// Only a snapshot of the same database has a use for _changes.
		p.wantEqualTables(restored, "pgchute", "pgchute._changes", "pgchute._targets")
	}
}
