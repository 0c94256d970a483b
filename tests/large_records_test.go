package tests

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

// largeText has about the given size, and all that a record literal or a cut between its pieces could damage.
func largeText(bytes int) string {
	const unit = "é, \"a\" \\ (€)\n and some plain words, which the server compresses quickly"
	return strings.Repeat(unit, bytes/len(unit)+1)
}

func csvField(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }

func TestLargeRecordsAreLoadedOrRejectedWhole(t *testing.T) {
	const table = "CREATE TABLE t (id int PRIMARY KEY CHECK (id > 0), note text, at point, tag varchar(3))"
	text := largeText(1<<20 + 100)
	field := csvField(text)
	bad := []string{
		"3," + field + ",bad,",
		"4,," + field + ",",
		"5," + field + ",,long",
		"-6," + field + ",,",
		"7," + field + ",,\xff",
		"8," + field + ",,,extra",
	}
	why := []string{"22P02 at", "22P02 at", "22001 tag", "23514 id", "22021 tag", "22P04"}
	good := "id,note,at,tag\n1,\"\",,\n2," + field + ",\"(1,2)\",abc\n"
	path := writeFile(t, "large.csv", good+strings.Join(bad, "\n")+"\n9,,,\n")
	var want []string
	for i := range bad {
		want = append(want, fmt.Sprint(3+(i+1)*(strings.Count(text, "\n")+1), " ", why[i]))
	}
	wantRows := func(s *session, r report) {
		s.t.Helper()
		if r.err != nil || !slices.Equal(r.rejects, want) {
			s.t.Fatalf("got %+v, want rejects %q", r, want)
		}
		s.want("SELECT id, note IS NULL, at, tag FROM t WHERE id = 2", "2|f|(1,2)|abc")
		if !slices.Equal(s.rows("SELECT coalesce(note, 'null') FROM t ORDER BY id"), []string{"", text, "null"}) {
			s.t.Fatal("the notes differ")
		}
	}
	for mode, encoding := range map[string]string{"append": "UTF8", "upsert": "WIN1252"} {
		s := createDatabase(t, "TEMPLATE template0 ENCODING "+encoding, "CREATE EXTENSION pgchute CASCADE", table)
		a := args{"max_errors": "6", "mode": mode, "workers": "2"}
		options := map[string]any{"chunk_size": "4MB", "header": true, "delimiter": ","}
		wantRows(s, loadBySQL(s, path, options, a))
		stored := s.rows("SELECT encode(raw_bytes, 'hex') FROM pgchute.rejects ORDER BY line")
		if !slices.EqualFunc(stored, bad, func(got, raw string) bool { return got == fmt.Sprintf("%x", raw) }) {
			t.Fatal("the raw bytes of the rejects differ")
		}
		s.want("SELECT max(length(message)) < 20000 FROM pgchute.rejects", "t")
		s.exec("TRUNCATE t")
		wantRows(s, loadByClient(s, path, options, a))
	}
}

func TestLargeJSONRecordsKeepTheirOrderInAnUpsert(t *testing.T) {
	s := newDatabase(t, "CREATE TABLE t (id int PRIMARY KEY CHECK (id > 0), note text)")
	text := largeText(4<<20 + 100)
	quoted, err := json.Marshal(text)
	wantNil(t, err)
	large := func(id int) string { return fmt.Sprintf(`{"id":%d,"note":%s}`, id, quoted) }
	records := []string{`{"id":1,"note":"early"}`, large(1), large(2), `{"id":2,"note":"late"}`, large(-3)}
	path := writeFile(t, "large.ndjson", strings.Join(records, "\n")+"\n")
	wantNotes := func() {
		t.Helper()
		if !slices.Equal(s.rows("SELECT note FROM t ORDER BY id"), []string{text, "late"}) {
			t.Fatal("the notes differ")
		}
	}
	wantNil(t, loadBySQL(s, path, nil, args{"max_errors": "1", "mode": "upsert"}).err)
	wantNotes()
	s.exec("TRUNCATE t")

	rejects := writeFile(t, "rejects", "")
	_, errs, status := runPgchute(t, s.database, "",
		"load", "--table=t", "--mode=upsert", "--max-errors=1", "--rejects", rejects, path)
	saved, err := os.ReadFile(rejects)
	if status != 2 || err != nil || string(saved) != large(-3)+"\n" {
		t.Fatalf("status %d, %d bytes of rejects, %v: %s", status, len(saved), err, errs)
	}
	wantNotes()
}

func TestClientStopsAtAnUnclosedQuoteInAGzipFile(t *testing.T) {
	s := newDatabase(t, itemsTable)
	content := "id,note\n1,a\n2,\"open\n" + strings.Repeat("3,some words\n", 1_000_000)
	path := writeFile(t, "open.csv.gz", compressAs(t, ".gz", "open.csv", content))
	for _, a := range []args{{"workers": "1"}, {"workers": "2", "max_errors": "1"}} {
		wantError(t, loadByClient(s, path, map[string]any{"max_record": "1MB"}, a).err, "54000", "line 3", "max-record")
		s.want("TABLE t")
	}
}
