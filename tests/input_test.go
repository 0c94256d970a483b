package tests

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// withEachLoader runs a test in a new database for the SQL helpers, and in another for the client.
func withEachLoader(t *testing.T, setup string, test func(db *session, load loader)) {
	t.Run("sql", func(t *testing.T) { test(newDatabase(t, setup), loadBySQL) })
	t.Run("client", func(t *testing.T) { test(newDatabase(t, setup), loadByClient) })
}

func TestUnknownHeaderFailsATolerantLoad(t *testing.T) {
	const setup = "CREATE TYPE mood AS ENUM ('ok'); CREATE TABLE t (m mood, first text, last text)"
	path := writeFile(t, "people.csv", "feeling,surname,given\nok,Lee,Ann\nok,Fox,Bob\n")
	withEachLoader(t, setup, func(db *session, load loader) {
		for _, a := range []args{{}, {"max_errors": "10"}} {
			wantError(db.t, load(db, path, map[string]any{}, a).err, "22P02", "line 1", `column "m"`, "option header")
			db.want("TABLE t")
		}
	})
}

func TestFoldersOfPaddedFiles(t *testing.T) {
	lake := fmt.Sprintf("%d-lake", serial.Add(1))
	top := filepath.Join(server.FilesDir, lake)
	for _, folder := range []string{"", "data", "data/y", "data/y/m", "data/y/_temporary"} {
		path := filepath.Join(top, folder)
		if err := errors.Join(os.Mkdir(path, 0o700), server.Share(path)); err != nil {
			t.Fatal(err)
		}
	}
	for id, name := range []string{"y/_temporary/a.gz", "y/m/a.gz", "y/a.gz", "a.gz"} {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		w.Comment = strings.Repeat("c", 600)
		fmt.Fprintf(w, "id\n%d\n", id)
		w.Close()
		_, err := server.WriteFile(lake+"/data/"+name, append(packed.Bytes(), make([]byte, 512)...))
		if err != nil {
			t.Fatal(err)
		}
	}
	withEachLoader(t, "CREATE TABLE t (id int)", func(db *session, load loader) {
		wantError(db.t, load(db, top, map[string]any{}, nil).err, "58P01", "**")
		if r := load(db, top+"/**/*.gz", map[string]any{}, nil); r.err != nil {
			db.t.Fatal(r.err)
		}
		db.want("SELECT id FROM t ORDER BY id", "1", "2", "3")
	})
}

func TestNoticeOfARenamedField(t *testing.T) {
	const notice = `ignored field "cost", while the header has no field for column "price"`
	db := newDatabase(t, "CREATE TABLE t (id int, price numeric)")
	path := writeFile(t, "prices.csv", "id,cost\n1,2\n")
	db.mustLoad("t", path, `{"extra_fields": "ignore"}`, 0)
	db.wantNotice(notice)
	_, said, status := runPgchute(t, db.database, "", "load", "--table", "t", "--extra-fields", "ignore", path)
	if status != 0 || !strings.Contains(said, notice) {
		t.Errorf("status %d: %s", status, said)
	}
}

func TestClientLoadsAPipeWithNoPlaceToCut(t *testing.T) {
	db := newDatabase(t, "CREATE TABLE t (d date)")
	// The last value goes as text, so the pipe's one chunk is read twice.
	input := strings.Repeat(`{"d": "2020-01-01"}`, 50_000) + `{"d": "epoch"}`
	_, said, status := runPgchute(t, db.database, input,
		"load", "--table", "t", "--workers", "1", "--chunk-size", "1kB", "--max-record", "1kB", "-")
	if status != 0 {
		t.Fatalf("status %d: %s", status, said)
	}
	db.want("SELECT count(*), min(d) FROM t", "50001|1970-01-01")
}
