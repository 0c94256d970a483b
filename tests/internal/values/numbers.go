package values

import (
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

const numberAlphabet = "00123456789+-..eE_x ,/:é"

var (
	oddNumbers = list("| |+|-|.|-.|e|1e|1e+|e1|.e1|1.e1|1e 3|1e1.5|--1|+-1|- 1|1 2|1,000|1.2.3|1_000|1__0|_1|1_|1.0_1|" +
		"0x1F|0o17|0b11|0x1p-2|1.0|1e3|1d3|1f|\v1|1\f|\u00a01|１|-nan|+nan|nan(1)|infin|infinityy|in|- inf|" +
		"1e9999|1e-9999|0e9999|0e-9999|1e00001|1e131071|1e131072|1e-16383|1e-16384|1e99999999999999999999")
	nonFinite = list("NaN|nan|NAN| NaN |Infinity|-Infinity|+Infinity|infinity|inf|-inf|+INF")
)

func (g generator) numberCases() []Case {
	numeric := family{
		ordinary: g.numeric,
		always:   slices.Concat(nonFinite, list("0|-0|-0.0|0.000|.5|5.|-.5|+1|1.50e1|10000|0.0001|0.00001|99999999.99999999|1e1000|1e-1000")),
		odd: slices.Concat(oddNumbers, list("9999999999.994|9999999999.995|0.005|-0.005|-0.004|0.99995|12344.5"), []string{
			strings.Repeat("9", 16383), strings.Repeat("9", 16384), "." + strings.Repeat("1", 16382), "." + strings.Repeat("1", 16384),
		}),
		alphabet: numberAlphabet,
	}
	within := func(whole, fraction int) family {
		return numeric.with(func() string {
			return g.pad(g.pick("", "-") + "0" + g.digits(0, whole) + "." + g.digits(0, fraction))
		})
	}
	return []Case{
		g.newCase("bool", "boolean", g.bools()),
		g.newCase("int2", "smallint", g.ints(16)),
		g.newCase("int4", "integer", g.ints(32)),
		g.newCase("int8", "bigint", g.ints(64)),
		g.newDomain("positive_int", "integer CHECK (VALUE > 0)", g.ints(32).with(g.positive)),
		g.newCase("float4", "real", g.floats(32)),
		g.newCase("float8", "double precision", g.floats(64)),
		g.newCase("numeric", "numeric", numeric),
		g.newCase("numeric_12_2", "numeric(12,2)", within(9, 5)),
		g.newCase("numeric_5", "numeric(5)", within(4, 2)),
		g.newCase("numeric_38_18", "numeric(38,18)", within(19, 22)),
		g.newDomain("small_amount", "numeric(6,2) CHECK (abs(VALUE) <= 100)", within(2, 4)),
	}
}

func (g generator) bools() family {
	words := list("t|f|true|false|y|n|yes|no|on|off|1|0")
	return family{
		ordinary: func() string {
			word := g.pick(words...)
			return g.pad(g.pick(word, strings.ToUpper(word), strings.ToUpper(word[:1])+word[1:]))
		},
		odd:      list("| |tr|tru|fals|ye|o|of|01|2|-1|truee|t t|null|\x10|\x11|\vt"),
		alphabet: "tfynoeasTF01 ",
	}
}

func (g generator) positive() string { return strconv.Itoa(g.between(1, 1e6)) }

func (g generator) ints(bits int) family {
	least := int64(-1) << (bits - 1)
	return family{
		ordinary: func() string {
			v := int64(g.Uint64()) >> g.between(64-bits, 63)
			if v >= 0 && g.oneIn(10) {
				return g.pick("+", "0", "000") + strconv.FormatInt(v, 10)
			}
			return g.pad(strconv.FormatInt(v, 10))
		},
		always: []string{"0", "-0", "+0", strconv.FormatInt(least, 10), strconv.FormatInt(^least, 10), strings.Repeat("0", 30) + "7"},
		odd: slices.Concat(oddNumbers, list("32768|-32769|65536|2147483648|-2147483649|4294967296|9223372036854775808|"+
			"-9223372036854775809|9999999999999999999|18446744073709551616|18446744073709551617|NaN")),
		alphabet: numberAlphabet,
	}
}

func (g generator) numeric() string {
	width := []int{4, 8, 10, 40}[g.IntN(4)]
	s := g.pick("", "", "-") + g.digits(1, width)
	if !g.oneIn(4) {
		s += "." + g.digits(1, width)
	}
	if g.oneIn(6) {
		s += g.pick("e", "E", "e+", "e-", "E-0") + strconv.Itoa(g.IntN(40))
	}
	return g.pad(s)
}

func (g generator) floats(bits int) family {
	// neighbours returns a finite float, of any size, and the next one.
	neighbours := func() (float64, float64) {
		if bits == 32 {
			v := g.Uint32N(0x7f7fffff)
			return float64(math.Float32frombits(v)), float64(math.Float32frombits(v + 1))
		}
		v := g.Uint64N(0x7fefffffffffffff)
		return math.Float64frombits(v), math.Float64frombits(v + 1)
	}
	return family{
		ordinary: func() string {
			low, high := neighbours()
			switch g.IntN(5) {
			case 0:
				return g.pad(g.pick("", "-", "+") + strconv.FormatFloat(low, 'g', -1, bits))
			case 1:
				// Nearly halfway, where rounding twice or carelessly shows.
				middle := new(big.Float).SetPrec(64).Add(big.NewFloat(low), big.NewFloat(high))
				return middle.SetMantExp(middle, -1).Text('e', g.between(15, 24))
			case 2:
				return strconv.FormatFloat(g.NormFloat64()*1e3, 'f', g.IntN(7), 64)
			case 3:
				return g.digits(1, 12) + "." + g.digits(0, 12) + g.pick("", "", "E5", "e-07", "e+12")
			}
			return strconv.FormatFloat(g.Float64()*100, 'g', -1, 64)
		},
		always: slices.Concat(nonFinite, list("0|-0|-0.0|0e999|.5|5.|1e23|16777217|9007199254740993|3.4028235e38|1e-45|1.17549435e-38|"+
			"1.00000005960464477539062500001|7.038531e-26|0.00012345678901234567")),
		odd: slices.Concat(oddNumbers, list("3.4028235677973366e38|3.4028236e38|1e39|7.1e-46|7e-46|1e-46|1.7976931348623157e308|"+
			"1.7976931348623158e308|1.7976931348623159e308|1e309|2.2250738585072011e-308|2.2250738585072014e-308|5e-324|"+
			"2.4703282292062328e-324|2.4703282292062327e-324|-1e-400"), []string{"1" + strings.Repeat("0", 900) + "e-900"}),
		alphabet: numberAlphabet,
	}
}
