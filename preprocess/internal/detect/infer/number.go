package infer

import "strconv"

// The digits that numeric holds before and after the point.
const (
	maxWholeDigits = 131072
	maxScale       = 16383
)

// number is a value split as in -12.50e+3.
type number struct {
	sign, exponentSign        byte
	whole, fraction, exponent []byte
	hasPoint                  bool
}

// splitNumber reads the number at the start of v and returns what follows it.
func splitNumber(v []byte) (n number, rest []byte) {
	n.sign, v = cutSign(v)
	n.whole, v = cutDigits(v)
	if n.hasPoint = len(v) > 0 && v[0] == '.'; n.hasPoint {
		n.fraction, v = cutDigits(v[1:])
	}
	if len(v) > 0 && v[0]|0x20 == 'e' {
		sign, after := cutSign(v[1:])
		if digits, after := cutDigits(after); len(digits) > 0 {
			n.exponentSign, n.exponent, v = sign, digits, after
		}
	}
	return n, v
}

func cutSign(v []byte) (sign byte, rest []byte) {
	if len(v) > 0 && (v[0] == '-' || v[0] == '+') {
		return v[0], v[1:]
	}
	return 0, v
}

func cutDigits(v []byte) (digits, rest []byte) {
	i := 0
	for i < len(v) && isDigit(v[i]) {
		i++
	}
	return v[:i], v[i:]
}

// typeOfPlain returns the type of a number in the server's spelling: text if a
// number type would drop part of it, and noType if v is not a number.
// inJSON says that v is known to be a number, and so is not a code like 12E3.
func typeOfPlain(v []byte, inJSON bool) sqlType {
	n, rest := splitNumber(v)
	switch {
	case len(rest) > 0 || len(n.whole)+len(n.fraction) == 0:
		return noType
	case n.sign == '+',
		n.sign == '-' && allZero(n.whole) && allZero(n.fraction),
		len(n.whole) > 1 && n.whole[0] == '0',
		n.hasPoint && len(n.fraction) == 0,
		n.exponent != nil && !n.hasPoint && n.exponentSign == 0 && !inJSON,
		!n.fitsNumeric():
		return textType
	case n.hasPoint || n.exponent != nil:
		return numericType
	case n.fitsInteger("2147483647", "2147483648"):
		return integerType
	case n.fitsInteger("9223372036854775807", "9223372036854775808"):
		return bigintType
	}
	return numericType
}

// fitsInteger compares the digits, which have no leading zero, with the limit for their sign.
func (n *number) fitsInteger(positive, negative string) bool {
	limit := positive
	if n.sign == '-' {
		limit = negative
	}
	return len(n.whole) < len(limit) || len(n.whole) == len(limit) && string(n.whole) <= limit
}

func (n *number) fitsNumeric() bool {
	exponent := 0
	if n.exponent != nil {
		if len(n.exponent) > 6 {
			return false
		}
		exponent, _ = strconv.Atoi(string(n.exponent)) // a few digits cannot fail
		if n.exponentSign == '-' {
			exponent = -exponent
		}
	}
	return len(n.whole)+exponent <= maxWholeDigits && len(n.fraction)-exponent <= maxScale
}

func allZero(digits []byte) bool {
	for _, d := range digits {
		if d != '0' {
			return false
		}
	}
	return true
}
