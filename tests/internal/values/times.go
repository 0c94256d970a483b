package values

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const timeAlphabet = "00112345699--::+./ TZtzBCAPM,"

var (
	oddDates = list("|2021-02-29|1900-02-29|2020-02-30|2020-04-31|2020-13-01|2020-00-01|2020-01-00|0000-01-01|00000101|20-01-02|020-01-02|" +
		"01/02/03|01/02/2003|13/02/2003|2003-02|2003-002|2003-002-01|2003.02.01|2003-02/01|2003-Feb-01|030201|2003021|J2451187|y2001m02d04|" +
		"epoch|+infinity|- infinity|inf|1995-08-06 infinity|0004-02-29 BC|0000-01-01 BC|4713-01-01 BC|4714-11-23 BC|2020-01-01 AD|" +
		"2020-01-01 bc|2020-01-01BC|294275-12-31|294276-12-31|294277-01-01|5874897-12-31|002020-01-01|2020-01-01T|2020-01-01T10|" +
		"2020-01-01Z|2020-01-01+02|2020-01-01 -02|2020-01-01  10:00|2020-01-01t10:00|20200101T101112Z|0001-01-01 00:00:00+15:59|" +
		"1899-12-31 23:59:59|1900-01-01 12:00|2100-12-31 12:00|2500-07-01 12:00|0044-03-15 12:00 BC|294275-12-31 24:00:00-15:59:59")
	oddClocks = list("|10|1011|101112|10:|10:1|10:11:|10:11:1|010:11|10:11.5|10:11:12.|10:11:12,5|10:60|25:00|24:00:01|24:00:00.000001|" +
		"24:00:00.0000001|23:59:60|23:59:60.5|10:11:60|10:11:12.1234567891|allballs|00:00 AM|13:00 PM|10:00PM|10:00 PM+02|10:00 P|" +
		"10:00+16|10:00+15:60|10:00+2|10:00+530|10:00+053000|10:00+05:3|10:00+ 05|10:00+05.5|10:00Z+02|10:00ZZ|10:00:00 UTC|10:00UTC|" +
		"10:00 utc|10:00 UTC+3|10:00 GMT|10:00 CST|10:00 EST|10:00 LMT|10:00 Europe/Paris|10:00 BC|T10:00")
	edgeClocks = list("00:00|24:00|24:00:00|23:59:59.999999|23:59:59.9999995|23:59:59.999999999|00:00:00.0000005|00:00:00.0000015|" +
		"00:00:00.0000025|00:00:00.5|00:00:00.0005|12:00 AM|12:00:00 PM|1:02:03.5 pm +02|10:00-00|10:00+15:59|10:00:00-04:56:02|10:00 z")
)

// changeDays are days on which the clocks of New York, London or Lord Howe changed.
var changeDays = strings.Fields(`
	2021-03-14 2021-11-07 1974-01-06 2006-10-29 2040-03-11 2040-11-04
	2021-03-28 2021-10-31 1941-05-04 1947-08-10 1971-10-31
	2021-04-04 2021-10-03 1981-03-01 1985-10-27`)

func (g generator) timeCases() []Case {
	clocks := family{ordinary: func() string { return g.pad(g.clock()) }, always: edgeClocks, odd: oddClocks, alphabet: timeAlphabet}
	zonedClocks := clocks.with(func() string { return g.pad(g.zonedClock()) })
	zonedClocks.always = list("24:00:00-15:59:59|00:00+15:59:59|23:59:59.9999995Z|1:02:03.5 pm +02|10:00-00")
	moments := g.moments()
	dates := moments.with(func() string { return g.pad(g.pick(g.date(), g.date(), g.moment())) })
	dates.always = list("2000-01-01|2000-02-29|0001-01-01|9999-12-31|10000-01-01|0001-02-29 BC|0044-03-15 BC|infinity|-infinity")
	zoned := moments
	zoned.always = slices.Concat(moments.always, aroundChanges())
	recent := moments.with(func() string { return "2020-06-01 " + g.clock() })
	return []Case{
		g.newCase("date", "date", dates),
		g.newCase("time", "time", clocks),
		g.newCase("time_0", "time(0)", clocks),
		g.newCase("timetz", "time with time zone", zonedClocks),
		g.newCase("timetz_0", "timetz(0)", zonedClocks),
		g.newCase("timestamp", "timestamp", moments),
		g.newCase("timestamp_0", "timestamp(0)", moments),
		g.newCase("timestamptz", "timestamptz", zoned),
		g.newCase("timestamptz_3", "timestamp(3) with time zone", moments),
		g.newDomain("recent_time", "timestamptz(2) CHECK (VALUE > '2000-01-01 00:00+00')", recent),
	}
}

func (g generator) moments() family {
	f := family{
		ordinary: func() string { return g.pad(g.pick(g.date(), g.moment(), g.moment(), g.moment())) },
		always:   list("infinity|-infinity|Infinity|0001-01-01 00:00:00Z|9999-12-31 23:59:59.999999+00|12345-01-01 00:00:00+00|0044-03-15 12:00:00-04:56:02 BC"),
		odd:      slices.Clone(oddDates),
		alphabet: timeAlphabet,
	}
	for _, clock := range edgeClocks {
		f.always = append(f.always, "1999-12-31 "+clock, "2020-02-29T"+clock)
	}
	for _, clock := range oddClocks {
		f.odd = append(f.odd, "2020-02-29"+g.pick(" ", "T")+clock)
	}
	return f
}

// aroundChanges returns local times in, and at both edges of, gaps and overlaps.
func aroundChanges() []string {
	clocks := strings.Fields(`00:00 00:30 00:59:59 01:00 01:29:59 01:30 01:45 01:59:59 01:59:59.9999999
		02:00 02:15 02:29:59 02:30 02:59:59.9999999 03:00 24:00`)
	var values []string
	for _, day := range changeDays {
		for _, clock := range clocks {
			values = append(values, day+" "+clock)
		}
	}
	return values
}

func (g generator) date() string {
	day := time.Date(1901, 1, g.between(1, 198*365), 0, 0, 0, 0, time.UTC)
	if g.oneIn(5) {
		return day.Format(g.pick("2006/01/02", "2006-1-2", "20060102"))
	}
	return day.Format(time.DateOnly)
}

func (g generator) clock() string {
	s := fmt.Sprintf(g.pick("%02d:%02d", "%02d:%02d", "%d:%02d"), g.IntN(24), g.IntN(60))
	if !g.oneIn(6) {
		s += fmt.Sprintf(":%02d", g.IntN(60)) + g.pick("", "", "."+g.digits(1, 6), "."+g.digits(6, 6)+"5", "."+g.digits(7, 9))
	}
	hours := fmt.Sprintf("%s%02d", g.pick("+", "-"), g.IntN(15))
	return s + g.pick("", "", "", "Z", hours, hours+":00", hours+":30", hours+"45", " "+hours+"00")
}

func (g generator) zonedClock() string {
	for {
		if s := g.clock(); strings.ContainsAny(s, "+-Z") {
			return s
		}
	}
}

func (g generator) moment() string { return g.date() + g.pick(" ", "T") + g.clock() }
