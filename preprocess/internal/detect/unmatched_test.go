package detect_test

import (
	"slices"
	"strings"
	"testing"
)

func TestNamesWithNoPartner(t *testing.T) {
	const (
		ignore  = `"extra_fields": "ignore"`
		slip    = `"rename": {"lbl": "name"}`
		noField = `ignored field "label", while the header has no field for column "name"`
		noKey   = `ignored key "label", while the file has no key for column "name"`
	)
	check(t, []reading{
		{"a new name", "id,label\n1,a\n", idName, ignore, `1 | \N`, noField},
		{"a new name.json", `{"id": 1, "label": "a"}`, idName, ignore, `1 | \N`, noKey},
		{"in an array.json", `[{"id": 1}, {"id": 2, "label": "a"}]`, idName, ignore, `1 | \N / 2 | \N`, noKey},
		{"a slip", "id,label\n1,a\n", idName, ignore + "," + slip, `1 | \N`, `no field "lbl", which option rename`},
		{"a slip.json", `{"id": 1}`, idName, slip, `1 | \N`, `no key "lbl", which option rename`},
		{"a slip in a path.json", `{"id": 1, "u": {"name": "a"}}`, idName, `"rename": {"u.nme": "name"}`,
			`1 | \N`, `no key "u.nme"`},
		{"a slip beside the column's own name", "id,name\n1,a\n", idName, slip, "1 | a", `no field "lbl"`},
		{"a slip that leaves only positions", "key,label\n1,a\n", idName, slip + `, "header": true`, "1 | a", `"lbl"`},
		{"no header to rename", "1,a\n2,b\n", idName, slip, "1 | a / 2 | b", `no field "lbl"`},

		{"only ignored", "id,name,x\n1,a,b\n", idName, ignore, "1 | a", ""},
		{"only ignored.json", `{"id": 1, "name": null, "x": 2}`, idName, ignore, `1 | \N`, ""},
		{"only unfilled", "id\n1\n", idName, ignore, `1 | \N`, ""},
		{"a path.json", `{"id": 1} {"u": {"n": "a"}}`, idName, `"rename": {"u.n": "name"}`, `1 | \N / \N | a`, ""},
		{"no records", "", idName, slip, "", ""},
		{"no records.json", "[]", idName, slip, "", ""},
	})
}

func TestKeysOfALargeFileAreJudgedByItsFront(t *testing.T) {
	content := "[" + strings.Repeat(`{"id": 1, "label": "a"},`+"\n", 5000) + "{}]"
	_, said := emit(t, folder(t, ".json", content), idName, `"extra_fields": "ignore"`)
	if !strings.Contains(said, `ignored key "label", while the first records have no key for column "name"`) {
		t.Errorf("said %q", said)
	}
}

func TestARenameNeedServeOnlyOneFile(t *testing.T) {
	source := folder(t, ".csv", "id,label\n1,a\n", "id,name\n2,b\n")
	if got, said := emit(t, source, idName, `"rename": {"label": "name"}`); got != "1 | a / 2 | b" || said != "" {
		t.Errorf("got %q, saying %q", got, said)
	}
}

func TestManyFilesShareANotice(t *testing.T) {
	source := folder(t, ".csv", slices.Repeat([]string{"id,label\n1,a\n"}, 10)...)
	_, said := emit(t, source, idName, `"extra_fields": "ignore"`)
	if strings.Count(said, "label") != 4 || !strings.Contains(said, "in 7 more of the files") {
		t.Errorf("said %q", said)
	}
}

func TestDoubleStarWithinANameIsPointedOut(t *testing.T) {
	_, said := emit(t, folder(t, ".csv", "id,name\n1,a\n")+"/**.csv", idName, ``)
	if !strings.Contains(said, "does not cross folders") {
		t.Errorf("said %q", said)
	}
}
