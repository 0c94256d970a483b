package tests

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

var dateFormats = []string{
	"YYMMDD", "YYYYMMDDHH24MISS", "DD.MM.YY", "FMMM/FMDD/YYYY FMHH12:MI AM", "YYYY-MM", "YYYYDDD", "YY-DDD HH24",
	"DDMonYYYY:HH24:MI:SS.US", "Day, DD Month YYYY", "Dy Mon DD HH24:MI:SS TZHTZM YYYY", "FMMonth FMDDth, YYYY",
	`YYYY-MM-DD"T"HH24:MI:SS.MSTZH:TZM`, "dd-month-yyyy hh.mi.ss.ff2 p.m.", `YYYY"年"MM"月"DD"日"`,
	"YYYYMMDD HH24MISSMS TZH", "YYYY/DD/MM HH24:FMMI:FMSS",
}

// All that to_char writes must load. Whatever else loads must mean what it does to to_timestamp.
func TestDateFormatAgreesWithToTimestamp(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "SET TimeZone = 'America/St_Johns'", "SELECT setseed(0.5)",
		`CREATE TABLE t (written bool, spelled text, at timestamptz, day date);
		CREATE FUNCTION oracle(spelled text, pattern text) RETURNS timestamptz LANGUAGE plpgsql AS
			'BEGIN RETURN to_timestamp(spelled, pattern); EXCEPTION WHEN data_exception THEN RETURN NULL; END'`)
	random := rand.New(rand.NewPCG(1, 2))
	const written, damaged = 40, 10
	for _, pattern := range dateFormats {
		db, literal := db.in(t), cluster.Literal(pattern)
		var file strings.Builder
		for _, value := range db.rows(fmt.Sprintf(`SELECT to_char(to_timestamp(1e8 + random() * 2e9), %s)
			FROM generate_series(1, %d)`, literal, written)) {
			fmt.Fprintf(&file, "t|%s|%[1]s|%[1]s\n", value)
			for range damaged {
				fmt.Fprintf(&file, "f|%s|%[1]s|%[1]s\n", damage(random, value))
			}
		}
		options, _ := json.Marshal(map[string]any{"date_format": pattern, "delimiter": "|", "header": false})
		db.exec("TRUNCATE t")
		path := writeFile(t, "a.csv", file.String())
		db.exec("SELECT pgchute.copy('t', $1, $2, max_errors => -1)", path, string(options))
		db.want(fmt.Sprintf(`SELECT %s, spelled, at FROM t
			WHERE at IS DISTINCT FROM oracle(spelled, %[1]s) OR day <> to_date(spelled, %[1]s)`, literal))
		db.want("SELECT "+literal+", count(*) FROM t WHERE written", fmt.Sprint(pattern, "|", written))
	}
}

// damage removes, adds or changes one character.
func damage(random *rand.Rand, value string) string {
	const others = "0123456789012 -+:./,APap"
	runes := []rune(value)
	at, other := random.IntN(len(runes)), string(others[random.IntN(len(others))])
	before, after := string(runes[:at]), string(runes[at+1:])
	return []string{before + after, before + other + after, before + other + string(runes[at:])}[random.IntN(3)]
}
