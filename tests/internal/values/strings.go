package values

import (
	"encoding/json"
	"fmt"
	"strings"
)

const (
	textAlphabet = "abcxyzNUL019   ,;\"'\\{}.\t\n\ré漢😀"
	createCitext = "CREATE EXTENSION IF NOT EXISTS citext"
	moodLabels   = "('sad', 'ok', 'very happy', 'très bien', 'NULL', '')"
)

func (g generator) stringCases() []Case {
	text := family{
		ordinary: func() string { return g.text(70) },
		always:   []string{"", " ", `\N`, `\.`, "NULL", "\x01\x7f", strings.Repeat("long ", 2000)},
		odd:      list("abcde|abcdef|abcde   |abcde\t|     x|ééééé|éééééé|é "),
		alphabet: textAlphabet,
	}
	upTo := func(n int) family {
		return text.with(func() string { return g.text(n) + g.pick("", "", "       ") })
	}
	mood := g.newCase("enum", "mood", family{ordinary: g.mood, odd: list("OK| ok|ok |happy|1"), alphabet: textAlphabet})
	mood.Setup = "CREATE TYPE mood AS ENUM " + moodLabels
	citext := g.newCase("citext", "citext", text)
	citext.Setup = createCitext
	return []Case{
		g.newCase("text", "text", text),
		g.newCase("varchar", "varchar", text),
		g.newCase("varchar_5", "varchar(5)", upTo(5)),
		g.newCase("char_1", "char", upTo(1)),
		g.newCase("char_5", "char(5)", upTo(5)),
		g.newDomain("short_code", "varchar(5) NOT NULL CHECK (VALUE NOT LIKE '%f')", upTo(5)),
		mood,
		citext,
		g.newCase("json", "json", g.documents()),
		g.newCase("jsonb", "jsonb", g.documents()),
		g.newCase("bytea", "bytea", g.binaries()),
	}
}

func (g generator) text(maxLength int) string {
	letters := []rune(textAlphabet)
	runes := make([]rune, g.IntN(maxLength+1))
	for i := range runes {
		runes[i] = letters[g.IntN(len(letters))]
	}
	return string(runes)
}

func (g generator) mood() string { return g.pick("sad", "ok", "very happy", "très bien", "NULL", "") }

func (g generator) documents() family {
	return family{
		ordinary: func() string { return g.pad(g.document(3)) },
		always:   list(`{}|[]|{"a":1,"a":2}|"\ud83d\ude00"|1.000|-0|1E400`),
		odd:      list(`| |{|[1,]|{"a"}|'a'|01|1.|NaN|True|"\u0000"|"\ud83d"|"\x"|1 2|1e1000000|` + "\"\t\"|\x01{}"),
		alphabet: `{}[]",:\ue01.- é`,
	}
}

func (g generator) document(depth int) string {
	if depth == 0 || g.oneIn(3) {
		return g.pick("null", "true", "false", g.positive(), "-0."+g.digits(1, 25), g.jsonString())
	}
	members := make([]string, g.IntN(4))
	for i := range members {
		members[i] = g.document(depth - 1)
	}
	if g.oneIn(2) {
		return "[" + strings.Join(members, ",") + "]"
	}
	for i := range members {
		members[i] = g.jsonString() + ": " + members[i]
	}
	return "{" + strings.Join(members, ", ") + "}"
}

func (g generator) jsonString() string {
	quoted, _ := json.Marshal(g.text(8)) // a string always marshals
	return string(quoted)
}

func (g generator) binaries() family {
	return family{
		ordinary: func() string {
			data := g.bytes(g.IntN(24))
			if !g.oneIn(3) {
				return fmt.Sprintf(g.pick(`\x%x`, `\x%X`), data)
			}
			var escaped []byte
			for _, c := range data {
				switch {
				case c == '\\':
					escaped = append(escaped, c, c)
				case c < ' ' || c > '~':
					escaped = fmt.Appendf(escaped, `\%03o`, c)
				default:
					escaped = append(escaped, c)
				}
			}
			return string(escaped)
		},
		always:   list(`|\x|\\x|\000|\377|plain text`),
		odd:      list(`\|\X00|\x0|\x0g|\x00 11|\x0 0|\x 00| \x00|\x00 |\400|\08|\12|\n|a\|é|\xé`),
		alphabet: `\x0378afgAFG/:@ é`,
	}
}

func (g generator) bytes(n int) []byte {
	data := make([]byte, n)
	for i := range data {
		data[i] = byte(g.Uint32())
	}
	return data
}
