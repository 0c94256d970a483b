package values

import (
	"fmt"
	"net/netip"
	"strings"
)

func (g generator) addressCases() []Case {
	return []Case{
		g.newCase("uuid", "uuid", g.uuids()),
		g.newCase("inet", "inet", g.networks(false)),
		g.newCase("cidr", "cidr", g.networks(true)),
	}
}

func (g generator) uuids() family {
	const sample = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
	return family{
		ordinary: func() string {
			b := g.bytes(16)
			s := fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
			return g.pick(s, s, strings.ToUpper(s), "{"+s+"}", fmt.Sprintf("%x", b))
		},
		odd: []string{
			"", "{}", " " + sample, sample + " ", "{" + sample, sample + "}", sample + "-", "urn:uuid:" + sample,
			"{{" + sample + "}}", "a0ee-bc99-9c0b-4ef8-bb6d-6bb9-bd38-0a11", sample[:34] + "é",
		},
		alphabet: "09afAFgG/:@`-{} \x10",
	}
}

func (g generator) networks(masked bool) family {
	return family{
		ordinary: func() string {
			data := g.bytes([]int{4, 16}[g.IntN(2)])
			start := g.IntN(len(data))
			clear(data[start:g.between(start, len(data))])
			addr, _ := netip.AddrFromSlice(data)
			if g.oneIn(3) {
				return g.pick(addr.String(), addr.String(), strings.ToUpper(addr.StringExpanded()))
			}
			prefix := netip.PrefixFrom(addr, g.IntN(addr.BitLen()+1))
			if masked {
				prefix = prefix.Masked()
			}
			return prefix.String()
		},
		always: list("0.0.0.0|0.0.0.0/0|10.0.0.0|224.0.0.0|240.0.0.0|255.255.255.255|::|::/0|::1|1::|::ffff:1.2.3.4|::1.2.3.4|::ffff:1.2.3.0/120"),
		odd: list("|10|10/8|10.1/16|10.1.2|1.2.3.4.|1.2.3.4.5|010.1.1.1|256.1.1.1|1.2.3.4/33|1.2.3.4/08|1.2.3.4/+8|1.2.3.4/|1.2.3.4/8|" +
			" 1.2.3.4|1.2.3.4 |0x01020304|::1/129|::1/64|::1/064|fe80::1%eth0|:::|1::2::3|:1|1:|1:2:3:4:5:6:7::|::2:3:4:5:6:7:8|" +
			"1:2:3:4::5:6:7:8|1:2:3:4:5:6:1.2.3.4|1:2:3:4:5::1.2.3.4|::1.2.3|::01.2.3.4|00001::|[::1]|1:2:3:4:5:6:7::/112|1:2/32"),
		alphabet: "001259af.::/% ",
	}
}
