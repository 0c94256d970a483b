package tests

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess"
	"github.com/pgchute/pgchute/tests/internal/cluster"
	"github.com/pgchute/pgchute/tests/internal/values"
)

var (
	firstSeed = flag.Uint64("values.seed", 1, "the seed of the generated values and files")
	fileCount = flag.Int("values.files", 1200, "how many generated files to compare with COPY")
)

// newComparison has, for each width n, tables got_n and want_n with that many text columns.
func newComparison(t *testing.T) *session {
	s := newDatabase(t)
	for width := 1; width <= len(values.Columns); width++ {
		s.exec(fmt.Sprintf("CREATE UNLOGGED TABLE got_%d (%s text); CREATE TEMP TABLE want_%[1]d (LIKE got_%[1]d)",
			width, strings.Join(values.Columns[:width], " text, ")))
	}
	return s
}

func TestGeneratedFilesLoadAsCopyLoadsThem(t *testing.T) {
	s, random := newComparison(t), rand.New(rand.NewPCG(*firstSeed, 0))
	path, loaded, failures := writeFile(t, "generated", ""), 0, 0
	for i := 0; i < *fileCount && failures < 12; i++ {
		file := values.NewFile(random)
		size := []int{1, 1 + random.IntN(len(file.Content)+1), 1 << 20}[random.IntN(3)]
		workers := 0
		if i%60 == 0 {
			size, workers = max(size, len(file.Content)/3), 1+random.IntN(3)
		}
		accepted, difference := s.compareFile(path, file, size, workers)
		if difference != "" {
			t.Error(difference)
			failures++
		}
		if accepted {
			loaded++
		}
		if i%300 == 299 {
			s.exec("TRUNCATE got_1, got_2, got_3, want_1, want_2, want_3")
		}
	}
	if !t.Failed() && (loaded < *fileCount/3 || loaded > *fileCount*9/10) {
		t.Errorf("COPY accepted %d of %d files, so the generator is lopsided", loaded, *fileCount)
	}
}

// compareFile loads a file both ways, and reports whether COPY accepts it.
// With no workers, the chunks are sent from this process.
func (s *session) compareFile(path string, file values.File, chunkSize, workers int) (accepted bool, difference string) {
	if err := os.WriteFile(path, []byte(file.Content), 0o644); err != nil {
		s.t.Fatal(err)
	}
	got, want := fmt.Sprint("got_", file.Width), fmt.Sprint("want_", file.Width)
	s.exec("DELETE FROM " + got + "; DELETE FROM " + want)
	theirs := s.try(fmt.Sprintf("COPY %s FROM %s (%s)", want, cluster.Literal(path), s.copyOptions(file)))
	options := map[string]any{"copy_compatible": true, "chunk_size": fmt.Sprint(chunkSize)}
	maps.Copy(options, file.Options)
	var ours error
	if workers == 0 {
		ours = s.loadFromHere(got, path, options)
	} else {
		encoded, _ := json.Marshal(options) // strings and booleans always marshal
		ours = s.load(got, path, string(encoded), workers)
	}
	gotRows, wantRows := s.rows("TABLE "+got), s.rows("TABLE "+want)
	slices.Sort(gotRows)
	slices.Sort(wantRows)
	if ours != nil && theirs == nil && refusedOnPurpose(file, ours.Error(), len(wantRows)) {
		return true, ""
	}
	if (ours == nil) != (theirs == nil) || ours == nil && !slices.Equal(gotRows, wantRows) {
		difference = fmt.Sprintf("%q in %d columns, %d workers, %q:\npgchute: %q %v\n   COPY: %q %v",
			file.Content, file.Width, workers, fmt.Sprint(options), gotRows, ours, wantRows, theirs)
	}
	return theirs == nil, difference
}

// markerInLineEnd matches where COPY reads a line end as part of an end marker, and so does not compare it with the others.
var markerInLineEnd = regexp.MustCompile(`^(?s:\\.|[^\\\r\n])*\\\.[\r\n]|\r\\\.\r\n`)

// refusedOnPurpose knows the malformed files that COPY lets pass and pgchute does not.
func refusedOnPurpose(file values.File, message string, copied int) bool {
	switch {
	case strings.Contains(message, "header is not valid"): // COPY never decodes its escapes
		return true
	case strings.Contains(message, "unterminated"): // an open quote in the header swallows the file
		return file.Options["header"] == true && copied == 0
	}
	return (strings.Contains(message, "but the first line ends with") || strings.Contains(message, "is not alone")) && markerInLineEnd.MatchString(file.Content)
}

// copyOptions spells a file's read options as COPY does.
func (s *session) copyOptions(file values.File) string {
	var clauses []string
	for name, value := range file.Options {
		switch name {
		case "header":
			clauses = append(clauses, "HEADER")
		case "null_if":
			clauses = append(clauses, "NULL "+cluster.Literal(value.([]string)[0]))
		case "force_null", "force_not_null":
			clauses = append(clauses, fmt.Sprintf("%s (%s)", name, value))
		default:
			clauses = append(clauses, name+" "+cluster.Literal(value.(string)))
		}
	}
	// COPY text has a header only from PostgreSQL 15.
	if file.Options["format"] == "text" && strings.HasPrefix(s.conn.PgConn().ParameterStatus("server_version"), "14") {
		delete(file.Options, "header")
		clauses = slices.DeleteFunc(clauses, func(c string) bool { return c == "HEADER" })
	}
	return strings.Join(clauses, ", ")
}

// loadFromHere does the sidecar's work in this process, taking the lanes in turn.
func (s *session) loadFromHere(table, path string, options map[string]any) error {
	plan, err := s.planFor(table, path, options)
	if err != nil {
		return err
	}
	for at, text := (preprocess.Cursor{}), false; !plan.Done(at); text = !text {
		chunk, err := plan.Split(&at, 1)
		if err != nil {
			return err
		}
		var data bytes.Buffer
		chunk.Text = text
		if outcome := plan.Emit(&data, chunk, preprocess.Manner{}); outcome.Error != nil {
			return outcome.Error
		} else if outcome.Rest != nil {
			s.t.Fatalf("the binary lane declined text in %+v", chunk)
		}
		if err := s.copyIn(table, map[bool]string{true: "text", false: "binary"}[text], &data); err != nil {
			return err
		}
	}
	return nil
}
