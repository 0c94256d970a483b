package pgtype

import (
	"strings"
	"testing"
)

func TestGeometry(t *testing.T) {
	const a, b = "000000000000f03f000000000000f03f", "00000000000000400000000000000040"
	const line, polygon = "0102000000", "010300000001000000"
	for _, wkb := range []string{
		"0101000020e6100000" + a,
		"0000000bb9" + a + b, // big-endian, with Z and M by ISO's number
		line + "00000000",
		line + "02000000" + a + b,
		polygon + "04000000" + a + b + b + a,
	} {
		checkFields(t, encodeGeometry, map[string]string{wkb: wkb, strings.ToUpper(wkb): wkb})
		checkDeclined(t, encodeGeometry, wkb+"00", wkb[:len(wkb)-2], " "+wkb, "SRID=4326;"+wkb)
	}
	checkDeclined(t, encodeGeometry, "", "0", "POINT(1 1)", line+"ffffffff", "010800000000000000",
		line+"01000000"+a, polygon+"03000000"+a+b+a, polygon+"04000000"+a+b+b+b,
		strings.Repeat("010700000001000000", 100)+line+"00000000")
}
