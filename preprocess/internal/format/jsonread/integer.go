package jsonread

import "bytes"

// maxIntegerDigits is the length of the largest bigint.
const maxIntegerDigits = 19

// appendInteger appends a JSON number such as 5.0 or 1e3 as plain digits. One
// that is not whole, or is too long for any integer type, is appended as it
// stands for the server to refuse.
func appendInteger(dst, number []byte) []byte {
	unsigned := bytes.TrimPrefix(number, []byte("-"))
	end := skipDigits(unsigned, 0)
	whole, fraction := unsigned[:end], unsigned[:0]
	if peek(unsigned, end) == '.' {
		end = skipDigits(unsigned, end+1)
		fraction = bytes.TrimRight(unsigned[len(whole)+1:end], "0")
	}

	// The value is the digits of whole and fraction, followed by this many zeros.
	zeros := exponentOf(unsigned[end:]) - int64(len(fraction))
	if len(fraction) == 0 {
		trimmed := bytes.TrimRight(whole, "0")
		whole, zeros = trimmed, zeros+int64(len(whole)-len(trimmed))
	} else if whole[0] == '0' {
		whole, fraction = nil, bytes.TrimLeft(fraction, "0")
	}
	digits := int64(len(whole) + len(fraction))
	if digits == 0 {
		return append(dst, '0')
	}
	if zeros < 0 || digits+zeros > maxIntegerDigits {
		return append(dst, number...)
	}
	dst = append(dst, number[:len(number)-len(unsigned)]...)
	dst = append(append(dst, whole...), fraction...)
	for range zeros {
		dst = append(dst, '0')
	}
	return dst
}

// exponentOf reads text such as "e-3", or nothing. It stops growing far beyond
// the number of digits that a record can hold.
func exponentOf(text []byte) (exponent int64) {
	for _, c := range text {
		if isDigit(c) {
			exponent = min(exponent*10+int64(c-'0'), 1<<40)
		}
	}
	if peek(text, 1) == '-' {
		return -exponent
	}
	return exponent
}
