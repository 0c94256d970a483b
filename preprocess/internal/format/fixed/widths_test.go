package fixed

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func TestFieldsAreWhatWasPadded(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	letters := []string{"a", "7", "é", "東", "😀", `"`, "\xff"}
	for range 500 {
		var list, want []string
		var line strings.Builder
		for range 1 + random.IntN(5) {
			before, length, after := random.IntN(3), random.IntN(4), 1+random.IntN(2)
			value := ""
			for range length {
				value += letters[random.IntN(len(letters))]
			}
			list = append(list, strconv.Itoa(before+length+after))
			want = append(want, value)
			line.WriteString(strings.Repeat(" ", before) + value + strings.Repeat(" ", after))
		}
		widths, err := ParseWidths(list)
		if err != nil {
			t.Fatal(err)
		}
		got := widths.Splitter().Fields([]byte(line.String()))
		for i := range want {
			if string(got[i]) != want[i] {
				t.Fatalf("%q by %s gives %q, want %q", line.String(), widths, got, want)
			}
		}
	}
}

func TestBadWidths(t *testing.T) {
	for _, list := range [][]string{nil, {"0"}, {"3", "-1"}, {"1.5"}, {"x"}, {"99999999999"}} {
		if widths, err := ParseWidths(list); err == nil {
			t.Errorf("%q gives %q", list, widths)
		}
	}
}
