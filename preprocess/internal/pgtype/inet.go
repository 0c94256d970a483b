package pgtype

import (
	"bytes"
	"net/netip"
)

// The address families of the binary form.
const (
	familyIPv4 = 2
	familyIPv6 = 3
)

func encodeInet(dst, src []byte) ([]byte, bool) {
	prefix, ok := parsePrefix(src)
	if !ok {
		return dst, false
	}
	return appendPrefix(dst, prefix, 0), true
}

func encodeCIDR(dst, src []byte) ([]byte, bool) {
	prefix, ok := parsePrefix(src)
	if !ok || prefix != prefix.Masked() {
		return dst, false
	}
	return appendPrefix(dst, prefix, 1), true
}

// parsePrefix reads a whole address with an optional mask length. Shortened
// forms such as 10/8 and leading zeros are left to the server.
func parsePrefix(src []byte) (netip.Prefix, bool) {
	if bytes.IndexByte(src, '%') >= 0 { // netip would keep a zone, and the server takes none
		return netip.Prefix{}, false
	}
	if bytes.IndexByte(src, '/') >= 0 {
		prefix, err := netip.ParsePrefix(borrow(src))
		return prefix, err == nil
	}
	addr, err := netip.ParseAddr(borrow(src))
	return netip.PrefixFrom(addr, addr.BitLen()), err == nil
}

func appendPrefix(dst []byte, prefix netip.Prefix, isCIDR byte) []byte {
	if prefix.Addr().Is4() {
		a := prefix.Addr().As4()
		return append(dst, 0, 0, 0, 8, familyIPv4, byte(prefix.Bits()), isCIDR, 4, a[0], a[1], a[2], a[3])
	}
	a := prefix.Addr().As16()
	return append(append(dst, 0, 0, 0, 20, familyIPv6, byte(prefix.Bits()), isCIDR, 16), a[:]...)
}
