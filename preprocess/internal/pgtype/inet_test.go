package pgtype

import (
	"net"
	"net/netip"
	"strings"
	"testing"
)

func TestInet(t *testing.T) {
	checkFields(t, encodeInet, map[string]string{
		"10.1.2.3":       "02 20 00 04 0a010203",
		"10.1.2.3/8":     "02 08 00 04 0a010203",
		"::ffff:1.2.3.4": "03 80 00 10 00000000 00000000 0000ffff 01020304",
	})
	checkDeclined(t, encodeInet, "", "10/8", "010.1.2.3", "1.2.3.4/33", "1.2.3.4/08", " 1.2.3.4", "fe80::1%eth0", "::1/129")
}

func TestCIDR(t *testing.T) {
	checkFields(t, encodeCIDR, map[string]string{
		"10.0.0.0":      "02 20 01 04 0a000000",
		"2001:DB8::/32": "03 20 01 10 20010db8 00000000 00000000 00000000",
	})
	checkDeclined(t, encodeCIDR, "10.1.2.3/8", "::1/64", "10.1")
}

func FuzzInet(f *testing.F) {
	for _, src := range []string{"1.2.3.4", "1.2.3.4/0", "::", "1::2/64", "::ffff:1.2.3.4/120", "::1%a"} {
		f.Add(src)
	}
	f.Fuzz(func(t *testing.T, src string) {
		got, ok := encode(t, encodeInet, src)
		if !ok {
			return
		}
		addr, _ := netip.AddrFromSlice(got[4:])
		host, _, hasMask := strings.Cut(src, "/")
		bits := addr.BitLen()
		if hasMask {
			bits = netip.MustParsePrefix(src).Bits()
		}
		if !net.ParseIP(host).Equal(got[4:]) || int(got[1]) != bits || (got[0] == familyIPv6) != strings.Contains(src, ":") {
			t.Errorf("%q: got %x", src, got)
		}
	})
}
