package pgtype

// unixOf2000 is the server's epoch as a Unix time.
const unixOf2000 = 946_684_800

func timestamptzEncoder(zone *Zone) Encoder { return newZoneIndex(zone).encodeTimestamptz }

func (z *zoneIndex) encodeTimestamptz(dst, src []byte) ([]byte, bool) {
	var m moment
	if !m.parse(src) {
		return encodeInfiniteTimestamp(dst, src)
	}
	ok := true
	switch m.zone {
	case noZone:
		m.east, ok = z.offsetOfLocal(m.local() + unixOf2000)
	case zoneNamedUTC:
		// From PostgreSQL 18 the session's own abbreviations win, so under
		// TimeZone 'UTC+3' this name means three hours west.
		ok = z.isUTC()
	}
	if !ok {
		return dst, false
	}
	return appendField8(dst, uint64((m.local()-m.east)*microsPerSecond+m.micros)), true
}
