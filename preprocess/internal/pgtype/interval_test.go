package pgtype

import "testing"

func TestInterval(t *testing.T) {
	const clock = (4*3600+5*60+6)*1e6 + 5e5
	for src, want := range map[string][3]int64{ // months, days, microseconds
		"1 year 2 mons 3 days 04:05:06.5":                 {14, 3, clock},
		"-1 years -2 mons +3 days -04:05:06.5":            {-14, 3, -clock},
		"@ 1 year 2 mons -3 days 4 hours 5m 6.5 secs ago": {-14, 3, -clock},
		"-1-2 +3 -4:05:06.5":                              {-14, 3, -clock},
		"P-1Y-2M3DT-4H-5M-6.5S":                           {-14, 3, -clock},
		"3 4:05:06.5":                                     {0, 3, clock},
		"-0-2":                                            {-2, 0, 0},
		"P2W":                                             {0, 14, 0},
		" 2 Weeks 1 DAY ":                                 {0, 15, 0},
		"-0.5":                                            {0, 0, -5e5},
		"1 s 2 ms 3 us":                                   {0, 0, 1002003},
		"1:02":                                            {0, 0, 3720e6},
	} {
		got, ok := encode(t, intervalEncoder(-1), src)
		if !ok || [3]int64{signed(got[12:]), signed(got[8:12]), signed(got[:8])} != want {
			t.Errorf("%q: got %x, %t; want %v", src, got, ok, want)
		}
	}
	checkDeclined(t, intervalEncoder(-1), "", "@", "1 ago", "1 2", "1 day 1 day", "1.5 days", "1.5 s 3 ms", "1 hour 02:00:00",
		"1:60", "1:02.5", "1-12", "1 fortnight", "infinity", "999999999 years", "1.0000005 s", "P", "PT", "P1DT", "P1D1Y", "P1H")
}

func TestIntervalDeclinesWhatSQLStandardNegatesWhole(t *testing.T) {
	checkDeclined(t, intervalEncoder(-1), "-1 day 2 hours", "-1 2:03:04", "@ -1 days 02:03:04", "-1-2 3 4:05:06")
}

func TestIntervalDeclinesWhatItsFieldsReinterpret(t *testing.T) {
	checkDeclined(t, For(ParseType("interval year"), nil), "1")
	checkDeclined(t, For(ParseType("interval minute to second(2)"), nil), "1:02", "1 day 1:02")

	// The modifier may come with the array or, for a domain, with its element.
	elem, plain := ParseType("interval minute to second"), ParseType("interval")
	checkDeclined(t, For(Type{Typmod: -1, Elem: &elem}, nil), "{1:02}")
	checkDeclined(t, For(Type{Typmod: elem.Typmod, Elem: &plain}, nil), "{1:02}")
}
