package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// writeManyFiles returns a glob of one-row files, each a chunk since its columns differ from its neighbours'.
// File n holds id n, and the value that bad has for it or else n.
func writeManyFiles(t *testing.T, files int, bad map[int]string) string {
	t.Helper()
	prefix := fmt.Sprintf("many%d-", serial.Add(1))
	for n := range files {
		value, isBad := bad[n]
		if !isBad {
			value = fmt.Sprint(n)
		}
		content := fmt.Sprintf("id,%s\n%d,%s\n", []string{"a", "b"}[n%2], n, value)
		if _, err := server.WriteFile(fmt.Sprintf("%s%03d.csv", prefix, n), []byte(content)); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(server.FilesDir, prefix+"*.csv")
}

const manyFilesTable = "CREATE TABLE t (id int PRIMARY KEY, a int, b int, source text)"

func TestManyFilesKeepTheirPlaces(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, manyFilesTable)
	// These are enough for two queues that are cut ahead.
	glob := writeManyFiles(t, 135, map[int]string{133: "x"})
	s.exec(`CALL pgchute.load('t', $1, '{"file_column": "source"}', workers => 2, max_errors => 1)`, glob)
	s.want(`SELECT count(*) FROM t
		WHERE id = CASE id % 2 WHEN 0 THEN a ELSE b END AND source LIKE '%-' || to_char(id, 'FM000') || '.csv'`, "134")
	s.want("SELECT right(file, 7) || ':' || line FROM pgchute.rejects", "133.csv:2")
	s.want("SELECT count(DISTINCT checksum) FROM pgchute.files", "135")
}

func TestManyFilesNameTheBadOne(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, manyFilesTable)
	wantError(t, s.load("t", writeManyFiles(t, 12, map[int]string{10: "x"}), "{}", 1), "22P02", "010.csv", "line 2")
	s.exec("CALL pgchute.load('t', $1, mode => 'upsert', workers => 2)", writeManyFiles(t, 12, nil))
	s.want("SELECT count(*) FROM t WHERE id = coalesce(a, b)", "12")
	s.want("SELECT count(DISTINCT checksum) FROM pgchute.files", "12")
}

// fillDiskUnder makes every write to the named files of a call's folder fail for lack of space.
func (s *session) fillDiskUnder(names string) {
	s.t.Helper()
	script := writeFile(s.t, "full.sh", fmt.Sprintf(`#!/bin/sh
folder=base/pgsql_tmp/$4
mkdir -p "$folder"
for name in %s; do ln -s /dev/full "$folder/$name" 2>/dev/null; done
exec '%s' "$@"
`, names, s.server.Binary))
	if err := os.Chmod(script, 0o755); err != nil {
		s.t.Fatal(err)
	}
	s.exec("SELECT pgchute._set_program($1)", script)
}

func TestFullTemporaryFolder(t *testing.T) {
	// It is not parallel, as a script cannot be run while a process that was forked during its writing has it open.
	s := newDatabase(t, "CREATE TABLE t (id int, a int, b int, at timestamptz)", "SET timezone = 'Europe/Paris'")
	good := writeManyFiles(t, 2, nil)
	bad := writeManyFiles(t, 2, map[int]string{0: "x"})
	zoned := writeFile(t, "zoned.csv", "id,at\n1,2020-01-01 10:00\n")
	ragged := writeFile(t, "ragged.csv", "id,a\n1,1\n2,2\n3,\"3\n")
	longOptions := fmt.Sprintf(`, '{"null_if": ["%s"]}'`, strings.Repeat("x", 60_000))
	for _, c := range []struct{ full, source, arguments string }{
		{"new.request", good, longOptions},
		{"new.plan", good, ""},
		{"new.zone", zoned, ""},
		{"new.progress.0 new.refusal.0 new.failure", good, ", workers => 1"},
		{"new.progress.1", good, ", workers => 2"},
		{"new.outcome.0 new.failure", good, ", workers => 2"},
		{"new.refusal.0 new.failure", ragged, ""},
		{"draft.0", bad, ", max_errors => 1"},
	} {
		t.Run(c.full, func(t *testing.T) {
			s := s.in(t)
			s.fillDiskUnder(c.full)
			err := s.try(fmt.Sprintf("CALL pgchute.load('t', '%s'%s)", c.source, c.arguments))
			wantError(t, err, "53100", "no space left on device", "base/pgsql_tmp")
			s.want("SELECT count(*) FROM t", "0")
		})
	}
}
