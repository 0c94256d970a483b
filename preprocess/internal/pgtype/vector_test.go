package pgtype

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func TestVector(t *testing.T) {
	checkFields(t, vector{}.encode, map[string]string{" [ 1 , -0.0 ] ": "0002 0000 3f800000 80000000"})
	checkDeclined(t, vector{}.encode, "", "[", "[]", "[1,]", "[,1]", "[1]]", "[NaN]", "[inf]", "[1e39]", "{1}",
		"[0"+strings.Repeat(",0", maxDimensions)+"]")
	checkDeclined(t, vector{dimensions: 2}.encode, "[1]", "[1,2,3]")
}

// checkElement puts an element where the kernel meets it, and compares the result with strconv's.
func checkElement(t *testing.T, element string) {
	t.Helper()
	want, wantOK := wantFloat(strings.Trim(element, blanks), 32)
	field, ok := vector{}.encode(nil, []byte("["+element+",0."+strings.Repeat("0", 40)+"]"))
	if ok != wantOK || ok && signed(field[vectorHeader:][:4]) != want {
		t.Errorf("%q: got %x, %t; want %x, %t", element, field, ok, want, wantOK)
	}
}

func FuzzVectorElement(f *testing.F) {
	for _, element := range []string{
		"", " ", "-", "0.", "-0.0", " -0.5", "  0.5", "- 0.5", "0.5 ", "0..5", "0.5.", ":.5", "0.5e1", "0.12345678",
		"0.123456789", "0.12345678x", "9.999999999999999", "0.000000000000001", "0.1234567890123456", "0.5é",
		"5", "55", "5-", "-.5", "0." + strings.Repeat("0", 28) + "1", " -9." + strings.Repeat("9", 27),
		"0." + strings.Repeat("1", 30),
	} {
		f.Add(element)
	}
	f.Fuzz(func(t *testing.T, element string) {
		if len(element) <= 800 && !strings.Contains(element, ",") {
			checkElement(t, element)
		}
	})
}

func TestVectorElementsBetweenTwoFloats(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		low := 10 * r.Float32() / float32(int(1)<<r.IntN(4))
		middle := (float64(low) + float64(math.Nextafter32(low, 11))) / 2
		checkElement(t, strconv.FormatFloat(middle, 'f', 12+r.IntN(20), 64))
	}
}

func TestHalfvecRoundsTwice(t *testing.T) {
	// The first is above the middle between two halves, but its nearest float4 is the middle itself.
	checkFields(t, vector{}.encodeHalf, map[string]string{"[1.00048828126,-65519,1e-8]": "0003 0000 3c00 fbff 0000"})
	checkDeclined(t, vector{}.encodeHalf, "[65520]", "[65519.999]", "[-1e10]", "[NaN]")
}

func TestNearestHalfAroundEveryMiddle(t *testing.T) {
	value := func(half int) float64 {
		exponent, fraction := half>>10, half&1023
		if exponent == 0 {
			return math.Ldexp(float64(fraction), -24)
		}
		return math.Ldexp(float64(1024+fraction), exponent-25)
	}
	for low := range 0x7c00 {
		middle := math.Float32bits(float32((value(low) + value(low+1)) / 2))
		for float4, want := range map[uint32]int{middle - 1: low, middle: low + low&1, middle + 1: low + 1} {
			if got, ok := nearestHalf(float4); ok != (want < 0x7c00) || ok && int(got) != want {
				t.Fatalf("%x: got %x, %t; want %x", float4, got, ok, want)
			}
		}
	}
}
