package copyout

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// This file foresees the violations of plain CHECK constraints. It reads them as pg_get_expr prints them,
// and takes only these parts of a conjunction:
//
//	quantity > (0)::numeric                     a number, date or timestamp compared with a constant
//	shipped <= received                         or with another column
//	note <> ''::text                            text that is, or is not, a constant
//	mode = ANY (ARRAY['a'::text, 'b'::text])    a value that is in a list

// rowTest reports whether a row passes, or may pass, a part of a constraint.
type rowTest func(b *batch.Batch, row batch.Row) bool

// comparison orders two values, if it is sure of how they are spelled.
type comparison func(a, b []byte) (order int, known bool)

// WithConstraints returns checks with tests for the expressions of CHECK constraints, as far as they are plain.
func (checks Precheck) WithConstraints(columns []batch.Column, expressions []string) Precheck {
	for _, expression := range expressions {
		for _, words := range conjuncts(expression) {
			if check, ok := parseConjunct(columns, words); ok {
				checks = append(checks, check)
			}
		}
	}
	return checks
}

// conjuncts returns the words between the ANDs of an expression, without casts, brackets and commas.
// It returns nothing if the brackets could matter.
func conjuncts(expression string) (parts [][]string) {
	word := regexp.MustCompile(`'(?:[^']|'')*'|"(?:[^"]|"")*"|::[a-z_0-9. ]+|[\w.]+|[^\s\w'"()\[\],:]+`)
	var part []string
	for _, w := range word.FindAllString(expression, -1) {
		switch {
		case w == "OR" || w == "NOT" && !slices.Contains(part, "IS") || w == "CASE":
			return nil
		case w == "AND":
			parts = append(parts, part)
			part = nil
		case w != "ARRAY" && !strings.HasPrefix(w, "::"):
			part = append(part, w)
		}
	}
	return append(parts, part)
}

// allowedOrders says for each operator whether its left side may be less, equal and greater.
func allowedOrders(operator string) (allowed [3]bool, ok bool) {
	switch operator {
	case "<", "<=", "=", ">=", ">":
		return [3]bool{operator[0] == '<', strings.HasSuffix(operator, "="), operator[0] == '>'}, true
	case "<>":
		return [3]bool{true, false, true}, true
	}
	return allowed, false
}

func parseConjunct(columns []batch.Column, words []string) (check columnCheck, ok bool) {
	if len(words) < 3 {
		return check, false
	}
	left := findColumn(columns, words[0])
	allowed, ok := allowedOrders(words[1])
	if left == nil || !ok {
		return check, false
	}
	compare := comparisonFor(left.Type, allowed[0] == allowed[2])
	if compare == nil {
		return check, false
	}
	passes := func(a, b []byte) bool {
		order, known := compare(a, b)
		return !known || allowed[order+1]
	}
	check = columnCheck{field: left.Field, safe: -1, column: left}
	operands := words[2:]
	if operands[0] == "ANY" {
		operands = operands[1:]
		// A single operand is an array literal.
		if len(operands) < 2 {
			return check, false
		}
	} else if len(operands) > 1 {
		return check, false
	} else if right := findColumn(columns, operands[0]); right != nil {
		check.passes = func(b *batch.Batch, row batch.Row) bool {
			own, other := b.Text(row, left.Field), b.Text(row, right.Field)
			return other.Kind == batch.Null || passes(b.Value(own), b.Value(other))
		}
		return check, true
	}
	constants, ok := parseConstants(operands)
	check.fits = func(value []byte) bool {
		return slices.ContainsFunc(constants, func(constant []byte) bool { return passes(value, constant) })
	}
	return check, ok
}

// findColumn returns the column that a word names, if the file supplies it.
func findColumn(columns []batch.Column, word string) *batch.Column {
	if word[0] == '"' {
		word = unquote(word)
	} else if isConstant(word) {
		return nil
	}
	at := slices.IndexFunc(columns, func(c batch.Column) bool { return c.Name == word && c.Field != NoField })
	if at < 0 {
		return nil
	}
	return &columns[at]
}

func parseConstants(words []string) (constants [][]byte, ok bool) {
	for _, word := range words {
		if !isConstant(word) {
			return nil, false
		}
		if word[0] == '\'' {
			word = unquote(word)
		}
		constants = append(constants, []byte(word))
	}
	return constants, constants != nil
}

func isConstant(word string) bool { return word[0] == '\'' || '0' <= word[0] && word[0] <= '9' }

func unquote(word string) string {
	quote := word[:1]
	return strings.ReplaceAll(word[1:len(word)-1], quote+quote, quote)
}

// comparisonFor returns nil for a type that it does not know. The order of text would depend on a collation.
func comparisonFor(t pgtype.Type, onlyEquality bool) comparison {
	switch t.Name {
	case "int2", "int4", "int8", "numeric", "float4", "float8":
		return compareNumbers
	case "date", "timestamp":
		return compareDates
	case "text", "varchar":
		if onlyEquality {
			return func(a, b []byte) (int, bool) { return bytes.Compare(a, b), true }
		}
	case "bpchar":
		if onlyEquality {
			return func(a, b []byte) (int, bool) {
				return bytes.Compare(bytes.TrimRight(a, " "), bytes.TrimRight(b, " ")), true
			}
		}
	}
	return nil
}

func compareNumbers(a, b []byte) (order int, known bool) {
	x, errX := strconv.ParseFloat(string(a), 64)
	y, errY := strconv.ParseFloat(string(b), 64)
	return cmp.Compare(x, y), errX == nil && errY == nil
}

// compareDates knows only YYYY-MM-DD, and looks at no time of day.
func compareDates(a, b []byte) (order int, known bool) {
	const size = len("2000-01-01")
	for _, date := range [][]byte{a, b} {
		if len(date) < size || date[4] != '-' || date[7] != '-' {
			return 0, false
		}
	}
	order = bytes.Compare(a[:size], b[:size])
	return order, order != 0 || len(a) == size && len(b) == size
}
