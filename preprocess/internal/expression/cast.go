package expression

import (
	"slices"
	"strings"
)

// Cast is a name whose value an expression converts to a type.
type Cast struct {
	Name string
	// Type is the type's name without its modifiers, such as "double precision".
	Type string
}

// passers are the functions that hand on their first argument with its spelling as it was.
var passers = []string{"trim", "btrim", "ltrim", "rtrim", "nullif", "coalesce"}

// castFunctions are the types whose names also serve as functions.
var castFunctions = []string{"date", "timestamptz", "float4", "float8", "int2", "int4", "int8", "bool", "money"}

// typeWords continue the name of a type.
var typeWords = []string{"precision", "with", "without", "time", "zone"}

// Casts returns the casts in sql that take a name's value as it is spelled, as in price::numeric,
// CAST(price AS numeric), float8(price) and nullif(price, '-')::numeric. It returns none if sql is not one expression.
func Casts(sql string) (casts []Cast) {
	tokens, err := split(sql)
	if err != nil || checkSingle(tokens) != nil {
		return nil
	}
	for i := 1; i < len(tokens)-1; i++ {
		var cast Cast
		switch {
		case tokens[i] == "::" || tokens[i] == "as":
			cast = Cast{Name: nameEnding(tokens[:i]), Type: typeStarting(tokens[i+1:])}
		case tokens[i] == "(" && slices.Contains(castFunctions, tokens[i-1]):
			if length := slices.Index(tokens[i+1:], ")"); length > 0 {
				cast = Cast{Name: nameEnding(tokens[i+1:][:length]), Type: tokens[i-1]}
			}
		}
		if cast.Name != "" {
			casts = append(casts, cast)
		}
	}
	return casts
}

// nameEnding returns the name whose value the last operand in tokens has, or "".
func nameEnding(tokens []string) string {
	last := len(tokens) - 1
	if tokens[last] != ")" {
		if last >= 2 && tokens[last-1] == "." && tokens[last-2] != Alias {
			return "" // a column of another table
		}
		return identifier(tokens[last])
	}
	open, end := last, last
	for depth := 1; depth > 0 && open > 0; {
		switch open--; tokens[open] {
		case ")", "]":
			depth++
		case "(", "[":
			depth--
		case ",":
			if depth == 1 {
				end = open
			}
		}
	}
	if open == 0 || end == open+1 || !slices.Contains(passers, tokens[open-1]) {
		return ""
	}
	return nameEnding(tokens[open+1 : end])
}

// typeStarting returns the name of the type with which tokens start.
func typeStarting(tokens []string) string {
	words := []string{tokens[0]}
	rest := tokens[1:]
	if len(rest) > 0 && rest[0] == "(" {
		rest = rest[slices.Index(rest, ")")+1:]
	}
	for len(rest) > 0 && slices.Contains(typeWords, rest[0]) {
		words = append(words, rest[0])
		rest = rest[1:]
	}
	return strings.Join(words, " ")
}
