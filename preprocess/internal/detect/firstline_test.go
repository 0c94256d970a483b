package detect_test

import "testing"

func TestHeaderOfUnknownNamesIsNotRejected(t *testing.T) {
	const three = "name text, a int, b int"
	checkTolerant(t, []reading{
		{"over numbers", "who,y,x\nann,1,2\nbob,3,4\n", three, ``, refused, `line 1, column "a", value "y"`},
		{"over one row", "who,y,x\nann,1,2\n", three, ``, refused, "option header"},
		{"over dates", "who,when\nann,2020-01-01\n", "name text, born date", ``, refused, "option header"},
		{"over points", "who;at\nann;(1,2)\n", "name text, place point", `"delimiter": ";"`, refused, "option header"},
		{"over short text", "who,country\nann,DE\n", "name text, land char(2)", ``, refused, "option header"},
		{"with years", "key,2019,2020\n1,5,6\n", "id int, a int, b int", ``, refused, "option header"},
		{"with a number", "who,y,x,7\nann,1,2,3\n", three + ", c int", ``, refused, "option header"},
		{"below a title", "Stock\nwho,y,x\nann,1,2\nbob,3,4\n", three, ``, refused, "line 2"},
		{"below a padded title", "Stock,,\nwho,y,x\nann,1,2\n", three, ``, refused, "line 2"},
		{"too short", "y,x\n1,2,3\n4,5,6\n7,8,9\n", "id int, a int, b int", ``, refused, "option header"},
		{"too long", "who,y,x,\nann,1,2\nbob,3,4\ncy,5,6\n", three, ``, refused, "option header"},
		{"unreadable", "\"who\"m,y,x\nann,1,2\nbob,3,4\n", three, ``, refused, "may be the header"},
		{"with extra fields", "who,y,x,z\nann,1,2,3\n", three, `"extra_fields": "ignore"`, refused, "option header"},
		{"in COPY text.copy", "name\tb\ta\nann\t1\t2\n", three, ``, refused, "option header"},
	})
}

// The bad values go out as text, for the server to reject.
func TestBadFirstRowIsNoHeader(t *testing.T) {
	const three = "name text, a int, b int"
	checkTolerant(t, []reading{
		{"as told", "who,y,x\nann,1,2\n", three, `"header": false`, "who | y | x / ann | 1 | 2", ""},
		{"beside a number", "ann,x,2\nbob,3,4\n", three, ``, "ann | x | 2 / bob | 3 | 4", ""},
		{"a damaged number", "12abcd,ann\n2,bob\n", idName, ``, "12abcd | ann / 2 | bob", ""},
		{"a word that recurs", "gone,ann\n2,bob\ngone,cy\n", idName, ``, "gone | ann / 2 | bob / gone | cy", ""},
		{"one column", "x\n1\n2\n", "id int", ``, "x / 1 / 2", ""},
		{"the only row", "x,ann\n", idName, ``, "x | ann", ""},
	})
}
