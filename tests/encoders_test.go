package tests

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess"
	"github.com/pgchute/pgchute/tests/internal/cluster"
	"github.com/pgchute/pgchute/tests/internal/values"
)

const strictCSV = `{"format": "csv", "copy_compatible": true}`

func TestEncodersStoreWhatCopyStores(t *testing.T) {
	newDatabase(t).compareCases(values.Cases(*firstSeed))
}

func (s *session) compareCases(cases []values.Case) {
	for _, c := range cases {
		s.exec(c.Setup + ";")
		zones := []string{"UTC"}
		if definition := c.Type + c.Setup; strings.Contains(definition, "timestamptz") || strings.Contains(definition, "time zone") {
			zones = append(zones, "America/New_York", "Europe/London", "Australia/Lord_Howe")
		}
		for _, zone := range zones {
			s.t.Run(c.Name+" in "+zone, func(t *testing.T) {
				s := s.in(t)
				s.exec(fmt.Sprintf("DISCARD TEMP; SET TimeZone = '%s'; CREATE TEMP TABLE got (id int, v %s); CREATE TEMP TABLE want (LIKE got)", zone, c.Type))
				s.compareOrdinary(c.Ordinary)
				s.compareOdd(c.Odd)
				// Two values can print alike and still differ.
				s.want("SELECT id FROM got JOIN want USING (id) WHERE NOT record_image_eq(got, want)")
			})
		}
	}
}

// loaded is what a load should leave in table t, and how it should get there.
type loaded struct {
	rows, rejects []string
	textRows      int
}

// checkEveryLoader loads a file into table t by each loader, in a plain and a keyed mode.
// It tolerates bad rows only if some are wanted.
func (s *session) checkEveryLoader(name, file, content string, want loaded) {
	path := writeFile(s.t, file, content)
	for loaderName, load := range map[string]loader{"sql": loadBySQL, "client": loadByClient} {
		for _, mode := range []string{"append", "upsert"} {
			s.t.Run(name+"/"+loaderName+"/"+mode, func(t *testing.T) {
				s := s.in(t)
				s.exec("TRUNCATE t")
				r := load(s, path, map[string]any{}, args{"mode": mode, "max_errors": fmt.Sprint(len(want.rejects))})
				if r.err != nil || !slices.Equal(r.rejects, want.rejects) {
					t.Fatalf("rejects %q, want %q; error %v", r.rejects, want.rejects, r.err)
				}
				s.want("SELECT * FROM t ORDER BY id", want.rows...)
				if loaderName == "sql" && want.rejects == nil {
					s.want("SELECT text_rows FROM pgchute.last_load()", fmt.Sprint(want.textRows))
				}
			})
		}
	}
}

func TestNullElementsFollowArrayNulls(t *testing.T) {
	db := newDatabase(t, "CREATE TABLE t (id int PRIMARY KEY, tags text[])")
	const content = "id;tags\n1;{a}\n2;{a,NULL}\n"
	db.checkEveryLoader("on", "in.csv", content, loaded{rows: []string{"1|{a}", "2|{a,NULL}"}})
	db.checkEveryLoader("JSON", "in.ndjson", `{"id": 1, "tags": [null, "NULL"]}`,
		loaded{rows: []string{`1|{NULL,"NULL"}`}})
	db.exec("ALTER DATABASE " + db.database + " SET array_nulls = off; SET array_nulls = off")
	db.checkEveryLoader("off", "in.csv", content, loaded{rows: []string{"1|{a}", `2|{a,"NULL"}`}, textRows: 1})
}

// Each of these types is an integer in all but its name, and is even made a member of an extension.
func TestTypesNamedAfterThoseOfExtensionsGoAsText(t *testing.T) {
	db := newDatabase(t, "CREATE SCHEMA other; CREATE EXTENSION citext SCHEMA other")
	for _, name := range []string{"vector", "geometry", "citext"} {
		db.exec(strings.ReplaceAll(`DROP TABLE IF EXISTS t; CREATE TYPE @;
			CREATE FUNCTION @_in(cstring) RETURNS @ LANGUAGE internal STRICT AS 'int4in';
			CREATE FUNCTION @_out(@) RETURNS cstring LANGUAGE internal STRICT AS 'int4out';
			CREATE FUNCTION @_recv(internal) RETURNS @ LANGUAGE internal STRICT AS 'int4recv';
			CREATE TYPE @ (INPUT = @_in, OUTPUT = @_out, RECEIVE = @_recv, LIKE = int4);
			ALTER EXTENSION citext ADD TYPE @;
			CREATE TABLE t (id int PRIMARY KEY, word other.citext, v @)`, "@", name))
		const content = "id,word,v\n1,Word,0123\n"
		db.checkEveryLoader(name, "in.csv", content, loaded{rows: []string{"1|Word|123"}, textRows: 1})
	}
	db.checkEveryLoader("the extension's own", "in.csv", "id,word\n1,Word\n", loaded{rows: []string{"1|Word|<null>"}})
}

// numberedRecords returns a CSV record for each value, with ids from first.
func numberedRecords(first int, texts []string) (records []string) {
	for i, text := range texts {
		records = append(records, fmt.Sprintf("%d,\"%s\"\n", first+i, strings.ReplaceAll(text, `"`, `""`)))
	}
	return records
}

// compareOrdinary checks that the binary lane takes every value, and stores what COPY stores.
func (s *session) compareOrdinary(texts []string) {
	path := writeFile(s.t, "ordinary.csv", strings.Join(numberedRecords(0, texts), ""))
	s.exec("COPY want FROM " + cluster.Literal(path) + " (FORMAT csv)")
	s.exec("SELECT pgchute.copy('got', $1, $2)", path, strictCSV)
	s.want("SELECT rows_loaded, text_rows FROM pgchute.last_load()", fmt.Sprint(len(texts), "|0"))
	s.wantSame("got", "want")
}

// compareOdd encodes each value alone in this process, to learn which the
// binary lane takes. One of the rest goes the whole way.
func (s *session) compareOdd(texts []string) {
	records := numberedRecords(1_000_000, texts)
	plan, err := s.planFor("got", writeFile(s.t, "odd.csv", strings.Join(records, "")), map[string]any{"format": "csv", "copy_compatible": true, "chunk_size": "1"})
	if err != nil {
		s.t.Fatal(err)
	}
	var at preprocess.Cursor
	var taken, declined []string
	var streams [][]byte
	for _, record := range records {
		chunk, err := plan.Split(&at, 1)
		if err != nil || chunk.Text {
			s.t.Fatalf("cutting %q gave %+v, %v", record, chunk, err)
		}
		var data bytes.Buffer
		switch outcome := plan.Emit(&data, chunk, preprocess.Manner{}); {
		case outcome.Rest != nil:
			declined = append(declined, record)
		case outcome.Error != nil:
			s.wantSameFate(record, outcome.Error)
		default:
			taken, streams = append(taken, record), append(streams, data.Bytes())
		}
	}
	s.compareTaken(taken, streams)
	for _, record := range declined[:min(1, len(declined))] {
		s.wantSameFate(record, s.try("SELECT pgchute.copy('got', $1, $2)", writeFile(s.t, "declined.csv", record), strictCSV))
	}
	s.wantSame("got", "want")
}

// compareTaken sends the records' binary streams as one, and halves a group that the server refuses.
func (s *session) compareTaken(records []string, streams [][]byte) {
	const header, trailer = 19, 2
	if len(records) == 0 {
		return
	}
	data := bytes.NewBuffer(bytes.Clone(streams[0][:header]))
	for _, stream := range streams {
		data.Write(stream[header : len(stream)-trailer])
	}
	data.WriteString("\xff\xff")
	if err, half := s.copyIn("got", "binary", data), len(records)/2; err == nil || half == 0 {
		s.wantSameFate(strings.Join(records, ""), err)
	} else {
		s.compareTaken(records[:half], streams[:half])
		s.compareTaken(records[half:], streams[half:])
	}
}

// wantSameFate copies CSV into table want, and checks that this fails only if ours did.
func (s *session) wantSameFate(record string, ours error) {
	s.t.Helper()
	if theirs := s.copyIn("want", "csv", bytes.NewBufferString(record)); (theirs == nil) != (ours == nil) {
		s.t.Errorf("record %q: pgchute gave %v, and COPY %v", record, ours, theirs)
	}
}

func (s *session) copyIn(table, format string, data *bytes.Buffer) error {
	_, err := s.conn.PgConn().CopyFrom(context.Background(), data, fmt.Sprintf("COPY %s FROM STDIN (FORMAT %s)", table, format))
	return err
}

// planFor plans in this process as the SQL helpers have the sidecar plan.
func (s *session) planFor(table, path string, given map[string]any) (*preprocess.Plan, error) {
	s.t.Helper()
	target, err := preprocess.ParseTarget([]byte(s.rows("SELECT pgchute._target_facts(" + cluster.Literal(table) + ")")[0]))
	if err != nil {
		s.t.Fatal(err)
	}
	options, err := preprocess.ParseOptions(given)
	if err != nil {
		return nil, err
	}
	plan, err := preprocess.NewPlan([]string{path}, options, target, preprocess.Selection{})
	if err == nil && plan.ZoneWanted() != "" {
		err = plan.SetZone([]byte(s.rows("SELECT pgchute._zone_facts(" + cluster.Literal(plan.ZoneWanted()) + ")")[0]))
	}
	return plan, err
}
