package values

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

var oddVectors = slices.Concat(
	list("|[|]|[]|[ ]|[,]|[1,]|[,1]|[1,,2]|[1 2]|[1]x|[1]]|[[1]]|[1],[2]|1,2|{1,2}|(1,2)|[1;2]|[1,2|[null]|[\"1\"]|"+
		"[NaN]|[nan,1,2]|[1,2,inf]|[-Infinity]|[1e39]|[3.4028235e38]|[3.4028236e38]|[1e-46]|[0x10]|[1_0]|[1e]|[- 1]|"+
		"[65504]|[65519.99]|[65519.999]|[65520]|[-65520]|[1,2]|[1,2,3,4]|\v[1]|[1\f]|[1]\v|[\u00a01]"),
	[]string{zeros(16000), zeros(16001), zeros(1<<16 + 1)})

func zeros(n int) string { return "[0" + strings.Repeat(",0", n-1) + "]" }

func (g generator) vectorCases() (cases []Case) {
	for _, kind := range []struct {
		name    string
		element func() string
	}{{"vector", g.vectorElement}, {"halfvec", g.halfvecElement}} {
		sqlType := ExtensionSchema + "." + kind.name
		free := family{
			ordinary: func() string { return g.vector(g.between(1, 40), kind.element) },
			always: []string{
				"[0]", "[-0,-0.0,+1,.5,5.,1E2]", " [ 1 ,\n\t2 ] ", "[1e-45,1e-8,6e-8]", g.vector(768, kind.element),
			},
			odd:      oddVectors,
			alphabet: "[],,  -+..e0019",
		}
		three := free.with(func() string { return g.vector(3, kind.element) })
		cases = append(cases,
			g.newCase(kind.name, sqlType, free),
			g.newCase(kind.name+"_3", sqlType+"(3)", three),
			g.newDomain(kind.name+"_domain", sqlType+"(3)", three),
			g.newArray(kind.name+"_array", sqlType+"(3)", "", three.ordinary))
	}
	return cases
}

func (g generator) vector(dimensions int, element func() string) string {
	elements := make([]string, dimensions)
	for i := range elements {
		elements[i] = g.pick("", "-") + element()
	}
	return g.pad("[" + strings.Join(elements, g.pick(",", ",", ", ", " ,\n  ")) + "]")
}

func (g generator) vectorElement() string {
	switch g.IntN(4) {
	case 0:
		return fmt.Sprint(math.Float32frombits(g.Uint32N(0x7f800000)))
	case 1:
		// Nearly halfway between two floats, in few enough digits for the fastest path.
		low := 10 * g.Float32()
		middle := (float64(low) + float64(math.Nextafter32(low, 11))) / 2
		return strconv.FormatFloat(middle, 'f', g.between(12, 30), 64)
	}
	return g.embeddingElement()
}

func (g generator) halfvecElement() string {
	if g.oneIn(2) {
		return g.embeddingElement()
	}
	// Halfway between two floats of 16 bits, or so near it that rounding to a float4 first changes the result.
	middle := math.Ldexp(float64(g.IntN(2047))+0.5, g.between(-24, 5))
	middle *= 1 + float64(g.between(-2, 2))*4e-8
	return strconv.FormatFloat(middle, "fg"[g.IntN(2)], -1, 64)
}

// embeddingElement returns a small number as programs print them: a float4, a float8 or so many decimals.
func (g generator) embeddingElement() string {
	v := math.Abs(g.NormFloat64() * 0.036)
	return g.pick(fmt.Sprint(float32(v)), fmt.Sprint(v), strconv.FormatFloat(v, 'f', g.IntN(18), 64))
}
