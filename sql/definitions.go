package sql

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

// definition is an object that the sources create in schema pgchute.
type definition struct {
	kind string // as COMMENT ON spells it
	name string
	// arguments are a routine's, each as "name type".
	arguments []string
	// summary is the first paragraph of the comment above the CREATE.
	summary string
}

// definitions finds the objects that source creates.
func definitions(source string) []definition {
	create := regexp.MustCompile(`(?m)^((?:--.*\n)*)CREATE (?:OR REPLACE )?` +
		`(FUNCTION|PROCEDURE|VIEW|TYPE|TABLE|SEQUENCE) (?:IF NOT EXISTS )?pgchute\.(\w+)(?:\(([^)]*)\))?`)
	defaults := regexp.MustCompile(` DEFAULT ('[^']*'|[^,])*`)
	var found []definition
	for _, match := range create.FindAllStringSubmatch(source, -1) {
		paragraph, _, _ := strings.Cut(match[1], "--\n")
		words := strings.Fields(strings.ReplaceAll(paragraph, "-- ", ""))
		d := definition{kind: match[2], name: match[3], summary: strings.Join(words, " ")}
		for argument := range strings.SplitSeq(defaults.ReplaceAllString(match[4], ""), ",") {
			argument = strings.TrimSpace(argument)
			if argument != "" {
				d.arguments = append(d.arguments, argument)
			}
		}
		found = append(found, d)
	}
	return found
}

// comments returns the statements that store each summary in the catalog.
// An upgrade knows the internal objects of an earlier release by their comments' first word.
func comments(defined []definition) string {
	var script strings.Builder
	for _, d := range defined {
		object := d.kind + " pgchute." + d.name
		if d.kind == "FUNCTION" || d.kind == "PROCEDURE" {
			object += "(" + strings.Join(d.arguments, ", ") + ")"
		}
		summary := d.summary
		if strings.HasPrefix(d.name, "_") {
			summary = "Internal: " + summary
		}
		fmt.Fprintf(&script, "COMMENT ON %s IS %s;\n", object, literal(summary))
	}
	return script.String()
}

// argumentNames returns a JSON object with each definition's name and the names of its arguments.
func argumentNames(defined []definition) string {
	names := map[string][]string{}
	for _, d := range defined {
		names[d.name] = []string{}
		for _, argument := range d.arguments {
			name, _, _ := strings.Cut(argument, " ")
			names[d.name] = append(names[d.name], name)
		}
	}
	text, _ := json.Marshal(names) // strings always marshal
	return string(text)
}

// literal quotes text for SQL, whatever standard_conforming_strings says.
func literal(text string) string {
	return "E'" + strings.NewReplacer(`'`, `''`, `\`, `\\`).Replace(text) + "'"
}
