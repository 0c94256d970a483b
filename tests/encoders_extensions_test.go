//go:build extensions

// These tests need a server with pgvector and PostGIS. `make test-extensions` gets one and runs them.

package tests

import (
	"strings"
	"testing"

	"github.com/pgchute/pgchute/tests/internal/values"
)

func newExtensionDatabase(t *testing.T, setup ...string) *session {
	t.Helper()
	create := strings.ReplaceAll("CREATE SCHEMA @; CREATE EXTENSION vector SCHEMA @; CREATE EXTENSION postgis SCHEMA @",
		"@", values.ExtensionSchema)
	return newDatabase(t, append([]string{create}, setup...)...)
}

func TestExtensionEncodersStoreWhatCopyStores(t *testing.T) {
	newExtensionDatabase(t).compareCases(values.ExtensionCases(*firstSeed))
}

func TestExtensionTypesInEveryLoader(t *testing.T) {
	const point = "0101000020E6100000000000000000F03F0000000000000040"
	const onePointLine = "010200000001000000000000000000F03F000000000000F03F"
	db := newExtensionDatabase(t, "SET search_path = public, "+values.ExtensionSchema,
		"CREATE TABLE t (id int PRIMARY KEY, v vector(2), h halfvec, g geometry)")

	db.checkEveryLoader("JSON arrays", "in.ndjson",
		`{"id": 1, "v": [0.1, -2e-3], "h": [ 1.00048828126,2 ], "g": "`+point+`"}`+"\n"+
			`{"id": 2, "v": "[3,4]", "h": null}`+"\n",
		loaded{rows: []string{"1|[0.1,-0.002]|[1,2]|" + point, "2|[3,4]|<null>|<null>"}})

	db.checkEveryLoader("spellings for the server", "in.csv",
		"id;v;h;g\n1;[1,2];[1];"+point+"\n2;[1,2];[1];"+onePointLine+"\n3;[0x10,2];[1];\n",
		loaded{
			textRows: 2,
			rows:     []string{"1|[1,2]|[1]|" + point, "2|[1,2]|[1]|" + onePointLine, "3|[16,2]|[1]|<null>"},
		})

	db.checkEveryLoader("bad values", "in.csv",
		"id;v;h;g\n1;[1,2];[1];\n2;[1];[1];\n3;[1,NaN];[1];\n4;[1,2];[65520];\n5;[1,2];[1];0101\n",
		loaded{
			rows:    []string{"1|[1,2]|[1]|<null>"},
			rejects: []string{"3 22000 v", "4 22000 v", "5 22003 h", "6 XX000 g"},
		})
}

func TestExtensionArraysWithColonsGoAsText(t *testing.T) {
	const point = "0101000000000000000000F03F0000000000000040"
	db := newExtensionDatabase(t, "CREATE TABLE t (id int PRIMARY KEY, g "+values.ExtensionSchema+".geometry[])")
	db.checkEveryLoader("two points", "in.csv", "id;g\n1;{"+point+":"+point+"}\n",
		loaded{textRows: 1, rows: []string{"1|{" + point + ":" + point + "}"}})
	path := writeFile(t, "commas.csv", "id;g\n2;{"+point+","+point+"}\n")
	wantError(t, db.load("t", path, "{}", 1), "XX000", "hex")
}

func TestExtensionVectorsFromParquet(t *testing.T) {
	db := newExtensionDatabase(t, "SET search_path = public, "+values.ExtensionSchema)
	path := db.generateParquet([]parquetColumn{
		{sqlType: "vector(3)", value: "[h / 1e19, -i, 1e-40]::FLOAT[3]"},
		{sqlType: "vector", value: "[h / 7 ** x FOR x IN range(1 + i % 9)]"},
		{sqlType: "halfvec", value: "[i / 3, 2]::FLOAT[]"},
	}, 300, "COMPRESSION snappy")[0]
	db.mustLoad("t", path, "{}", 1)
	db.wantSame("t", "oracle")
	for _, list := range []string{"[1, 2]", "[1, 2, NULL]", "[1, 2, 'nan'::FLOAT]"} {
		wantError(t, db.load("t", parquetOf(t, "SELECT "+list+"::FLOAT[] AS c0"), "{}", 1), "", "line 1", "c0")
	}
}
