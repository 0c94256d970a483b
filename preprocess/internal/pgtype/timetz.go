package pgtype

import "encoding/binary"

// encodeTimetz needs an offset. Without one, the server takes that of today in the session's zone.
func encodeTimetz(dst, src []byte) ([]byte, bool) {
	var c clock
	if !c.parse(trim(src)) || c.zone != zoneOffset {
		return dst, false
	}
	start := len(dst)
	dst = binary.BigEndian.AppendUint64(openField(dst), uint64(c.seconds*microsPerSecond+c.micros))
	dst = binary.BigEndian.AppendUint32(dst, uint32(-c.east))
	return closeField(dst, start)
}
