// Command lint runs plpgsql_check over the SQL helpers, in a throwaway cluster.
// It finds what PL/pgSQL would notice only on reaching the line, such as a misspelt field.
package main

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

// setup declares the two functions that the helpers cannot see before they run: dblink's, whose
// schema _await puts on its path, and one that they call only from PostgreSQL 18.
const setup = `
	CREATE EXTENSION plpgsql_check;
	CREATE EXTENSION pgchute CASCADE;
	CREATE FUNCTION pg_catalog.dblink_is_busy(text) RETURNS integer RETURN 0;
	DO $$ BEGIN
		IF to_regproc('pg_restore_relation_stats') IS NULL THEN
			CREATE FUNCTION pg_catalog.pg_restore_relation_stats(text, text, text, text, text, integer, text, real)
			RETURNS boolean RETURN true;
		END IF;
	END $$`

// misspelt has the kind of mistake that this program is for, to show that it would be found.
const misspelt = `
	CREATE FUNCTION pgchute._misspelt(job pgchute._job) RETURNS boolean LANGUAGE plpgsql AS $$
	BEGIN
		RETURN job.serial_raeson IS NULL;
	END $$`

// findings leaves out two remarks: on the COMMIT by which _call probes its transaction, which is
// meant to fail, and on composite OUT arguments and their CALLs, which are valid.
const findings = `
	SELECT format('%s, line %s: %s: %s %s', proname, lineno, level, message, detail)
	FROM pg_proc p JOIN pg_language l ON l.oid = prolang, plpgsql_check_function_tb(p.oid, fatal_errors => false)
	WHERE pronamespace = 'pgchute'::regnamespace AND lanname = 'plpgsql'
	  AND NOT (proname = '_call' AND sqlstate = '2D000') AND message NOT LIKE 'composite OUT variable%'
	  AND NOT (statement = 'CALL' AND message LIKE 'too many attributes%')
	ORDER BY proname, lineno`

func main() {
	log.SetFlags(0)
	if err := run(context.Background()); err != nil {
		log.Fatal(cluster.Explain(err))
	}
}

func run(ctx context.Context) error {
	server, err := cluster.Start(cluster.Config{})
	if err != nil {
		return err
	}
	defer server.Stop()
	conn, err := server.Connect(ctx, "postgres")
	if err != nil {
		return err
	}
	defer conn.Close(ctx)

	found, err := checkAfter(ctx, conn, setup)
	if err != nil {
		return err
	}
	if found != "" {
		return fmt.Errorf("plpgsql_check:\n%s", found)
	}
	found, err = checkAfter(ctx, conn, misspelt)
	if err == nil && !strings.Contains(found, "serial_raeson") {
		return fmt.Errorf("plpgsql_check has missed a misspelt field, and says: %q", found)
	}
	return err
}

// checkAfter runs sql, and returns what plpgsql_check then finds, a line each.
func checkAfter(ctx context.Context, conn *pgx.Conn, sql string) (string, error) {
	if _, err := conn.Exec(ctx, sql); err != nil {
		return "", err
	}
	rows, _ := conn.Query(ctx, findings) // an error comes back with the rows
	lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
	return strings.Join(lines, "\n"), err
}
