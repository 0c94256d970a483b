//go:build unix

package copyout

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
	"github.com/pgchute/pgchute/tests/guard"
)

var (
	quickTypes = []string{
		"text", "smallint", "integer", "bigint", "numeric", "real", "float8", "date", "timestamp", "timestamptz",
	}
	steadyZone = &pgtype.Zone{From: 0, To: 4e9, Offset: -3 * 3600}
)

const longestValue = 2048

// bench runs the kernel on single values, in buffers that end at guard pages.
type bench struct {
	data, dst []byte
	fields    []batch.Field
	rows      []batch.Row
	types     map[string]pgtype.Type
}

func newBench(tb testing.TB) *bench {
	b := &bench{
		data: guard.Pages(tb, 2*longestValue), dst: guard.Pages(tb, 2*longestValue),
		fields: guard.Slice[batch.Field](tb, 2), rows: guard.Slice[batch.Row](tb, 1),
		types: map[string]pgtype.Type{},
	}
	for _, sql := range quickTypes {
		b.types[sql] = pgtype.ParseType(sql)
	}
	return b
}

// takes checks the kernel against the encoder on one value,
// which starts at the given offset among other digits and marks.
func (b *bench) takes(t *testing.T, sql, value string, offset int) bool {
	r := newRun([]batch.Column{{Field: 1, Type: b.types[sql]}}, steadyZone)
	if r == nil || len(value) > longestValue {
		return false
	}
	want, ok := pgtype.For(b.types[sql], steadyZone)([]byte{0, 1}, []byte(value))
	filler := strings.Repeat("-1.2:t"[len(value)%6:], quickSlack)
	text := filler[:offset] + value + filler[:quickSlack]
	b.fields[1] = batch.Field{Off: uint32(offset), Len: uint32(len(value))}
	r.fields, r.rows = b.fields, b.rows
	taken := false
	// The second turn ends the data at a guard page.
	for _, r.data = range [][]byte{b.data, b.data[len(b.data)-len(text):]} {
		copy(r.data, text)
		r.dst, r.step, r.row = b.dst[len(b.dst)-r.room:][:0], 1, -1
		quickRows(r)
		taken = r.step == 1
		if r.row != 0 || taken && (!ok || !bytes.Equal(r.dst, want)) || !taken && len(r.dst) != 2 {
			t.Fatalf("%s %q: the kernel reached step %d and wrote %x; the encoder gives %x, %t",
				sql, value, r.step, r.dst, want, ok)
		}
	}
	return taken
}

func TestQuickKernelTakesPlainValues(t *testing.T) {
	b := newBench(t)
	moments := []string{
		"2021-03-04 10:20:30", "1971-01-01T00:00:00Z", "2021-03-04 23:59:59.999999-15:59", "0001-01-01 00:00:00.1+05",
		"2021-03-04 10:20:30.12", "2021-03-04 10:20:30.12345", "9999-12-31 10:20:30+05:30",
	}
	for sql, values := range map[string][]string{
		"text":        {"", "a", strings.Repeat("é", 32)},
		"smallint":    {"0", "32767", "-32768"},
		"integer":     {"007", "2147483647", "-2147483648"},
		"bigint":      {"-0", "12345678", "9999999999999999", "-9999999999999999"},
		"numeric":     {"0", "-0.00", "5.", "12.50", "-0.0001", "99999999.9999999", "1.00000001", "10000000"},
		"real":        {"0", "-0.0", "0.1", "3.4028235", "-.000000000000000000000000000001"},
		"float8":      {"0", "-0.0", ".5", "5.", "-1234.5678", "0.0012345678901234567", "9999999999999999999"},
		"date":        {"0001-01-01", "2000-01-01", "2024-02-28", "9999-12-31"},
		"timestamp":   moments,
		"timestamptz": moments,
	} {
		for _, value := range values {
			if b.takes(t, sql, value, 40) != useQuick {
				t.Errorf("%s %q was left to the encoder", sql, value)
			}
		}
	}
}

// TestDiagrams runs the example under each diagram in the assembly.
func TestDiagrams(t *testing.T) {
	b, example := newBench(t), regexp.MustCompile(`// Example: (\w+) "(.*)" (.*)`)
	paths, _ := filepath.Glob("*_amd64.[sh]")
	var examples [][]string
	for _, path := range paths {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		examples = append(examples, example.FindAllStringSubmatch(string(source), -1)...)
	}
	if len(examples) == 0 {
		t.Fatal("found no examples")
	}
	for _, e := range examples {
		sql, value, want := e[1], e[2], strings.ReplaceAll(e[3], " ", "")
		field, _ := pgtype.For(b.types[sql], steadyZone)(nil, []byte(value))
		if hex.EncodeToString(field) != want {
			t.Errorf("%s %q gives %x, but the diagram says %s", sql, value, field, want)
		}
		if b.takes(t, sql, value, 40) != useQuick {
			t.Errorf("%s %q was left to the encoder", sql, value)
		}
	}
}

func randomValue(r *rand.Rand) string {
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	digits := func(most int) (s string) {
		for range r.IntN(most + 1) {
			s += string("00001234567899"[r.IntN(14)])
		}
		return s
	}
	date := fmt.Sprintf("%04d-%02d-%02d",
		r.IntN(10000)/[]int{1, 1, 1, 100}[r.IntN(4)]*[]int{1, 1, 1, 100}[r.IntN(4)], r.IntN(14), r.IntN(33))
	switch r.IntN(10) {
	case 0:
		return pick("", "-") + digits(21)
	case 1:
		return pick("", "-") + digits(9) + "." + digits(10)
	case 2:
		return pick("", "-") + digits(3) + "." + strings.Repeat("0", r.IntN(20)) + digits(20)
	case 3:
		bounds := []int{1 << 15, -1 << 15, 1 << 31, -1 << 31, 1 << 16, 1 << 32, 1 << 24, 1 << 53}
		return fmt.Sprint(r.IntN(5) - 2 + bounds[r.IntN(8)])
	case 4: // near the middle between two floats
		low := math.Ldexp(1+r.Float64(), r.IntN(80)-20)
		high := math.Nextafter(low, math.Inf(1))
		if r.IntN(2) == 0 {
			low, high = float64(float32(low)), float64(math.Nextafter32(float32(low), math.MaxFloat32))
		}
		sum := new(big.Float).SetPrec(60).Add(big.NewFloat(low), big.NewFloat(high))
		return sum.SetMantExp(sum, -1).Text('f', max(0, 15+r.IntN(4)-int(math.Log10(low))))
	case 5:
		return strconv.FormatFloat(r.NormFloat64()*100, 'f', -1, 64)
	case 6:
		return date
	case 7:
		return pick("t", "f", "1", "N", "true", "False", "yes", "on", "tru", "truee", "nalse",
			strings.Repeat("ab", r.IntN(100)),
			fmt.Sprintf("%08x-%04X-%04x-%04x-%012x",
				r.Uint32(), r.IntN(1<<16), r.IntN(1<<16), r.IntN(1<<16), r.Int64N(1<<48)))
	}
	zone := fmt.Sprintf("%s%02d", pick("+", "-"), r.IntN(18))
	return fmt.Sprintf("%s%s%02d:%02d:%02d", date, pick(" ", "T"), r.IntN(26), r.IntN(62), r.IntN(62)) +
		pick("", "."+digits(8)) + pick("", "Z", zone, fmt.Sprintf("%s%s%02d", zone, pick(":", ":", ""), r.IntN(62)))
}

func TestQuickKernelMatchesTheEncoders(t *testing.T) {
	b, r := newBench(t), rand.New(rand.NewPCG(1, 2))
	for range 30_000 {
		value := []byte(randomValue(r))
		if len(value) > 0 && r.IntN(3) == 0 {
			const marks = "-+,./: e_ZT@`Gg\x7f\x01\x10"
			value[r.IntN(len(value))] = marks[r.IntN(len(marks))]
		}
		for _, sql := range quickTypes {
			b.takes(t, sql, string(value), r.IntN(quickSlack))
		}
	}
}

// Rows mix what the kernel takes, leaves to an encoder, and declines, and buffers fill up at any point.
func TestQuickWriterMatchesThePlainOne(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	types := append([]string{"jsonb", "interval", "boolean", "uuid"}, quickTypes...)
	for range 300 {
		columns, b := make([]batch.Column, r.IntN(6)), &batch.Batch{}
		for i := range columns {
			columns[i] = batch.Column{Name: fmt.Sprint(i), Field: i, Type: pgtype.ParseType(types[r.IntN(len(types))])}
		}
		for range r.IntN(20) {
			b.Rows = append(b.Rows, batch.Row{First: uint32(len(b.Fields)), Count: uint32(len(columns))})
			for _, c := range columns {
				var value string
				for ok := false; !ok; ok = ok || r.IntN(2000) == 0 {
					value = randomValue(r)
					_, ok = pgtype.For(c.Type, steadyZone)(nil, []byte(value))
					ok = ok && r.IntN(2) == 0
				}
				kind := []batch.Kind{batch.Bare, batch.Quoted, batch.Null}[r.IntN(3)]
				b.Fields = append(b.Fields, b.Adopt(append(b.Data, value...), kind))
			}
		}
		columns = append(columns, batch.Column{Field: NoField})[:len(columns)+r.IntN(2)]
		plain := NewBinary(columns, steadyZone).(*binaryWriter)
		want, wantRows, wantColumn := plain.appendPlainly([]byte("x"), b)
		got, rows, column := NewBinary(columns, steadyZone).Append(append(make([]byte, 0, r.IntN(999)), 'x'), b)
		if !bytes.Equal(got, want) || rows != wantRows || column.Name != wantColumn.Name {
			t.Fatalf("%v in %q: got %d rows, %x; want %d, %x", columns, b.Data, rows, got, wantRows, want)
		}
	}
}

func FuzzQuickKernel(f *testing.F) {
	for _, seed := range []string{"-12345.6780", "2021-03-04", "32768", "2021-03-04T10:20:30.123+05:30"} {
		f.Add(seed, uint8(40))
	}
	b := newBench(f)
	f.Fuzz(func(t *testing.T, value string, offset uint8) {
		for _, sql := range quickTypes {
			b.takes(t, sql, value, int(offset)%quickSlack)
		}
	})
}
