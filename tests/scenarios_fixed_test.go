package tests

import (
	"maps"
	"strings"
)

const fixedTable = "CREATE TABLE t (id int PRIMARY KEY, name text, n numeric)"

func widthsAnd(more map[string]any) map[string]any {
	options := map[string]any{"format": "fixed", "widths": "3,6,5"}
	maps.Copy(options, more)
	return options
}

var fixedScenarios = []scenario{
	{name: "fixed widths count characters", setup: fixedTable, options: widthsAnd(nil),
		files: []string{
			"001a,\"b\\  1.50\n  2Zoë東京1   -2\n\n              \n3             \n",
			"\ufeffid name  n    \r\n004      00007   \r\n005x     8\r\n"},
		want:   `1|a,"b\|1.50 2|Zoë東京1|-2 3|<null>|<null> 4|<null>|7 5|x|8`,
		counts: [4]int{5, 0, 2, 0}},
	{name: "fixed widths in another encoding", setup: fixedTable, args: args{"mode": "upsert"},
		options: widthsAnd(map[string]any{"encoding": "LATIN1", "fields": "n,name,id"}),
		files:   []string{"  7caf\xe9      1\n  8\xe9\xe9\xe9\xe9\xe9\xe9    2"},
		want:    "1|café|7 2|éééééé|8", counts: [4]int{2}},
	{name: "fixed widths without the spaces at the ends", setup: fixedTable, options: widthsAnd(nil),
		files: []string{"  1a         1\n  2b\n  3\n  4é\n  5e         5\n"},
		want:  "1|a|1 2|b|<null> 3|<null>|<null> 4|é|<null> 5|e|5", counts: [4]int{5}},
	{name: "fixed widths with bad lines", setup: fixedTable, options: widthsAnd(nil), args: anyErrors,
		files: []string{"  1a         1\n  2b\n  3c         3x\n  4d       abc\n  5éé  15   \n  6f\t6\n" +
			"  7g         7\n  8h       12"},
		want: "1|a|1 7|g|7", counts: [4]int{2, 0, 0, 6},
		rejects: []string{"2 22P04 n", "3 22P04", "4 22P02 n", "5 22P04", "6 22P04", "8 22P04"}},
	{name: "fixed widths with a line that has lost a character", options: widthsAnd(nil), args: anyErrors,
		setup: "CREATE TABLE t (id int, name text, n numeric)",
		files: []string{strings.Repeat("  1abcdef12345\n", 9) + "  2abcde12345\n"},
		want:  strings.TrimSpace(strings.Repeat("1|abcdef|12345 ", 9)), counts: [4]int{9, 0, 0, 1},
		rejects: []string{"10 22P04"}},
	{name: "fixed widths with page breaks", options: widthsAnd(nil), args: anyErrors,
		setup: "CREATE TABLE t (id int, name text, n text)",
		files: []string{"  1a     x    \n\f\n\f 22b     y    \n  3c     z    \n"},
		want:  "1|a|x 3|c|z", counts: [4]int{2, 0, 0, 2}, rejects: []string{"2 22P04", "3 22P04"}},
	{name: "fixed widths padded by bytes, with a filler", setup: fixedTable, args: anyErrors,
		options: widthsAnd(map[string]any{"extra_fields": "ignore"}),
		files:   []string{"  1a     1234599\n  2é    1234599\n  3c     12345é\n"},
		want:    "1|a|12345 3|c|12345", counts: [4]int{2, 0, 0, 1}, rejects: []string{"2 22P04"}},
	{name: "fixed widths padded by characters, with a filler", setup: fixedTable,
		options: widthsAnd(map[string]any{"extra_fields": "ignore"}),
		files:   []string{"  1a     1234599\n  2é     1234599\n", "  3é     1234599\n  4é     1234599\n"},
		want:    "1|a|12345 2|é|12345 3|é|12345 4|é|12345", counts: [4]int{4}},
	{name: "fixed widths with a trailer", setup: fixedTable, options: widthsAnd(nil),
		files: []string{"  1a         1\n  2b         2\nTOTAL 2\n"}, code: "22P04", words: []string{"skip_footer", " to 1."}},
	{name: "fixed widths with all that is no data", setup: fixedTable,
		options: widthsAnd(map[string]any{
			"skip_lines": 1, "skip_footer": 1, "comment": "*", "extra_fields": "ignore", "short_rows": "null"}),
		files: []string{"HDR\n  1a         1filler\n* a note that is long\n  2b\nTOTAL 2\n"},
		want:  "1|a|1 2|b|<null>", counts: [4]int{2, 0, 1, 0}},
	{name: "fixed widths with no line ends", setup: fixedTable, options: widthsAnd(map[string]any{"extra_fields": "ignore"}),
		files: []string{"  1a         1  2b         2"}, code: "22P04", words: []string{"fold -w 14"}},
	{name: "fixed widths for too few columns", setup: fixedTable, options: widthsAnd(map[string]any{"widths": "3,11"}),
		files: []string{"  1a         1\n"}, code: "22P04", words: []string{"a number for each column"}},
}
