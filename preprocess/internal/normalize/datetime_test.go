package normalize

import (
	"errors"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
)

const askOrder = "!option date_order"

func TestDatesWithoutOptions(t *testing.T) {
	expect(t, Rules{}, "timestamptz",
		// For the server to read or refuse.
		"2021-03-04", same, "2021-03-04T10:00:00.5Z", same, "2021-03-04 10:00:00.1234567 +01:00", same,
		"0000-00-00", same, "2021-2-30", same, "infinity", same, "now", same, "2021.063", same, "J2459278", same,
		"Thu Mar 4 10:00:00 2021", same, "4 Mar 2021 10:00 EST", same, "2021-03-04 10:00 Etc/GMT+3", same,
		"2021-03-04-05:00", same, "2021-03-04 10:11.5", same, "2021-03-04 10.30", same, "soon", same, "", same,
		// One reading only.
		"25/12/2021", "2021-12-25", " 12-25-2021", "2021-12-25", "4.4.2021", "2021-04-04", "25 12 2021", "2021-12-25",
		"12/25/21", "2021-12-25", "25/12/99", "1999-12-25", "25122021", "2021-12-25", "991231", "1999-12-31",
		"2021-3-4", "2021-03-04", "20210304T1030", "2021-03-04 10:30:00", "March 4th, 2021", "2021-03-04",
		"12/25/2021, 12:05\u202fAM", "2021-12-25 00:05:00", "25/12/2021 10:00 Europe/Paris", "2021-12-25 10:00:00 Europe/Paris",
		// Spellings that the server refuses.
		"Mar  4 2021 10:00:00:123PM", "2021-03-04 22:00:00.123",
		"04-MAR-21 10.00.00.000000 AM", "2021-03-04 10:00:00.000000", "04-MAR-70", "1970-03-04",
		"04MAR2021:10:00:00", "2021-03-04 10:00:00", "2021-03-04-10.00.00.5", "2021-03-04 10:00:00.5",
		"2021-03-04 10:00:00,123", "2021-03-04 10:00:00.123",
		"2021-03-04 10:00:00 +0100 CET", "2021-03-04 10:00:00+01:00",
		"2021-03-04T10:00:00+01:00[Europe/Paris]", "2021-03-04 10:00:00+01:00",
		// Spellings that the server misreads.
		"2021-03-04 10:00:00 UTC+3", "2021-03-04 10:00:00+03:00",
		"2021-03-04 10:00:00.123456 GMT-05:30", "2021-03-04 10:00:00.123456-05:30",
		"Thu Mar 04 2021 10:00:00 GMT+0100 (Mitteleuropäische Zeit)", "2021-03-04 10:00:00+01:00",
		"2021-03-04 10:30 PM-05", "2021-03-04 22:30:00-05:00", "2021-03-04 - 10:00", "2021-03-04 10:00:00",
		"2021-03-04 10:00:00 CET+1", "!opposite sign", "Mar 4 10:00:00 GMT+01:00 2021", "!opposite sign",
		"2021.063 10:30 PM-05", "!AM or PM", "1609451201", "!option epoch", "44259.125", "!spreadsheet",
		// More than one reading.
		"03/04/2021", askOrder, "03-4-2021", askOrder, "3 4 2021 10:00", askOrder, "25/12/21", askOrder,
		"21-03-04", askOrder, "030421", askOrder, "(03/04/2021)", askOrder, "10:00 03 04 2021", askOrder,
		"3/4/1", askOrder, "04-3-21:10:5", askOrder, "03/04/21 BC", askOrder, "21 4 Mar", askOrder,
		// No reading.
		"31/31/2021", "!does not exist", "31-FEB-21", "!does not exist", "00/00/0000", "!option null_if",
		"99-03-04", "!four-digit year", "25/12/2021 13:00 PM", "!time of day", "25/12/2021 24:00:01", "!time of day")
	expect(t, Rules{}, "text", "03/04/2021", same)
	expect(t, Rules{DateOrder: "dmy"}, "", "03/04/2021", same)
}

func TestDateOrder(t *testing.T) {
	expect(t, Rules{DateOrder: "dmy"}, "timestamp", "03/04/2021 08:30:00", "2021-04-03 08:30:00", "21-03-04", "2004-03-21",
		"030421", "2021-04-03", "3. 4. 2021.", "2021-04-03", "3/4/0044 BC", "0044-04-03 BC", "2021/03/04", "2021-03-04",
		"29/02/2000", "2000-02-29", "29/02/1900", askOrder, "12/25/2021", askOrder)
	expect(t, Rules{DateOrder: "mdy"}, "date", "03/04/2021", "2021-03-04", "25/12/2021", askOrder)
}

func TestStrictDoesOnlyWhatIsAsked(t *testing.T) {
	expect(t, Rules{Strict: true}, "timestamptz", "03/04/2021", same, "2021-03-04 10:00 UTC+3", same, "1609451201", same)
	expect(t, Rules{Strict: true, TimeZone: "UTC"}, "timestamptz", "03/04/2021", "03/04/2021 UTC", "03/04/2021 10:00+01", same)
	expect(t, Rules{Strict: true, DateOrder: "dmy"}, "timestamptz",
		"03/04/2021 10:00 UTC+3", "2021-04-03 10:00:00 UTC+3", "04-MAR-21", same, "210304", same, "(03/04/2021)", askOrder)
}

func TestProveOrder(t *testing.T) {
	for _, c := range []struct {
		answer string
		values []string
		rows   int
		want   string // the last value, or words of the fault
		calls  int
	}{
		{"dmy", []string{"01/02/2021", "03/04/21"}, 2, "2021-04-03", 1},
		{"dmy", []string{"25/12/2021"}, 1, "2021-12-25", 0},
		{"dmy", []string{"21-03-04"}, 0, "ambiguous", 0},
		{"", []string{"25/12/2021", "03/04/2021"}, 1, "ambiguous", 1},
		{"", []string{"25/12/2021", "12/25/2021"}, 1, "both", 0},
		{"dmy", []string{"03/04/2021", "12/25/2021"}, 1, "both", 1},
		{"dmy", []string{"12/25/2021", "03/04/2021"}, 1, "both", 1},
		{Mixed, []string{"03/04/2021"}, 0, "both", 1},
		{"fail", []string{"03/04/2021"}, 0, "disk on fire", 1},
	} {
		calls := 0
		n := New(Rules{ProveOrder: func() (string, error) {
			if calls++; c.answer == "fail" {
				return "", errors.New("disk on fire")
			}
			return c.answer, nil
		}}, makeColumns("date"))
		rows, got := 0, ""
		for _, value := range c.values {
			b := makeBatch([]string{value})
			n.Apply(b)
			if rows, got = rows+len(b.Rows), string(b.Value(b.Fields[0])); b.Fault != nil {
				got = b.Fault.Message
			}
		}
		if rows != c.rows || calls != c.calls || !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %d rows, %d calls, %q", c, rows, calls, got)
		}
	}
}

func TestOrderEvidence(t *testing.T) {
	for _, c := range []struct {
		typeName, first, second, order string
		ambiguous                      bool
	}{
		{"date", "2021-03-04", "04/04/2021", "", false},
		{"date", "03/04/2021", null, "", true},
		{"date", "25/12/21", "31/31/2021", "", true},
		{"timestamp", "03/04/2021", "25/12/2021 10:00", "dmy", true},
		{"", "12/25/21", "word", "mdy", false},
		{"_date", `{"12/25/2021"}`, "{}", "mdy", false},
		{"date", "25/12/2021", "12/25/2021", Mixed, false},
		{"text", "25/12/2021", "03/04/2021", "", false},
	} {
		order, ambiguous := OrderEvidence(makeBatch([]string{c.first}, []string{c.second}), makeColumns(c.typeName))
		if order != c.order || ambiguous != c.ambiguous {
			t.Errorf("%+v: got %q, %v", c, order, ambiguous)
		}
	}
}

func TestTimeZone(t *testing.T) {
	tokyo := Rules{TimeZone: "Asia/Tokyo"}
	for _, local := range []string{"2021-03-04", "2021-03-04 10:00:00", "2021-03-04T10:00:00.5", "today", "Thu Mar 4 10:00:00 2021", "2021-063"} {
		expect(t, tokyo, "timestamptz", local, local+" Asia/Tokyo")
		expect(t, tokyo, "timestamp", local, same)
	}
	expect(t, tokyo, "timestamptz", "25/12/2021 1:00 PM", "2021-12-25 13:00:00 Asia/Tokyo",
		"2021-03-04 10:00:00Z", same, "2021-03-04 10:00:00-05", same, "2021-03-04 10:00 EST", same, "2021-03-04 -05", "2021-03-04 00:00:00-05:00",
		"Mar 4 10:00:00 -0500 2021", same, "-infinity", same, "epoch", same, "now", same, "soon", same)
	expect(t, Rules{TimeZone: "CET"}, "timestamptz", "2021-07-01", "2021-07-01 Europe/Brussels")
}

func TestEpoch(t *testing.T) {
	expect(t, Rules{Epoch: "s", TimeZone: "Asia/Tokyo"}, "timestamptz",
		"1609459200", "2021-01-01 00:00:00+00:00", typed+"1.6094592e9", "2021-01-01 00:00:00+00:00",
		"-0.25", "1969-12-31 23:59:59.75+00:00", "20210304", "1970-08-22 21:58:24+00:00",
		"1609459200000", "!option epoch", "1e999", "!option epoch", "-62135596801", "!option epoch")
	expect(t, Rules{Epoch: "ms"}, "timestamp", "1", "1970-01-01 00:00:00.001", "1609459200123.4567", "2021-01-01 00:00:00.1234567", "2021-03-04", same)
	expect(t, Rules{Epoch: "us"}, "date", "-1", "1969-12-31")
	expect(t, Rules{Epoch: "s"}, "int8", "1609459200", same)
}

func TestDatesInsideArraysAndRanges(t *testing.T) {
	rules := Rules{DateOrder: "dmy", TimeZone: "UTC"}
	expect(t, rules, "_date", "{}", same, "{2021-03-04,NULL}", same,
		`[0:1]={ 03/04/2021 ,"05\/04\/2021"}`, `[0:1]={ "2021-04-03","2021-04-05"}`,
		typed+`[["03/04/2021"],[null]]`, `[["2021-04-03"],[null]]`)
	expect(t, rules, "_timestamptz", `{"2021-03-04 10:00:00",infinity,NULL}`, `{"2021-03-04 10:00:00 UTC",infinity,NULL}`)
	expect(t, rules, "daterange", "[03/04/2021,)", `["2021-04-03",)`, "empty", same)
	expect(t, Rules{}, "_date", "{2021-03-04,03/04/2021}", askOrder)
}

func TestGeneratedTimesReadBack(t *testing.T) {
	layouts := [][2]string{
		{"dmy", "02/01/2006 15:04:05.000000 -0700"}, {"mdy", "1/2/2006 3:04:05.000000 PM -07:00"},
		{"dmy", "2.1.06, 15.04.05,000000 GMT-0700"}, {"", "02-Jan-06 03.04.05.000000 PM -07:00"},
		{"", "Monday, January 2, 2006 at 3:04:05.000000pm-07:00"}, {"mdy", "2006/1/2T15:04:05,000000Z07:00"},
	}
	random := rand.New(rand.NewPCG(3, 4))
	for range 3000 {
		when := time.UnixMicro(1e11 + random.Int64N(3e15)).In(time.FixedZone("", (random.IntN(97)-48)*900))
		layout := layouts[random.IntN(len(layouts))]
		expect(t, Rules{DateOrder: layout[0]}, "timestamptz", when.Format(layout[1]), when.Format("2006-01-02 15:04:05.000000-07:00"))

		micros := random.Int64N(12e16) - 6e16
		expect(t, Rules{Epoch: "us"}, "timestamp", strconv.FormatInt(micros, 10), time.UnixMicro(micros).UTC().Format("2006-01-02 15:04:05.999999"))
	}
}
