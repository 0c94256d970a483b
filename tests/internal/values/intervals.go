package values

import (
	"fmt"
	"strings"
)

func (g generator) intervalCases() []Case {
	f := g.intervals()
	cases := []Case{
		g.newCase("interval", "interval", f),
		g.newCase("interval_2", "interval(2)", f),
		g.newDomain("lap_time", "interval minute to second(1)", f),
	}
	for _, fields := range list("year|month|day|hour|minute|year to month|day to hour|day to second|hour to minute|minute to second") {
		cases = append(cases, g.newCase("interval_"+strings.ReplaceAll(fields, " ", "_"), "interval "+fields, f))
	}
	return cases
}

func (g generator) intervals() family {
	return family{
		ordinary: g.interval,
		always: list("00:00:00|-00:00:00.5|100000:00:00|1 day|-1 days|-1 days +02:03:04|-1 years -2 mons +3 days 04:05:06|1 day -00:00:01|" +
			"2 weeks|90 minutes|1.5 seconds|-0.5 secs|1h 30m|1 s 500 ms|3 DAYS| 1 day |@ 1 day ago|PT0S|P2W|PT-0.5S|-0-2|1 2:03:04"),
		odd: list("|@|ago|0|@ 0|1|-1.5|1 2|1:02|-1:02|1 1:02|1 day 1:02|1:02.5|1:2:3|1:60:00|1:00:60|1:00:00.|0:00:00.0000005|0:00:00.0000015|" +
			"0:00:59.9999999|-1 day 2 hours|-1 2:03:04|-1 days 02:03:04|-1-2 3 4:05:06|-1 day +2 hours 3 mins|@ -1 day 2 hours ago|- 1 day|" +
			"1 day ago ago|1 ago|1 day 1 day|1 hour 1 day|1 hour 02:00:00|02:00:00 1 day|1 day 2|1.5 days|1.5 years|0.5 mons|1.5 s 3 ms|" +
			"1.0000005 s|1d2h|1 decade|1 quarter|1-12|1-2-3|1-2 3|1-2 3 mons|1 year 1-2|infinity|-infinity|178956970 years|178956971 years|" +
			"999999999 weeks|999999999 mons|2147483647 days|2147483648 days|999999999:59:59|2562047788:00:54.775807|999999999.999999 s|" +
			"999999999 h 999999999 m 999999999 s 999999999 ms 999999999 us|P|PT|P1|P1DT|P1Y1Y|P1D1Y|P1.5D|P1W2D|P+1D|-P1D|p1d| P1D|P1D |" +
			"PT1e2S|PT1,5S|PT1.0000005S|P0001-02-03T04:05:06|P00010203T040506|PT999999999H|P999999999Y"),
		alphabet: "00123569--++::.  @PTYMDHSdhms",
	}
}

// interval writes a value in the manner of one of the four IntervalStyles.
func (g generator) interval() string {
	sign := g.pick("", "", "-")
	clock := fmt.Sprintf("%02d:%02d:%02d", g.IntN(100), g.IntN(60), g.IntN(60))
	fraction := g.pick("", "."+g.digits(1, 6))
	// some writes a random choice of the parts, and always the last.
	some := func(sign string, parts ...string) string {
		var b strings.Builder
		for i, part := range parts {
			if i == len(parts)-1 || g.oneIn(2) {
				fmt.Fprintf(&b, part, sign, g.IntN(70))
			}
		}
		return b.String()
	}
	switch g.IntN(5) {
	case 0:
		return some(sign, "%s%d years ", "%s%d mons ", "%s%d days ") + g.pick("+", "-", sign) + clock + fraction
	case 1:
		return "@" + some("", " %s%d years", " %s%d mons", " %s%d days", " %s%d hours", " %s%d mins", " %s%d"+fraction+" secs") + g.pick("", " ago")
	case 2:
		return "P" + some(sign, "%s%dY", "%s%dM", "%s%dD") + g.pick("", "T"+some(sign, "%s%dH", "%s%dM", "%s%d"+fraction+"S"))
	case 3:
		return fmt.Sprintf("%s%d-%d %s%d %s%s", g.pick("+", "-"), g.IntN(200), g.IntN(12), g.pick("+", "-"), g.IntN(400), g.pick("+", "-"), clock)
	}
	return g.pad(sign + g.pick(clock+fraction, g.digits(1, 4)+" "+g.pick("day", "days", "hours", "minutes", "seconds", "months", "years")))
}
