package expression

import (
	"strings"
	"testing"
)

func TestNames(t *testing.T) {
	for sql, want := range map[string]string{
		`Price * qty + price`:                                        "price|qty",
		`"Unit ""A"" Price"::numeric(10, 2)`:                         `Unit "A" Price`,
		`CASE WHEN a IS NULL THEN lower(b) ELSE "end" END`:           "a|b|end",
		`'it''s b' || E'\' c' || $$d$$ || $x$ $$ e $x$ || f`:         "f",
		"a -- b )\n + /* c /* d */ ; */ e":                           "a|e",
		`extract(year FROM day) > 1e3 AND at > date '2020-01-01'`:    "day|at",
		`CAST(n AS int) + make_interval(days => d)`:                  "n|d",
		`(SELECT c.id FROM public.codes AS c WHERE c.k = input.key)`: "key",
		`input.user || input.order || "user" || t.user`:              "user|order",
		`ARRAY[größe, Ärger$1]`:                                      "größe|Ärger$1",
	} {
		names, err := Names(sql)
		if got := strings.Join(names, "|"); err != nil || got != want {
			t.Errorf("%s: got %q and %v, want %q", sql, got, err, want)
		}
	}
}

func TestNamesRefusesAllButOneExpression(t *testing.T) {
	for sql, want := range map[string]string{
		"USER <> 'bot'": "key word",
		" -- a":         "empty", "a, b": "list", "a;": "semicolon", "a) + (b": "pair", "f(a": "pair",
		"'a": "never closed", `"a`: "never closed", "$x$ a": "never closed", "a /* /* */": "never closed",
	} {
		if _, err := Names(sql); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", sql, err, want)
		}
	}
}

func TestCasts(t *testing.T) {
	for sql, want := range map[string]string{
		`a::numeric(10, 2) * CAST(input.b AS double precision)`:         "a numeric|b double precision",
		`nullif(trim("A b"), '-')::timestamp(3) with time zone IS NULL`: "A b timestamp with time zone",
		`replace(a, ',', '.')::numeric + (b || c)::int + t.d::int`:      "",
		`date(a) - date(trim(input.b)) + date()`:                        "a date|b date",
		`trim()::int + '1'::int + trim(a[1])::int`:                      "",
	} {
		var got []string
		for _, c := range Casts(sql) {
			got = append(got, c.Name+" "+c.Type)
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%s: got %q, want %q", sql, got, want)
		}
	}
}
