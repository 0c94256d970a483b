package copyout

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

var quickTypes = []string{"text", "numeric", "date", "smallint", "integer", "bigint"}

// quickTakes checks the kernel against the encoder on one value, which other digits and marks surround.
func quickTakes(t *testing.T, sql, value string) bool {
	if !useQuick {
		return false
	}
	typ := pgtype.ParseType(sql)
	data := []byte("9" + value + string(bytes.Repeat([]byte("-1.2"[len(value)%4:]), quickText)))
	dst := bytes.Repeat([]byte{0xAA}, quickRoom+8)
	fields := []batch.Field{{}, {Off: 1, Len: uint32(len(value))}}
	taken, written := quickColumns(&dst[0], &data[0], &fields[0], []step{newStep(1, typ)})
	want, ok := pgtype.For(typ, nil)(nil, []byte(value))
	if taken == 1 && (!ok || !bytes.Equal(dst[:written], want)) || taken == 0 && written != 0 || bytes.Count(dst[quickRoom:], []byte{0xAA}) != 8 {
		t.Fatalf("%s %q: the kernel took %d and wrote %x; the encoder gives %x, %t", sql, value, taken, dst[:written], want, ok)
	}
	return taken == 1
}

func TestQuickKernelTakesPlainValues(t *testing.T) {
	for sql, values := range map[string][]string{
		"text":     {"", "a", string(bytes.Repeat([]byte("é"), 32))},
		"numeric":  {"0", "-0.00", "5.", "12.50", "-0.0001", "99999999.9999999", "1.00000001", "10000000"},
		"date":     {"0001-01-01", "2000-01-01", "2024-02-28", "9999-12-31"},
		"smallint": {"0", "32767", "-32768"},
		"integer":  {"007", "2147483647", "-2147483648"},
		"bigint":   {"-0", "9999999999999999", "-9999999999999999"},
	} {
		for _, value := range values {
			if quickTakes(t, sql, value) != useQuick {
				t.Errorf("%s %q was left to the encoder", sql, value)
			}
		}
	}
}

func TestQuickKernelMatchesTheEncoders(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	digits := func(most int) (s string) {
		for range r.IntN(most + 1) {
			s += string("00001234567899"[r.IntN(14)])
		}
		return s
	}
	for range 30_000 {
		value := []byte([]string{
			"-"[r.IntN(2):] + digits(18),
			"-"[r.IntN(2):] + digits(9) + "." + digits(10),
			fmt.Sprint(r.IntN(5) - 2 + []int{1 << 15, -1 << 15, 1 << 31, -1 << 31, 1 << 16, 1 << 32}[r.IntN(6)]),
			fmt.Sprintf("%04d-%02d-%02d", r.IntN(10000)/[]int{1, 100}[r.IntN(2)]*[]int{1, 1, 100}[r.IntN(3)], r.IntN(15), r.IntN(34)),
		}[r.IntN(4)])
		if len(value) > 0 && r.IntN(3) == 0 {
			value[r.IntN(len(value))] = "-+./: e_\x7f\x01"[r.IntN(10)]
		}
		for _, sql := range quickTypes {
			quickTakes(t, sql, string(value))
		}
	}
}

func FuzzQuickKernel(f *testing.F) {
	for _, seed := range []string{"-12345.6780", "2021-03-04", "32768"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		for _, sql := range quickTypes {
			quickTakes(t, sql, value)
		}
	})
}
