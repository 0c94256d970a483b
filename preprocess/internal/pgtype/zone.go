package pgtype

import (
	"math/bits"
	"time"
)

// Zone is a time zone's offsets over a span of time. Times are Unix seconds
// and offsets are seconds east of UTC.
type Zone struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
	// Offset is the one in force at From.
	Offset int64 `json:"offset"`
	// Changes holds the first second of each new offset, and that offset, in order of time.
	Changes [][2]int64 `json:"changes,omitempty"`
}

// allTime exceeds every timestamp, yet is exact in any reader of JSON.
const allTime = 1 << 48

// ZoneOf returns Go's data for loc from 1900 through 2100, or for all time if
// its offset never changes. A server's data may be of another release.
func ZoneOf(loc *time.Location) *Zone {
	at := time.Date(1900, 1, 1, 0, 0, 0, 0, time.UTC).In(loc)
	_, offset := at.Zone()
	if start, end := at.ZoneBounds(); start.IsZero() && end.IsZero() {
		return &Zone{From: -allTime, To: allTime, Offset: int64(offset)}
	}
	zone := &Zone{From: at.Unix(), To: time.Date(2101, 1, 1, 0, 0, 0, 0, time.UTC).Unix(), Offset: int64(offset)}
	for {
		_, end := at.ZoneBounds()
		if end.IsZero() || end.Unix() > zone.To {
			return zone
		}
		// Where Go follows a rule rather than a list, a span can end a day early in a leap year.
		if !end.After(at) {
			end = at.Add(24 * time.Hour)
		}
		at = end
		if _, next := at.Zone(); next != offset {
			offset = next
			zone.Changes = append(zone.Changes, [2]int64{at.Unix(), int64(offset)})
		}
	}
}

// Steady returns the readings of the local clock, in seconds from 2000, that
// surely have z.Offset. There are none if z is nil or its offset ever changes.
func (z *Zone) Steady() (from, to, offset int64) {
	if z == nil || len(z.Changes) > 0 {
		return 1, 0, 0
	}
	return z.From + 2*secondsPerDay - unixOf2000, z.To - 2*secondsPerDay - unixOf2000, z.Offset
}

// zoneIndex finds changes without a binary search, whose branches would cost
// more than parsing the timestamp.
type zoneIndex struct {
	Zone
	// before counts the changes that precede each period of 1<<shift seconds,
	// from the first change to the last.
	before []int32
	shift  uint
}

// newZoneIndex takes nil for a zone of which nothing is known.
func newZoneIndex(zone *Zone) *zoneIndex {
	if zone == nil {
		return &zoneIndex{}
	}
	z := &zoneIndex{Zone: *zone}
	if len(z.Changes) == 0 {
		return z
	}
	first := z.Changes[0][0]
	span := uint64(z.Changes[len(z.Changes)-1][0] - first)
	z.shift = uint(bits.Len64(span >> 11))
	z.before = make([]int32, span>>z.shift+1)
	count := 0
	for period := range z.before {
		for count < len(z.Changes) && z.Changes[count][0] < first+int64(period)<<z.shift {
			count++
		}
		z.before[period] = int32(count)
	}
	return z
}

func (z *zoneIndex) isUTC() bool { return z.From < z.To && z.Offset == 0 && len(z.Changes) == 0 }

// offsetOfLocal returns the offset that the server gives to a reading of the
// local clock. Like DetermineTimeZoneOffset it considers only the first change
// after the day before. A time in a gap takes the offset before the change,
// and a time that occurs twice takes the one after.
func (z *zoneIndex) offsetOfLocal(local int64) (int64, bool) {
	if local-2*secondsPerDay < z.From || local+2*secondsPerDay > z.To {
		return 0, false
	}
	changes, dayBefore := z.Changes, local-secondsPerDay
	if len(changes) == 0 {
		return z.Offset, true
	}
	next, offset := 0, z.Offset
	if dayBefore >= changes[0][0] {
		period := min(uint64(dayBefore-changes[0][0])>>z.shift, uint64(len(z.before)-1))
		next = int(z.before[period])
		for next < len(changes) && changes[next][0] <= dayBefore {
			next++
		}
		offset = changes[next-1][1]
	}
	if next < len(changes) && local-changes[next][1] >= changes[next][0] {
		offset = changes[next][1]
	}
	return offset, true
}
