package normalize

import (
	"time"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// The seconds from 1970 to the start of the year 1 and to the end of the year 9999.
const (
	minEpoch = -62135596800
	maxEpoch = 253402300799
)

// decimal is a number in the server's spelling, kept as digits so that none is lost.
type decimal struct {
	negative        bool
	whole, fraction []byte
	exponent        int
}

func parseDecimal(value []byte) (d decimal, ok bool) {
	c := cursor(trim(value))
	if isSign(c.peek(0)) {
		d.negative = c.take(1)[0] == '-'
	}
	d.whole = c.digits()
	if c.accept('.') {
		d.fraction = c.digits()
	}
	if len(c) <= len("e+000") && isExponent(c) {
		c.take(1)
		sign := 1
		if isSign(c[0]) && c.take(1)[0] == '-' {
			sign = -1
		}
		d.exponent = sign * atoi(c.digits())
	}
	return d, len(c) == 0 && len(d.whole)+len(d.fraction) > 0
}

// digit returns digit i of the number as written, with zeros beyond both ends.
func (d *decimal) digit(i int) int64 {
	switch {
	case i < 0 || i >= len(d.whole)+len(d.fraction):
		return 0
	case i < len(d.whole):
		return int64(d.whole[i] - '0')
	}
	return int64(d.fraction[i-len(d.whole)] - '0')
}

// appendEpoch appends the UTC time that lies d units after the start of 1970.
func appendEpoch(dst []byte, d *decimal, unit string, base baseType) ([]byte, *fault.Error) {
	point := len(d.whole) + d.exponent // digits that count whole seconds
	switch unit {
	case "ms":
		point -= 3
	case "us":
		point -= 6
	}
	var seconds, fraction int64
	for i := 0; i < point && seconds <= maxEpoch; i++ {
		seconds = seconds*10 + d.digit(i)
	}
	for i := range maxFraction {
		fraction = fraction*10 + d.digit(point+i)
	}
	const one = 1e18 // a second, in units of fraction
	if d.negative {
		if seconds = -seconds; fraction > 0 {
			seconds, fraction = seconds-1, one-fraction
		}
	}
	if seconds < minEpoch || seconds > maxEpoch {
		return dst, fault.New(fault.BadDatetime, "epoch time in %s is outside the years 1 to 9999", unit).
			WithHint("Check the unit in option epoch: s, ms or us.")
	}
	t := time.Unix(seconds, 0).UTC()
	year, month, day := t.Date()
	dst = civil{year, int(month), day}.appendISO(dst)
	if base == date {
		return dst, nil
	}
	var c clock
	c.hour, c.minute, c.second = t.Clock()
	dst = c.appendISO(append(dst, ' '))
	if fraction > 0 {
		dst = append(dst, '.')
	}
	for place := int64(one / 10); fraction > 0; place /= 10 {
		dst = append(dst, byte('0'+fraction/place))
		fraction %= place
	}
	if base == timestamptz {
		dst = append(dst, "+00:00"...)
	}
	return dst, nil
}
