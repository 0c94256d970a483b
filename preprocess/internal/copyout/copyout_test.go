package copyout

import (
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// batchOf returns a batch of the rows, in which "NULL" is NULL.
func batchOf(rows ...[]string) *batch.Batch {
	var b batch.Batch
	for _, row := range rows {
		b.Rows = append(b.Rows, batch.Row{First: uint32(len(b.Fields)), Count: uint32(len(row))})
		for _, value := range row {
			kind := batch.Bare
			if value == "NULL" {
				kind = batch.Null
			}
			b.Fields = append(b.Fields, b.Adopt(append(b.Data, value...), kind))
		}
	}
	return &b
}

// columns swaps the two fields of a row, and has a third column with none.
var columns = []batch.Column{
	{Name: "note", Field: 1, Type: pgtype.ParseType("text")},
	{Name: "id", Field: 0, Type: pgtype.ParseType("int2")},
	{Name: "place", Field: NoField, Type: pgtype.ParseType("point")},
}

func TestTextRows(t *testing.T) {
	got, rows, _ := NewText(columns).Append([]byte("kept"), batchOf([]string{"1", `\.`}, []string{"NULL", ""}))
	if want := "kept\\\\.\t1\t\\N\n\t\\N\t\\N\n"; string(got) != want || rows != 2 {
		t.Errorf("got %d rows, %q; want %q", rows, got, want)
	}
}

func TestBinaryStopsBeforeADeclinedRow(t *testing.T) {
	b := batchOf([]string{"258", "é"}, []string{"0x1F", "b"}, []string{"3", "c"})
	got, rows, declined := NewBinary(columns, nil).Append(nil, b)
	want := "\x00\x03" + "\x00\x00\x00\x02é" + "\x00\x00\x00\x02\x01\x02" + "\xff\xff\xff\xff"
	if string(got) != want || rows != 1 || declined.Name != "id" {
		t.Errorf("got %d rows, %q, declined in %q", rows, got, declined.Name)
	}
}

func TestOnlyColumnsWithAFieldNeedAnEncoder(t *testing.T) {
	if Unencodable(columns) != nil || Unencodable([]batch.Column{{Type: columns[2].Type}}) == nil {
		t.Error("type point must matter exactly when it has a field")
	}
}

func TestEscapingEveryByteAtEveryOffset(t *testing.T) {
	naive := strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`)
	for c := range 256 {
		for at := range 20 {
			for _, beyond := range []string{"", "\\\n\t\\\n\t\\\n"} {
				value := strings.Repeat("]", at) + string([]byte{byte(c)}) + strings.Repeat("\x0e", at%9) + "\n"[:at%2]
				buffer := []byte(value + beyond)
				if got := AppendEscaped(nil, buffer[:len(value):len(buffer)]); string(got) != naive.Replace(value) {
					t.Fatalf("%q became %q", value, got)
				}
			}
		}
	}
}

func TestAbortEndsWithARowThatNoTableTakes(t *testing.T) {
	wide := strings.Repeat("\t", tooManyFields) + "\n"
	got := AppendTextAbort(nil, columns, "long\nstory", "in\\.\nbrief")
	if want := "\\N\tlong\\nstory\t\\N\nin/. brief" + wide; string(got) != want {
		t.Errorf("got %.60q", got)
	}
	if got := AppendTextAbort(nil, nil, "long", "brief"); string(got) != "brief"+wide {
		t.Errorf("got %.60q", got)
	}
	if got := AppendBinaryAbort(nil, columns, "long"); string(got) != "\x06\x41" {
		t.Errorf("got %q", got)
	}
}
