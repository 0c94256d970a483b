package tests

import (
	"fmt"
	"testing"
)

// Only the old table has row 5000, so a key to the twin would refuse its child.
const validWrite = "INSERT INTO t VALUES (5000); INSERT INTO child VALUES (5000)"

func TestReplaceThatTimesOutLeavesNoKey(t *testing.T) {
	withEachReplacer(t, gatedFamily, func(s *session, replace replacer) {
		s.another().exec("BEGIN; TABLE child")
		s.wantFailure(replace(s, itemsFile(s.t), "lock_timeout=300ms"), "lock timeout")
		s.exec(validWrite)
	})
}

// The reader comes once the twin has its keys, and stays for longer than a drop would wait.
func TestFailedReplaceWaitsToDropItsKeys(t *testing.T) {
	t.Parallel()
	for name, replace := range map[string]replacer{"SQL": replaceBySQL(2), "client": replaceByClient(2)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newDatabase(t, gatedFamily)
			reader := s.another()
			reader.exec("BEGIN; TABLE t")
			result := replace(s, itemsFile(t), "lock_timeout=2s")
			s.await(outwaiting + " AND EXISTS (SELECT FROM pg_constraint WHERE conrelid = 'child'::regclass OFFSET 1)")
			reader.exec("TABLE child; SELECT pg_sleep(6); COMMIT")
			words := "lock timeout"
			if name == "client" {
				words = "waiting to drop the foreign keys of a load that has failed. Session " + reader.pid()
			}
			s.wantFailure(result, words)
			s.want(noTwins)
			s.exec(validWrite)
		})
	}
}

func TestCancelledReplaceSaysHowToDropItsTwin(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, gatedFamily)
	reader, caller := s.another(), s.another()
	reader.exec("BEGIN; TABLE t")
	cancel := "SELECT pg_cancel_backend(" + caller.pid() + ")"
	result := caller.startLoadWith(itemsFile(t), "mode => 'replace', workers => 2")
	s.await(outwaiting + " AND EXISTS (SELECT FROM pg_constraint WHERE conrelid = 'child'::regclass OFFSET 1)")
	reader.exec("TABLE child; SELECT pg_sleep(2.5)")
	s.exec(cancel)
	wantError(t, <-result, "57014")
	caller.wantNotice(fmt.Sprintf("waiting for a lock. Session %s is using public.", reader.pid()))
	var command string
	query := "SELECT format('DROP TABLE %s CASCADE', twin) FROM pgchute._twins()"
	if err := s.conn.QueryRow(t.Context(), query).Scan(&command); err != nil {
		t.Fatal(err)
	}
	caller.wantNotice(command)
	reader.exec("COMMIT")
	s.exec(command)
	s.exec(validWrite)
}

// These are the cures that the manual gives.
func TestUsersOfTheRowTypeRecover(t *testing.T) {
	t.Parallel()
	const function = `CREATE OR REPLACE FUNCTION first() RETURNS int LANGUAGE plpgsql AS
		'DECLARE a t%ROWTYPE; b t%ROWTYPE; BEGIN SELECT * INTO a FROM t; b := a; RETURN b.id; END'`
	s := newDatabase(t, "CREATE TABLE t AS SELECT 1 AS id", function)
	user := s.another()
	user.want("PREPARE whole AS SELECT t FROM t; SELECT first()", "1")
	s.mustLoadWith(writeFile(t, "two.csv", "id\n2\n"), "mode => 'replace'")
	s.exec(function)
	user.want("SELECT first()", "2")
	user.want("DEALLOCATE whole; PREPARE whole AS SELECT t FROM t; EXECUTE whole", "(2)")
}
