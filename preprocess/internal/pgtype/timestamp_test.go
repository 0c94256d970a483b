package pgtype

import (
	"testing"
	"time"
)

// checkInstants compares each spelling's value with an RFC 3339 time.
func checkInstants(t *testing.T, encoder Encoder, instants map[string]string) {
	t.Helper()
	for src, text := range instants {
		want, err := time.Parse(time.RFC3339, text)
		if got, ok := encode(t, encoder, src); err != nil || !ok || signed(got) != want.UnixMicro()-unixOf2000*microsPerSecond {
			t.Errorf("%q: got %x, %t; want %s", src, got, ok, text)
		}
	}
}

func TestTimestampDropsItsZone(t *testing.T) {
	checkInstants(t, encodeTimestamp, map[string]string{
		"2020-02-29":                   "2020-02-29T00:00:00Z",
		"2020-02-29T10:11:12.5+05":     "2020-02-29T10:11:12.5Z",
		" 1969-12-31 23:59 UTC ":       "1969-12-31T23:59:00Z",
		"1999-12-31 23:59:59.99999999": "2000-01-01T00:00:00Z",
		"0001-12-31 24:00:00 BC":       "0001-01-01T00:00:00Z",
	})
	checkFields(t, encodeTimestamp, map[string]string{"infinity": "7fffffffffffffff", "-infinity": "8000000000000000"})
	checkDeclined(t, encodeTimestamp, "", "2020-01-01T", "2020-01-01T10", "2020-01-01+02", "2021-02-29 10:11:12", "now")
}

func TestTimestamptzWithoutAZoneNeedsAnOffset(t *testing.T) {
	encoder := timestamptzEncoder(nil)
	checkInstants(t, encoder, map[string]string{
		"2020-06-01T12:00Z":            "2020-06-01T12:00:00Z",
		"2020-06-01 12:00:00-07":       "2020-06-01T19:00:00Z",
		"2020-06-01 12:00:00.25 +0530": "2020-06-01T06:30:00.25Z",
		"2020-06-01T12:00:00-00:30":    "2020-06-01T12:30:00Z",
		"1800-06-01 12:00:00-04:56:02": "1800-06-01T16:56:02Z",
	})
	checkDeclined(t, encoder, "2020-06-01 12:00:00", "1970-01-01", "2020-06-01 12:00:00 UTC")
}

func TestTheNameUTCNeedsASessionInUTC(t *testing.T) {
	const src = "2020-06-01 12:00:00 UTC"
	checkInstants(t, timestamptzEncoder(ZoneOf(time.UTC)), map[string]string{src: "2020-06-01T12:00:00Z"})
	checkDeclined(t, timestamptzEncoder(ZoneOf(time.FixedZone("UTC", -3*3600))), src)
}

func FuzzTimestamptz(f *testing.F) {
	f.Add(int64(0), int16(0))
	f.Add(int64(1_600_000_000_123_456), int16(-330))
	encoder := timestamptzEncoder(nil)
	f.Fuzz(func(t *testing.T, micros int64, eastMinutes int16) {
		at := time.UnixMicro(micros % 6e16).In(time.FixedZone("", int(eastMinutes)%960*60))
		want := at.Format(time.RFC3339Nano)
		checkInstants(t, encoder, map[string]string{want: want, at.Format("2006-01-02 15:04:05.000000000 -0700"): want})
	})
}
