package plan

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/copyout"
	"github.com/pgchute/pgchute/preprocess/internal/detect"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// Target is the result of sql.TargetQuery: what is known about the table and the session that fills it.
type Target struct {
	Columns []detect.Column `json:"columns"`
	// Demands are by column name.
	Demands map[string]copyout.Demands `json:"demands,omitempty"`
	// Checks are the expressions of the table's CHECK constraints, unless a trigger might mend a row.
	Checks []string `json:"checks,omitempty"`
	// OneStatement says that triggers or keys could tell several COPYs from one.
	OneStatement  bool   `json:"one_statement,omitempty"`
	TimeZone      string `json:"time_zone,omitempty"`
	Encoding      string `json:"encoding,omitempty"` // the database's
	ServerVersion int    `json:"server_version,omitempty"`
	// Money is 1.5 as the session writes money, if a column has that type.
	Money string `json:"money,omitempty"`
}

// ParseTarget reads the result of the target query of package sql.
func ParseTarget(result []byte) (*Target, error) {
	var facts struct {
		Target
		typeFacts
	}
	if err := json.Unmarshal(result, &facts); err != nil {
		return nil, fmt.Errorf("reading the facts about the table: %w", err)
	}
	for i := range facts.Columns {
		facts.complete(&facts.Columns[i].Type)
	}
	return &facts.Target, nil
}

// typeFacts belong to the columns' types, but the query gives them apart: an interrupted load has stored
// a hash of the text of "columns", and resumes only if that is the same.
type typeFacts struct {
	// Origins are by pgtype.Type.OID.
	Origins    map[uint32]pgtype.Origin `json:"origins"`
	ArrayNulls bool                     `json:"array_nulls"`
}

func (f typeFacts) complete(t *pgtype.Type) {
	t.Extension = f.Origins[t.OID].Identify()
	if t.Elem != nil {
		t.ArrayNulls = f.ArrayNulls
		f.complete(t.Elem)
	}
}

// tableConstraints are the reserved words that start an entry which is no column.
var tableConstraints = []string{"constraint", "primary", "unique", "check", "foreign"}

// ParseSchema reads a list of columns as in CREATE TABLE, such as "id bigint, at timestamptz".
func ParseSchema(schema string) (*Target, error) {
	var t Target
	for _, definition := range splitOutside(schema, ",") {
		words := splitOutside(definition, " \t\r\n")
		if slices.Contains(tableConstraints, keyword(words[0])) {
			continue
		}
		if len(words) < 2 {
			return nil, fault.New(fault.BadOption, "the schema has %q where a column's name and type should be",
				strings.TrimSpace(definition)).WithHint("Write it like 'id bigint, at timestamptz'.")
		}
		t.Columns = append(t.Columns, schemaColumn(words))
	}
	if t.Columns == nil {
		return nil, fault.New(fault.BadOption, "the schema has no columns")
	}
	return &t, nil
}

// schemaColumn reads a name, a type and any constraints.
func schemaColumn(words []string) detect.Column {
	column := detect.Column{Name: strings.ToLower(words[0])}
	if name, quoted := strings.CutPrefix(words[0], `"`); quoted {
		column.Name = strings.ReplaceAll(strings.TrimSuffix(name, `"`), `""`, `"`)
	}
	typeEnd := len(words)
	for i := len(words) - 1; i > 0; i-- {
		switch keyword(words[i]) {
		case "default", "identity":
			column.HasDefault = true
			typeEnd = i
		case "serial", "bigserial", "smallserial":
			column.HasDefault = true
		case "as":
			column.Generated = !column.HasDefault // unless "identity" followed
		case "not", "null", "primary", "unique", "check", "references", "generated", "collate", "constraint":
			typeEnd = i
		}
	}
	column.Type = pgtype.ParseType(strings.Join(words[1:typeEnd], " "))
	return column
}

// keyword returns a word in lower case, without any parenthesis that follows it.
func keyword(word string) string {
	before, _, _ := strings.Cut(strings.ToLower(word), "(")
	return before
}

// splitOutside returns the non-empty pieces of sql between separators that are not in quotes or brackets.
func splitOutside(sql, separators string) (pieces []string) {
	var depth, start int
	var quote rune
	for i, c := range sql + separators[:1] {
		switch {
		case i < len(sql) && quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case c == '(' || c == '[':
			depth++
		case c == ')' || c == ']':
			depth--
		case i == len(sql) || depth == 0 && strings.ContainsRune(separators, c):
			if strings.TrimSpace(sql[start:i]) != "" {
				pieces = append(pieces, sql[start:i])
			}
			start = i + 1
		}
	}
	return pieces
}
