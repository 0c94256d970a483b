package normalize

import (
	"fmt"
	"strings"
	"testing"
)

// sifted normalizes rows tolerantly, and spells out the lines of the rows, the rejects and the fault.
func sifted(rules Rules, types []string, rows ...[]string) string {
	b := makeBatch(rows...)
	b.Tolerant = true
	New(rules, makeColumns(types...)).Apply(b)
	var out []string
	for _, row := range b.Rows {
		out = append(out, fmt.Sprint(b.LineAt(row.Start)))
	}
	for _, r := range b.Rejects {
		out = append(out, fmt.Sprintf("%d%s=%s", r.Err.Line, r.Err.Column, b.Data[r.Start:r.End]))
	}
	if b.Fault != nil {
		out = append(out, fmt.Sprintf("fatal:%d", b.Fault.Line))
	}
	return strings.Join(out, " ")
}

func TestRejectsOfEveryStepComeInOrder(t *testing.T) {
	rules := Rules{DateOrder: "dmy", Thousands: ",", Storable: func(r rune) bool { return r < 256 }}
	got := sifted(rules, []string{"text", "date", "int4"},
		[]string{"€", "1/2/2020", "1"},
		[]string{"é", "1/2/2020", "1,000"},
		[]string{"a", "30/2/2020", "1,0"},
		[]string{"\xff", "30/2/2020", "1"},
		[]string{"a", "1/2/2020", "1,0"},
		[]string{"\x00", "1/2/2020", "1"},
		[]string{"a", null, null})
	want := "2 7 1a=€|1/2/2020|1| 3b=a|30/2/2020|1,0| 4a=\xff|30/2/2020|1| 5c=a|1/2/2020|1,0| 6a=\x00|1/2/2020|1|"
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDoubtAboutDateOrderIsFatal(t *testing.T) {
	for _, c := range []struct{ rows, want string }{
		{"31/31/2020,a 13/1/2020,a 1/2/2020,a \xff,a", "2 1a=31/31/2020|a| fatal:3"},
		{"13/1/2020,a 1/13/2020,a", "1 fatal:2"},
		// A row that is bad in any order is no evidence.
		{"1/2/2020,31/31/2020 1/13/2020,31/31/2020 13/1/2020,a", "3 1b=1/2/2020|31/31/2020| 2b=1/13/2020|31/31/2020|"},
	} {
		var rows [][]string
		for row := range strings.SplitSeq(c.rows, " ") {
			rows = append(rows, strings.Split(row, ","))
		}
		if got := sifted(Rules{}, []string{"date", "date"}, rows...); got != c.want {
			t.Errorf("%q: got %q, want %q", c.rows, got, c.want)
		}
	}
}
