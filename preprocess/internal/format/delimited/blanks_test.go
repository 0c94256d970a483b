package delimited

import (
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
)

// The file is several batches long, so that runs of blanks also meet the ends of blocks and buffers.
func TestRunsOfBlanksSeparateFields(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	gap := func() string { return pick(" ", "\t", "  \t ", strings.Repeat(" ", 70)) }
	values := map[string]string{
		"a": "a", "12.5": "12.5", `5"`: `5"`, `""`: "", `"a b"`: "a b", `" ""x""` + "\r\n\t\"": " \"x\"\r\n\t",
	}
	var file strings.Builder
	var want [][]string
	for file.Len() < 3*batch.Size {
		if want != nil {
			file.WriteString(pick("\n", "\r\n", "\r"))
		}
		var spelled, row []string
		for range 1 + random.IntN(4) {
			spelling := pick("a", "12.5", `5"`, `""`, `"a b"`, `" ""x""`+"\r\n\t\"")
			spelled = append(spelled, spelling)
			row = append(row, values[spelling])
		}
		file.WriteString(pick("", gap()) + strings.Join(spelled, gap()) + pick("", gap()))
		want = append(want, row)
	}
	dialect := Dialect{Format: CSV, Delimiter: " ", Blanks: true, Quote: '"', MaxRecord: batch.MaxRecord}
	reader := NewReader(strings.NewReader(file.String()), 1, dialect, nil)
	var b batch.Batch
	for err := reader.Read(&b); !errors.Is(err, io.EOF); err = reader.Read(&b) {
		if err != nil || b.Fault != nil {
			t.Fatal(err, b.Fault)
		}
		for i, row := range b.Rows {
			var got []string
			for _, f := range b.FieldsOf(i) {
				got = append(got, string(b.Value(f)))
			}
			if len(want) == 0 || !slices.Equal(got, want[0]) {
				t.Fatalf("%q gives %q, with %d rows left", b.Data[row.Start:row.End], got, len(want))
			}
			want = want[1:]
		}
	}
	if len(want) > 0 {
		t.Errorf("%d rows are missing", len(want))
	}
}
