package locate

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// COPY tells its place only in a line of the error's context, whose words depend on lc_messages:
//
//	COPY t, line 3, column c: "x"
//	COPY t, ligne 3, colonne c : « x »
//	tのCOPY、行 3、列 c: "x"
//	t 복사, 3번째 줄, c 열: "x"
//
// The translations keep the order of table, row, column and value. They put a comma after the table's
// clause and after the row's, and a colon before the value. Only that and the names are relied on.

const (
	digits = "0123456789"
	commas = ",，、"
	colons = ":："
)

// InContext returns the row and the column that COPY was at. The row is 0 if the context has none.
func (f Failure) InContext(columns []string) (row int64, column string) {
	// A name may hold a line end, so each attempt gets all that follows.
	for text := f.Context; text != ""; _, text, _ = strings.Cut(text, "\n") {
		if row, rest := rowIn(text, f.Table); row > 0 {
			return row, columnIn(rest, columns)
		}
	}
	return 0, ""
}

// rowIn returns the row that text starts by naming, or 0, and what follows its number.
func rowIn(text, table string) (row int64, rest string) {
	rest, verbFirst := strings.CutPrefix(text, "COPY "+table)
	if !verbFirst {
		var found bool
		if rest, found = strings.CutPrefix(text, table); !found {
			return 0, ""
		}
	}
	start := strings.IndexAny(rest, digits+"\n")
	if start < 0 {
		return 0, ""
	}
	verb, _, found := cutAny(rest[:start], commas)
	if !found || verbFirst && strings.TrimSpace(verb) != "" || !verbFirst && !isVerb(verb) {
		return 0, ""
	}
	after := strings.TrimLeft(rest[start:], digits)
	row, _ = strconv.ParseInt(rest[start:len(rest)-len(after)], 10, 64)
	return row, after
}

// isVerb reports whether the text after a table's name can mean COPY: it is that word, or in another script.
// This tells COPY's line from others that happen to start with the name, such as a line of a trigger's SQL.
func isVerb(text string) bool {
	isLatin := func(r rune) bool { return r < utf8.RuneSelf && r != ' ' && r != '?' } // ? if the encoding lacks it
	return strings.TrimSpace(text) != "" && !strings.ContainsFunc(strings.Replace(text, "COPY", "", 1), isLatin)
}

// columnIn reads what follows the row's number.
func columnIn(text string, columns []string) (column string) {
	unit, clause, found := cutAny(text, commas)
	if !found || strings.ContainsAny(unit, colons+"\n") {
		return "" // that comma is in the row's text, or on another line
	}
	clause = strings.TrimPrefix(clause, " ")
	// A language that puts its word for "line" after the number puts that for "column" after the name.
	nameFirst := strings.TrimSpace(unit) != ""
	if !nameFirst {
		_, clause, _ = strings.Cut(clause, " ")
	}
	for _, name := range columns {
		tail, found := strings.CutPrefix(clause, name)
		if found && nameFirst {
			tail, found = cutWord(tail)
		}
		if found && endsClause(tail) && len(name) > len(column) {
			column = name
		}
	}
	return column
}

// cutWord removes a space and a word from the front of text.
func cutWord(text string) (rest string, found bool) {
	word, found := strings.CutPrefix(text, " ")
	isInWord := func(r rune) bool { return !unicode.IsSpace(r) && !strings.ContainsRune(colons, r) }
	return strings.TrimLeftFunc(word, isInWord), found
}

// endsClause reports whether text starts with the end of the line, or with the colon before the value.
func endsClause(text string) bool {
	text = strings.TrimLeftFunc(text, func(r rune) bool { return unicode.Is(unicode.Zs, r) })
	return text == "" || strings.IndexAny(text, colons+"\n") == 0
}

// cutAny is strings.Cut at the first of any of the marks.
func cutAny(text, marks string) (before, after string, found bool) {
	at := strings.IndexAny(text, marks)
	if at < 0 {
		return text, "", false
	}
	_, size := utf8.DecodeRuneInString(text[at:])
	return text[:at], text[at+size:], true
}
