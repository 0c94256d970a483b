package values

import "strings"

var oddArrays = list(`|{|}|{,}|{1,}|{,1}|{1,,2}|{1 2}|{1}x|{1}}|{1},{2}|1|[1,2]|{NULL}|{1,null}|{ NULL }|{"NULL"}|{N\ULL}|{NULLS}|{""}|{"1""2"}|` +
	`{"1"2}|{1"2"}|{"1" , "2"}|{"1}|{"1\"}|{"\1"}|{\1}|{1\}|{1\ }|{{1}}|{{1},{2}}|{{1},{{2}}}|{{},{}}|{{}}|[0:1]={1,2}|[1:2]={1,2}|{1;2}|` +
	`{"1:02"}|{1:02}|` + "{\v1}|{1\f}|{\v}|\v{1}|{\"1\"\v}|{\u00a0}")

func (g generator) arrayCases() []Case {
	array := g.newArray
	short := func() string { return g.text(5) }
	return []Case{
		array("bool_array", "boolean", "", g.bools().ordinary),
		array("int2_array", "smallint", "", g.ints(16).ordinary),
		array("int4_array", "integer", "", g.ints(32).ordinary),
		array("int8_array", "bigint", "", g.ints(64).ordinary),
		array("float4_array", "real", "", g.floats(32).ordinary),
		array("float8_array", "double precision", "", g.floats(64).ordinary),
		array("numeric_array", "numeric(12,2)", "", func() string { return g.digits(1, 8) + "." + g.digits(1, 4) }),
		array("text_array", "text", "", func() string { return g.text(40) }),
		array("varchar_array", "varchar(5)", "", short),
		array("char_array", "char(5)", "", short),
		array("bytea_array", "bytea", "", g.binaries().ordinary),
		array("jsonb_array", "jsonb", "", g.documents().ordinary),
		array("date_array", "date", "", g.date),
		array("time_array", "time", "", g.clock),
		array("timetz_array", "timetz(3)", "", g.zonedClock),
		array("citext_array", "citext", createCitext, short),
		array("timestamptz_array", "timestamptz(3)", "", g.moment),
		array("interval_array", "interval minute to second", "", g.interval),
		array("uuid_array", "uuid", "", g.uuids().ordinary),
		array("inet_array", "inet", "", g.networks(false).ordinary),
		array("enum_array", "listed_mood", "CREATE TYPE listed_mood AS ENUM "+moodLabels, g.mood),
		array("int_domain_array", "listed_int", "CREATE DOMAIN listed_int AS integer CHECK (VALUE > 0)", g.positive),
		array("varchar_domain_array", "listed_code", "CREATE DOMAIN listed_code AS varchar(5)", short),
		array("interval_domain_array", "listed_lap", "CREATE DOMAIN listed_lap AS interval minute to second", g.interval),
		g.requiredInts(),
		g.newDomain("few_codes", "varchar(5)[] CHECK (cardinality(VALUE) <= 5)", family{
			ordinary: func() string { return g.array(short) },
			odd:      append(list("{a,b,c,d,e,f}|{abcdef}"), oddArrays...),
			alphabet: `{}",\ a`,
		}),
	}
}

// requiredInts is a case of arrays whose elements' domain refuses NULL.
func (g generator) requiredInts() Case {
	c := g.newCase("required_int_array", "required_int[]", family{
		ordinary: func() string { return "{" + g.positive() + "}" },
		odd:      oddArrays,
		alphabet: `{},N1`,
	})
	c.Setup = "CREATE DOMAIN required_int AS integer NOT NULL"
	return c
}

// newArray makes a case of arrays of a type, which setup creates.
func (g generator) newArray(name, element, setup string, value func() string) Case {
	c := g.newCase(name, element+"[]", family{
		ordinary: func() string { return g.array(value) },
		always:   list("{}|{ }| {} |{NULL}|{null, NULL }"),
		odd:      oddArrays,
		alphabet: `{}"",,\ 0-1aN`,
	})
	c.Setup = setup
	return c
}

var elementEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// array writes up to five elements, quoted where they must be and sometimes elsewhere. Some are NULL.
func (g generator) array(value func() string) string {
	elements := make([]string, g.IntN(6))
	for i := range elements {
		s := value()
		if s == "" || s != strings.TrimSpace(s) || strings.EqualFold(s, "null") || strings.ContainsAny(s, `{}",\`) || g.oneIn(4) {
			s = `"` + elementEscaper.Replace(s) + `"`
		}
		if g.oneIn(8) {
			s = g.pick("NULL", "null", "Null")
		}
		elements[i] = g.pad(s)
	}
	return "{" + strings.Join(elements, g.pick(",", ",", ", ")) + "}"
}
