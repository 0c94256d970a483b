package tests

const (
	nullableKey = "CREATE TABLE t (id int UNIQUE, name text, price int); INSERT INTO t VALUES (1, 'widget', 10)"
	errorPage   = "<html><body>502 Bad Gateway</body></html>\n"
)

// doubtScenarios have input that says too little for what the mode would do to the stored rows.
func doubtScenarios() []scenario {
	const keyless = `a.ndjson:{"id":1,"price":11}` + "\n" + `{"price":5}` + "\n" + `{"id":null,"price":6}` + "\n"
	list := []scenario{{
		name: "a JSON record lacks the key", setup: nullableKey, args: args{"mode": "upsert", "key": "id"},
		files: []string{keyless}, want: "1|widget|10", code: "22P04", words: []string{"line 2", "lacks a column"},
	}, {
		name: "a JSON record that lacks the key is a reject", setup: nullableKey, files: []string{keyless},
		args: args{"mode": "upsert", "key": "id", "max_errors": "1"},
		want: "1|widget|11 <null>|<null>|6", counts: [4]int{2, 1, 0, 1}, rejects: []string{"2 22P04 id"},
	}, {
		name: "a null parent supplies its column", setup: nullableKey, args: args{"mode": "upsert", "key": "id"},
		options: map[string]any{"rename": "item.label.en=name"}, files: []string{`a.ndjson:{"id":1,"item":null}`},
		want: "1|<null>|10", counts: [4]int{1, 1},
	}, {
		name: "a null parent gives way to a value", setup: nullableKey, args: args{"mode": "upsert", "key": "id"},
		options: map[string]any{"rename": "item.label=name"},
		files:   []string{`a.ndjson:{"id":1,"item":null,"name":"x"}`}, want: "1|x|10", counts: [4]int{1, 1},
	}, {
		name: "truncate from a header that fits", setup: keyedTable, args: args{"mode": "truncate"},
		options: map[string]any{"header": true}, files: []string{"id,v\n"},
	}, {
		name: "an append passes over an error page", setup: keyedTable,
		options: map[string]any{"header": true}, files: []string{errorPage}, want: oldRows,
	}}
	for _, c := range []struct {
		mode    string
		options map[string]any
	}{
		{"truncate", map[string]any{"header": true}},
		{"truncate", map[string]any{"header": true, "fields": "id,v"}},
		{"replace", map[string]any{"header": true, "copy_compatible": true, "format": "csv"}},
		{"sync", map[string]any{"header": true}},
	} {
		list = append(list, scenario{
			name: c.mode + " from an error page", setup: keyedTable, options: c.options, files: []string{errorPage},
			args: args{"mode": c.mode, "max_errors": "10", "min_rows": "0"},
			want: oldRows, code: "22P04", words: []string{"has no rows", "502 Bad Gateway"},
		})
	}
	return list
}
