package workload

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

// Published figures rest on these exact bytes, so even the order of the calls
// to the random source must stay as it is.

var words = strings.Fields("alder basalt copper delta ember fjord granite harbor indigo juniper kelp lagoon meadow nickel onyx prairie quartz ridge sierra tundra")

func phrase(r *rand.Rand, n int) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = words[r.IntN(len(words))]
	}
	return strings.Join(parts, " ")
}

func moment(r *rand.Rand) time.Time {
	return time.UnixMicro(1_500_000_000_000_000 + r.Int64N(250_000_000_000_000)).UTC()
}

func day(r *rand.Rand) string { return moment(r).Format(time.DateOnly) }

func uuid(r *rand.Rand) string {
	return fmt.Sprintf("%08x-%04x-4%03x-8%03x-%012x", r.Uint32(), r.IntN(1<<16), r.IntN(1<<12), r.IntN(1<<12), r.Int64N(1<<48))
}

var mixedTypes = []struct {
	sql   string
	value func(r *rand.Rand) string
}{
	{"bigint", func(r *rand.Rand) string { return strconv.FormatInt(r.Int64N(1e11), 10) }},
	{"integer", func(r *rand.Rand) string { return strconv.Itoa(r.IntN(2e6) - 1e6) }},
	{"numeric(12,2)", func(r *rand.Rand) string { return fmt.Sprintf("%d.%02d", r.IntN(1e5), r.IntN(100)) }},
	{"double precision", func(r *rand.Rand) string { return strconv.FormatFloat(r.NormFloat64()*1e3, 'f', 4, 64) }},
	{"date", day},
	{"timestamptz", func(r *rand.Rand) string { return moment(r).Format("2006-01-02 15:04:05-07") }},
	{"boolean", func(r *rand.Rand) string { return []string{"t", "f"}[r.IntN(2)] }},
	{"varchar(32)", func(r *rand.Rand) string { return phrase(r, 1) }},
	{"text", func(r *rand.Rand) string { return phrase(r, 2) }},
	{"smallint", func(r *rand.Rand) string { return strconv.Itoa(r.IntN(3e4)) }},
}

func mixedColumns() string {
	columns := make([]string, 100)
	for i := range columns {
		columns[i] = fmt.Sprintf("c%d %s", i, mixedTypes[i%len(mixedTypes)].sql)
	}
	return strings.Join(columns, ", ")
}

func mixedRow(w *bytes.Buffer, r *rand.Rand, _ int) {
	for i := range 100 {
		if i > 0 {
			w.WriteByte(',')
		}
		if r.IntN(50) > 0 {
			w.WriteString(mixedTypes[i%len(mixedTypes)].value(r))
		}
	}
	w.WriteByte('\n')
}

func ordersRow(w *bytes.Buffer, r *rand.Rand, n int) {
	comment := phrase(r, 2+r.IntN(4))
	switch r.IntN(40) {
	case 0:
		comment = `"` + comment + "\n" + phrase(r, 1) + `"`
	case 1:
		comment = `"` + comment + ` ""` + phrase(r, 1) + `"""`
	case 2, 3, 4, 5:
		comment = `"` + comment + ", " + phrase(r, 1) + `"`
	}
	fmt.Fprintf(w, "%d,%d,%d,%d,%d.00,%d.%02d,0.%02d,0.%02d,%c,%c,%s,%s,%s,%s,%s,%s\n",
		n, r.IntN(2e5), r.IntN(1e4), 1+r.IntN(7), 1+r.IntN(50), r.IntN(1e5), r.IntN(100), r.IntN(11), r.IntN(9),
		"ANR"[r.IntN(3)], "FO"[r.IntN(2)], day(r), day(r), day(r), phrase(r, 2), phrase(r, 1), comment)
}

func metricsRow(w *bytes.Buffer, r *rand.Rand, _ int) {
	fmt.Fprintf(w, "%s,%d", moment(r).Format("2006-01-02 15:04:05.000000-07"), r.IntN(4000))
	for range 8 {
		fmt.Fprintf(w, ",%v", r.Float64()*100)
	}
	w.WriteByte('\n')
}

func eventsRow(w *bytes.Buffer, r *rand.Rand, n int) {
	fmt.Fprintf(w, `{"id":%d,"visit":"%s","at":"%s","kind":"%s","amount":%d.%02d,"score":%.5f,"ok":%t,"note":"%s \"%s\"","tags":["%s","%s"]}`+"\n",
		n, uuid(r), moment(r).Format("2006-01-02T15:04:05.000Z"), phrase(r, 1), r.IntN(1e4), r.IntN(100),
		r.Float64(), r.IntN(2) == 0, phrase(r, 3), phrase(r, 1), phrase(r, 1), phrase(r, 1))
}

func embeddingsRow(w *bytes.Buffer, r *rand.Rand, n int) {
	fmt.Fprintf(w, `%d,%s,"[%v`, n, phrase(r, 2), float32(r.NormFloat64()*0.036))
	for range 767 {
		fmt.Fprintf(w, ",%v", float32(r.NormFloat64()*0.036))
	}
	w.WriteString("]\"\n")
}

func fixed(line string) func(*bytes.Buffer, *rand.Rand, int) {
	return func(w *bytes.Buffer, _ *rand.Rand, _ int) { w.WriteString(line + "\n") }
}
