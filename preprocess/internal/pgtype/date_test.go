package pgtype

import (
	"fmt"
	"testing"
	"time"
)

func TestDate(t *testing.T) {
	checkFields(t, encodeDate, map[string]string{
		"2000-01-01": "00000000", "1999-12-31": "ffffffff", " 2000-1-2 ": "00000001", "2000/01/03": "00000002",
		"20000104": "00000003", "2000-01-05T24:00:00-08": "00000004", "Infinity": "7fffffff", "-infinity": "80000000",
	})
	checkDeclined(t, encodeDate, "", "0000-01-01", "20-01-02", "01/02/2003", "2003-002", "2003-02/01", "2003-02-", "2o03-02-01",
		"2003-02-01 25:00", "2003-02-01x", "+infinity", "epoch", "today", "4713-01-01 BC", "294276-01-01")
}

func TestDatesAgreeWithGo(t *testing.T) {
	for _, year := range []int{1 - maxYearBC, -400, -100, -3, 0, 1, 4, 1582, 1900, 1999, 2000, 2023, 2024, 2100, 9999, 10000, maxYear} {
		for month := range 14 {
			for day := range 33 {
				src := fmt.Sprintf("%04d-%02d-%02d", year, month, day)
				if year < 1 {
					src = fmt.Sprintf("%04d-%02d-%02d BC", 1-year, month, day)
				}
				want := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
				got, ok := encode(t, encodeDate, src)
				if ok != (want.Day() == day && int(want.Month()) == month) || ok && signed(got)*secondsPerDay+unixOf2000 != want.Unix() {
					t.Errorf("%q: got %x, %t", src, got, ok)
				}
			}
		}
	}
}
