package pgtype

import (
	"strconv"
	"strings"
	"testing"
)

const blanks = " \t\n\r"

func FuzzInt(f *testing.F) {
	for _, src := range []string{
		"", " ", "-", "+", "-0", "+7", " 7\t", "--7", "7 7", "1_000", "0x1F", "1.0", "1e3", "/", ":", "1é",
		"32767", "32768", "-32768", "-32769", "2147483647", "2147483648", "-2147483648", "-2147483649",
		"9223372036854775807", "9223372036854775808", "-9223372036854775808", "-9223372036854775809",
		"9999999999999999999", "18446744073709551617", "000000000000000000000000000000000012",
	} {
		f.Add(src)
	}
	const digits = "12345678909876543210"
	for n := 1; n <= len(digits); n++ {
		f.Add(digits[:n])
		f.Add("-" + digits[:n])
		f.Add(digits[:n/2] + "x" + digits[n/2:n])
	}
	f.Fuzz(func(t *testing.T, src string) {
		for size, encoder := range map[int]Encoder{16: encodeInt2, 32: encodeInt4, 64: encodeInt8} {
			want, err := strconv.ParseInt(strings.Trim(src, blanks), 10, size)
			got, ok := encode(t, encoder, src)
			if ok != (err == nil) || ok && (len(got) != size/8 || signed(got) != want) {
				t.Errorf("%q in %d bits: got %x, %t; want %d, %v", src, size, got, ok, want, err)
			}
		}
	})
}
