package values

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"slices"
	"strings"
)

// The kinds of geometry, by their numbers in well-known binary.
const (
	point = iota + 1
	lineString
	polygon
	multiPoint
	multiLineString
	multiPolygon
	collection
)

// Coordinates in little-endian hexadecimal.
const (
	hexZero      = "0000000000000000"
	hexMinusZero = "0000000000000080"
	hexOne       = "000000000000F03F"
	hexNaN       = "000000000000F87F"
	hexOrigin    = hexZero + hexZero
	hexPoint     = "0101000000" + hexOne + hexOne
	// hexCorners is a ring that lacks its last point.
	hexCorners = hexOrigin + hexOne + hexZero + hexOne + hexOne
)

var oddGeometries = []string{
	"", "0", "01", "00", " " + hexPoint, hexPoint + " ", hexPoint + "0", hexPoint + "00", `\x` + hexPoint,
	hexPoint[:40], "02" + hexPoint[2:], "POINT(1 2)", "SRID=4326;POINT(1 2)", "SRID=4326;" + hexPoint,
	`{"type":"Point","coordinates":[1,1]}`,
	// Text input takes these, and binary input would not.
	"010200000001000000" + hexOrigin,
	"01030000000100000000000000",
	"01030000000100000003000000" + hexOrigin + hexOne + hexOne + hexOrigin,
	"01030000000100000004000000" + hexCorners + hexZero + hexOne,
	"01030000000100000004000000" + hexCorners + hexZero + hexMinusZero,
	"010700000001000000" + "010200000001000000" + hexOrigin,
	"010800000002000000" + hexOrigin + hexOne + hexOne,
	// Unknown kinds, counts beyond the data, and members that do not suit their collection.
	"0100000000", "01A10F0000" + hexOrigin, "0101000010" + hexOrigin, "0102000000FFFFFFFF", "0107000000FFFFFFFF",
	"010500000001000000" + hexPoint, "010400008001000000" + hexPoint,
	strings.Repeat("010700000001000000", 250) + hexPoint,
	// Empty points, SRIDs that are negative or no longitude and latitude, and a latitude of 100.
	"0101000000" + hexNaN + hexNaN, "010400000000000000", "0101000020FFFFFFFF" + hexOrigin,
	"0101000020110F0000" + hexOrigin, "0101000000" + hexOne + "0000000000005940",
}

func (g generator) geometryCases() (cases []Case) {
	free := family{
		ordinary: func() string {
			return g.geometry(g.between(point, collection), wkbStyle{z: g.oneIn(3), m: g.oneIn(4), iso: g.oneIn(4)})
		},
		always:   []string{hexPoint, "010200000000000000", "010300000000000000", "010700000000000000"},
		odd:      oddGeometries,
		alphabet: "000112348CFaf x",
	}
	only := func(kind int, style wkbStyle) family {
		style.srid = true
		return free.with(func() string { return g.geometry(kind, style) })
	}
	for _, name := range []string{"geometry", "geography"} {
		sqlType := ExtensionSchema + "." + name
		cases = append(cases,
			g.newCase(name, sqlType, free),
			g.newCase(name+"_point", sqlType+"(Point, 4326)", only(point, wkbStyle{})),
			g.newDomain(name+"_area", sqlType+"(MultiPolygonZ, 4326)", only(multiPolygon, wkbStyle{z: true})))
	}
	return cases
}

// wkbStyle says which coordinates the points have, and whether the kind's number or EWKB's flags show that.
type wkbStyle struct{ z, m, iso, srid bool }

// geometry returns hexadecimal WKB in either case.
func (g generator) geometry(kind int, style wkbStyle) string {
	style.srid = style.srid || g.oneIn(2)
	text := hex.EncodeToString(g.appendWKB(nil, kind, style))
	return g.pick(text, strings.ToUpper(text))
}

func (g generator) appendWKB(dst []byte, kind int, style wkbStyle) []byte {
	var order binary.AppendByteOrder = binary.LittleEndian
	mark := byte(1)
	if g.oneIn(4) {
		order, mark = binary.BigEndian, 0
	}
	word, dimensions := style.kindWord(kind)
	dst = order.AppendUint32(append(dst, mark), word)
	if style.srid {
		dst = order.AppendUint32(dst, 4326)
	}
	points := func(n int) (data []byte) {
		for range n * dimensions {
			data = order.AppendUint64(data, math.Float64bits(g.Float64()*80-40))
		}
		return data
	}
	count := g.IntN(3)
	switch kind {
	case point:
		return append(dst, points(1)...)
	case lineString:
		return append(order.AppendUint32(dst, uint32(count+2)), points(count+2)...)
	}
	dst = order.AppendUint32(dst, uint32(count))
	style.srid = false
	for range count {
		switch kind {
		case polygon:
			// A ring closes in X and Y alone.
			first, between := points(1), g.between(2, 4)
			dst = order.AppendUint32(dst, uint32(between+2))
			dst = slices.Concat(dst, first, points(between), first[:16], points(1)[16:])
		case collection:
			dst = g.appendWKB(dst, g.between(point, collection), style)
		case multiPoint, multiLineString, multiPolygon:
			dst = g.appendWKB(dst, kind-multiPoint+point, style)
		}
	}
	return dst
}

// kindWord returns the number that stands for a kind in this style, and the number of coordinates of a point.
func (s wkbStyle) kindWord(kind int) (word uint32, dimensions int) {
	word, dimensions = uint32(kind), 2
	forZ, forM := uint32(1<<31), uint32(1<<30)
	if s.iso {
		forZ, forM = 1000, 2000
	}
	if s.z {
		word += forZ
		dimensions++
	}
	if s.m {
		word += forM
		dimensions++
	}
	if s.srid {
		word += 1 << 29
	}
	return word, dimensions
}
