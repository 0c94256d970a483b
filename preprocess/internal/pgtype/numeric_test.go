package pgtype

import (
	"math/big"
	"strconv"
	"strings"
	"testing"
)

func TestNumeric(t *testing.T) {
	checkFields(t, encodeNumeric, map[string]string{
		"0":         "0000 0000 0000 0000",
		"-0.00":     "0000 0000 0000 0002",
		"-12345.60": "0003 0001 4000 0002 0001 0929 1770",
		"0.00001":   "0001 fffe 0000 0005 03e8",
		"1.50e1":    "0001 0000 0000 0001 000f",
		"1e8":       "0001 0002 0000 0000 0001",
		"NaN":       "0000 0000 c000 0000",
		"Infinity":  "0000 0000 d000 0000",
		" -inf ":    "0000 0000 f000 0000",
	})
	checkDeclined(t, encodeNumeric, "-nan", "0."+strings.Repeat("1", 7000)+"e-9999", strings.Repeat("1", 140000))
}

func FuzzNumeric(f *testing.F) {
	for _, src := range []string{"", "-", ".", ".5", "5.", "+1", " 1 ", "1e 3", "1_000", "0x1F", "1.2.3", "1,5", "0e5", "0e-5", "1.5E+300", "12e-301"} {
		f.Add(src)
	}
	for _, digits := range []string{"1234567891", "0000100000"} {
		for whole := range len(digits) {
			for fraction := range len(digits) {
				f.Add("-" + digits[:whole] + "." + digits[:fraction])
			}
			f.Add(digits[:whole])
		}
	}
	f.Fuzz(func(t *testing.T, src string) {
		got, ok := encode(t, encodeNumeric, src)
		src = strings.Trim(src, blanks)
		if len(src) > 1000 || parseNonFinite([]byte(src)) != finite {
			return
		}
		parts := decimalSyntax.FindStringSubmatch(src)
		if ok != (parts != nil) {
			t.Fatalf("%q: accepted %t", src, ok)
		}
		if !ok {
			return
		}
		exponent, _ := strconv.Atoi(parts[3]) // zero when there is none
		if scale := max(len(parts[2])-exponent, 0); signed(got[6:8]) != int64(scale) {
			t.Errorf("%q: got %x, want scale %d", src, got, scale)
		}
		if want, _ := new(big.Rat).SetString(src); numericValue(t, got).Cmp(want) != 0 {
			t.Errorf("%q: got %x", src, got)
		}
	})
}

func numericValue(t *testing.T, field []byte) *big.Rat {
	t.Helper()
	count, weight := signed(field[:2]), signed(field[2:4])
	if len(field) != 8+2*int(count) {
		t.Fatalf("%x: wrong count", field)
	}
	text := "0"
	if signed(field[4:6]) == numericMinus {
		text = "-0"
	}
	for i := 8; i < len(field); i += 2 {
		digit := signed(field[i : i+2])
		if digit < 0 || digit > 9999 {
			t.Fatalf("%x: digit out of range", field)
		}
		text += strconv.FormatInt(10000+digit, 10)[1:]
	}
	v, _ := new(big.Rat).SetString(text + "e" + strconv.FormatInt(4*(weight+1-count), 10))
	return v
}
