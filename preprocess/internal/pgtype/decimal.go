package pgtype

// decimal is a number as written: digits, a point, digits and an exponent.
type decimal struct {
	negative        bool
	whole, fraction []byte
	exponent        int
}

// parse reads the syntax that numeric and the floats share on every server.
func (d *decimal) parse(src []byte) bool {
	src, d.negative = cutSign(src)
	d.whole = src[:countDigits(src)]
	rest, found := cutByte(src[len(d.whole):], '.')
	if found {
		d.fraction = rest[:countDigits(rest)]
		rest = rest[len(d.fraction):]
	}
	if len(d.whole)+len(d.fraction) == 0 {
		return false
	}
	if len(rest) == 0 {
		return true
	}
	var ok bool
	d.exponent, ok = parseExponent(rest)
	return ok
}

// parseExponent reads all of src, which is not empty, as an exponent such as "e-07".
func parseExponent(src []byte) (int, bool) {
	digits, negative := cutSign(src[1:])
	rest, v, count := cutDigits(digits)
	if negative {
		v = -v
	}
	return int(v), src[0]|0x20 == 'e' && len(rest) == 0 && count >= 1 && count <= 4
}

// nonFinite names the numbers that have no digits.
type nonFinite uint8

const (
	finite nonFinite = iota
	notANumber
	plusInfinity
	minusInfinity
)

// parseNonFinite returns finite for anything else. That includes a signed NaN,
// which numeric refuses and the floats leave to the C library.
func parseNonFinite(src []byte) nonFinite {
	word, negative := cutSign(src)
	switch {
	case isWord(src, "nan"):
		return notANumber
	case !isWord(word, "inf") && !isWord(word, "infinity"):
		return finite
	case negative:
		return minusInfinity
	}
	return plusInfinity
}
