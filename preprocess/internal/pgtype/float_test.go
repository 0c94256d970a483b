package pgtype

import (
	"math"
	"math/big"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// decimalSyntax captures the digits, the fraction and the exponent.
var decimalSyntax = regexp.MustCompile(`^[-+]?(\d+|\d*\.(\d+)|\d+\.)(?:[eE]([-+]?\d{1,4}))?$`)

func TestNonFiniteFloats(t *testing.T) {
	checkFields(t, encodeFloat4, map[string]string{"NaN": "7fc00000", "+inf": "7f800000", " -Infinity": "ff800000"})
	checkFields(t, encodeFloat8, map[string]string{"nan": "7ff8000000000000", "INFINITY": "7ff0000000000000", "-inf": "fff0000000000000"})
	checkDeclined(t, encodeFloat8, "-nan", "nan(1)", "infin")
}

// wantFloat is what the server stores for a finite number, by way of strconv.
func wantFloat(src string, size int) (int64, bool) {
	parts := decimalSyntax.FindStringSubmatch(src)
	v, err := strconv.ParseFloat(src, size)
	if parts == nil || err != nil || v == 0 && strings.ContainsAny(parts[1], "123456789") {
		return 0, false
	}
	if size == 32 {
		return int64(int32(math.Float32bits(float32(v)))), true
	}
	return int64(math.Float64bits(v)), true
}

func checkFloat(t *testing.T, src string) {
	t.Helper()
	for size, encoder := range map[int]Encoder{32: encodeFloat4, 64: encodeFloat8} {
		want, wantOK := wantFloat(strings.Trim(src, blanks), size)
		if got, ok := encode(t, encoder, src); ok != wantOK || ok && signed(got) != want {
			t.Errorf("%q in %d bits: got %x, %t; want %x, %t", src, size, got, ok, want, wantOK)
		}
	}
}

func FuzzFloat(f *testing.F) {
	for _, src := range []string{
		"", "-", ".", "e1", "1e", "1e+", "1.2.3", "1_0", "0x10", "0", "-0", "0e9999", ".5", "5.", " +1.5E3 ", "1e23",
		"9007199254740993", "9007199254740993.0000001", "18446744073709551617", "0.00012345678901234567",
		"1.7976931348623158e308", "1.7976931348623159e308", "2.2250738585072011e-308", "5e-324", "2e-324", "1e-400",
		"3.4028235677973366e38", "3.4028236e38", "1e-45", "7e-46", "16777217", "0.99999999999999999",
		"7.038531e-26", "1.000000059604644776", // these go wrong if rounded to float8 first
	} {
		f.Add(src)
	}
	f.Fuzz(func(t *testing.T, src string) {
		if len(src) <= 800 && parseNonFinite(trim([]byte(src))) == finite {
			checkFloat(t, src)
		}
	})
}

func TestFloatsNearlyHalfway(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 4000 {
		v := math.Float64frombits(r.Uint64N(0x7fe << 52))
		middle := new(big.Float).SetPrec(64).Add(big.NewFloat(v), big.NewFloat(math.Nextafter(v, math.MaxFloat64)))
		checkFloat(t, middle.SetMantExp(middle, -1).Text('e', 15+r.IntN(4)))

		short := math.Float32frombits(r.Uint32N(0x7f << 24))
		between := (float64(short) + float64(math.Nextafter32(short, math.MaxFloat32))) / 2
		checkFloat(t, strconv.FormatFloat(between, 'e', 7+r.IntN(12), 64))
	}
}

func TestPowersAreRoundedDown(t *testing.T) {
	for power := minPower; power <= maxPower; power++ {
		exact, _ := new(big.Rat).SetString("1e" + strconv.Itoa(power))
		v := new(big.Float).SetPrec(64).SetMode(big.ToZero).SetRat(exact)
		// Scaling by the exponent that nearestFloat assumes checks that too.
		if want, _ := v.SetMantExp(v, 63-power*217706>>16).Uint64(); powers[power-minPower] != want {
			t.Errorf("1e%d: got %x, want %x", power, powers[power-minPower], want)
		}
	}
}
