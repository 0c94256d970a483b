package tests

import (
	"archive/tar"
	"archive/zip"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

// archiveOf returns an archive of the kind that a suffix names: .zip, .tar or .tar.gz.
func archiveOf(t *testing.T, suffix string, members map[string]string) string {
	t.Helper()
	var zipped, tarred strings.Builder
	zipWriter, tarWriter := zip.NewWriter(&zipped), tar.NewWriter(&tarred)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		inZip, err := zipWriter.Create(name)
		err = errors.Join(err, tarWriter.WriteHeader(&tar.Header{Name: name, Size: int64(len(members[name]))}))
		if err == nil {
			_, err = io.WriteString(io.MultiWriter(inZip, tarWriter), members[name])
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(zipWriter.Close(), tarWriter.Close()); err != nil {
		t.Fatal(err)
	}
	if suffix == ".zip" {
		return zipped.String()
	}
	return compressAs(t, strings.TrimPrefix(suffix, ".tar"), "", tarred.String())
}

// badItems is itemsCSV with a bad row on line 6.
func badItems() string {
	return strings.Replace(itemsCSV(nil), "\n5,", "\nfive,", 1)
}

// wantEveryWayToRead checks that each routine and command finds the rows of itemsCSV in source.
// It leaves out attach if the source has a secret.
func (s *session) wantEveryWayToRead(source string) {
	s.t.Helper()
	oracle := itemsFile(s.t)
	for _, load := range []loader{loadBySQL, loadByCopy, loadByClient} {
		if r := load(s, source, map[string]any{"chunk_size": 8000}, args{"workers": "2"}); r.err != nil {
			s.t.Fatalf("%s: %v", source, r.err)
		}
		s.wantAsCopy("t", oracle)
		s.exec("TRUNCATE t")
	}
	s.exec("SELECT pgchute.create_table('made', $1)", source)
	s.want("SELECT string_agg(attname || ' ' || atttypid::regtype, ', ' ORDER BY attnum) FROM pg_attribute "+
		"WHERE attrelid = 'made'::regclass AND attnum > 0", "id integer, note text")
	s.exec("DROP TABLE made")
	s.wantRun(0, "", "pgchute", "load", "--create", "--table=made", source)
	s.wantAsCopy("made", oracle)
	s.exec("DROP TABLE made")
	s.wantRun(0, "integer", "pgchute", "describe", source)
	s.wantRun(0, "999\tcrème 999\n", "pgchute", "emit", source)
	if !strings.Contains(source, hush) {
		s.exec("SELECT pgchute.attach('attached', $1)", source)
		s.wantAsCopy("attached", oracle)
		s.exec("DROP FOREIGN TABLE attached")
	}
	s.wantNothingLeft()
}

func TestClientAndHelpersReadMembersOfArchives(t *testing.T) {
	t.Parallel()
	members := map[string]string{"feed/items.csv": itemsCSV(nil), "bad.csv": badItems(), "feed/readme.txt": "x"}
	for _, suffix := range []string{".zip", ".tar", ".tar.gz"} {
		s, archive := newDatabase(t, itemsTable), writeFile(t, "a"+suffix, archiveOf(t, suffix, members))
		s.wantEveryWayToRead(archive + "/*/*.csv")
		s.exec("SELECT pgchute.attach('parts', $1, parts => 2)", archive+"/feed/items.csv")
		s.wantAsCopy("parts", itemsFile(t))

		wantError(t, s.load("t", archive+"/**/*.csv", smallChunks, 2), "22P02", archive+`/bad.csv", line 6`)
		s.want("SELECT file, line FROM pgchute.check('t', '"+archive+"/bad.csv')", archive+"/bad.csv|6")
		wantError(t, s.load("t", archive+"/none.csv", "{}", 1), "58P01", "no such member")
		s.mustLoadWith(archive+"/none.csv", "allow_empty => true")
		s.wantRun(1, "is being loaded", "pgchute", "load", "--table=t", "--max-errors=1", "--rejects="+archive,
			archive+"/bad.csv")
		s.want("TABLE t")
	}
}

func TestSkipLoadedKnowsAMemberInALaterArchive(t *testing.T) {
	t.Parallel()
	for _, suffix := range []string{".zip", ".tar.gz"} {
		s, members := newDatabase(t, itemsTable), map[string]string{"b.csv": plainItems(1, 10)}
		s.mustLoadWith(writeFile(t, "a"+suffix, archiveOf(t, suffix, members))+"/*", "skip_loaded => true")
		members["a.csv"] = plainItems(11, 15)
		s.mustLoadWith(writeFile(t, "a"+suffix, archiveOf(t, suffix, members))+"/*", "skip_loaded => true")
		s.want("SELECT files_skipped, rows_loaded FROM pgchute.last_load()", "1|5")
	}
}

func TestResumeCopiesMembersOutAgain(t *testing.T) {
	t.Parallel()
	s, content := newDatabase(t, gatedTable), archiveOf(t, ".tar.gz", map[string]string{"a": "x", "b": itemsCSV(nil)})
	archive := writeFile(t, "a.tgz", content)
	s.stopAtGate(archive+"/b", "workers => 2")
	if err := os.Rename(archive, archive+".away"); err != nil {
		t.Fatal(err)
	}
	wantError(t, s.try("CALL pgchute.resume(1)"), "", "file changed")
	if err := os.Rename(archive+".away", archive); err != nil {
		t.Fatal(err)
	}
	s.wantResumed(itemsFile(t))
}
