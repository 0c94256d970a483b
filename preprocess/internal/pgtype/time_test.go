package pgtype

import (
	"testing"
	"time"
)

func TestTimetz(t *testing.T) {
	checkFields(t, encodeTimetz, map[string]string{
		"00:00:01+01": "00000000000f4240 fffff1f0",
		"00:00-00:01": "0000000000000000 0000003c",
	})
	checkDeclined(t, encodeTimetz, "10:00", "10:00 UTC", "10:00 CET", "2020-01-01 10:00+01")
}

func TestTime(t *testing.T) {
	for src, text := range map[string]string{
		"10:11:12": "10h11m12s", " 1:02 ": "1h2m", "24:00:00": "24h", "10:11:12.5+05:30": "10h11m12.5s", "10:11Z": "10h11m",
		"12:30 AM": "30m", "12:30 pm": "12h30m", "01:02:03 PM UTC": "13h2m3s", "23:59:59.9999995": "24h",
		"00:00:00.0000005": "0s", "00:00:00.0000015": "2us", "00:00:00.0000025": "2us", "00:00:00.123456789": "123457us",
	} {
		want, err := time.ParseDuration(text)
		if got, ok := encode(t, encodeTime, src); err != nil || !ok || signed(got) != want.Microseconds() {
			t.Errorf("%q: got %x, %t; want %s", src, got, ok, text)
		}
	}
	checkDeclined(t, encodeTime, "", "10", "10:", "10:60", "10:11.5", "10:11:12.", "10:11:12,5", "10:11:1x", "23:59:60", "24:00:01",
		"24:00:00.1", "13:00 PM", "1:00 PMZ", "10:00+16", "10:00+05:60", "10:00+5", "10:00 EST", "10:11:12.1234567891")
}
