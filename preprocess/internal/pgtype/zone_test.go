package pgtype

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"
)

func TestGapsAndOverlaps(t *testing.T) {
	for name, instants := range map[string]map[string]string{
		"America/New_York": {
			"2021-03-14 02:30":            "2021-03-14T02:30:00-05:00",
			"2021-03-14 03:00":            "2021-03-14T03:00:00-04:00",
			"2021-11-07 00:59:59":         "2021-11-07T00:59:59-04:00",
			"2021-11-07 00:59:59.9999999": "2021-11-07T01:00:00-04:00",
			"2021-11-07 01:00":            "2021-11-07T01:00:00-05:00",
		},
		"Europe/London": {
			"2021-03-28 01:30": "2021-03-28T01:30:00Z",
			"2021-10-31 01:30": "2021-10-31T01:30:00Z",
		},
		"Australia/Lord_Howe": {
			"2021-10-03 02:15": "2021-10-03T02:15:00+10:30",
			"2021-04-04 01:29": "2021-04-04T01:29:00+11:00",
			"2021-04-04 01:30": "2021-04-04T01:30:00+10:30",
		},
		"Pacific/Apia": {"2011-12-30 12:00": "2011-12-30T12:00:00-10:00"},
	} {
		checkInstants(t, timestamptzEncoder(zoneNamed(t, name)), instants)
	}
}

func TestEveryNoonAgreesWithGo(t *testing.T) {
	for _, name := range []string{"America/New_York", "Europe/London", "Australia/Lord_Howe", "Asia/Kolkata", "UTC"} {
		loc, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		index := newZoneIndex(ZoneOf(loc))
		for day := 5; day < 200*365; day++ {
			at := time.Date(1900, 1, day, 12, 0, 0, 0, loc)
			_, want := at.Zone()
			if got, ok := index.offsetOfLocal(at.Unix() + int64(want)); !ok || got != int64(want) {
				t.Fatalf("%s in %s: got %d, %t", at, name, got, ok)
			}
		}
	}
}

func TestZoneIsNotTrustedNearItsEnds(t *testing.T) {
	encoder := timestamptzEncoder(&Zone{From: 0, To: 10 * secondsPerDay, Offset: 3600})
	checkInstants(t, encoder, map[string]string{"1970-01-03": "1970-01-03T00:00:00+01:00", "1970-01-09": "1970-01-09T00:00:00+01:00"})
	checkDeclined(t, encoder, "1960-01-01", "1970-01-02 23:59:59", "1970-01-09 00:00:01", "1980-01-01")
	checkInstants(t, timestamptzEncoder(ZoneOf(time.UTC)), map[string]string{"0001-01-01": "0001-01-01T00:00:00Z"})
}

func TestZoneAsJSON(t *testing.T) {
	var got Zone
	err := json.Unmarshal([]byte(`{"from": -5, "to": 9, "offset": 3600, "changes": [[2, 7200]]}`), &got)
	if want := (Zone{From: -5, To: 9, Offset: 3600, Changes: [][2]int64{{2, 7200}}}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}
