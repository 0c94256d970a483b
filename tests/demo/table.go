package main

import (
	"context"
	"fmt"
	"strings"
	"text/tabwriter"
	"unicode"
)

const maxCell = 40 // characters

// show prints a query's result in aligned columns, as the server spells it.
func (d *demo) show(ctx context.Context, query string) error {
	result := d.conn.PgConn().ExecParams(ctx, query, nil, nil, nil, nil).Read()
	if result.Err != nil {
		return result.Err
	}
	table := tabwriter.NewWriter(d.out, 0, 0, 1, ' ', 0)
	cells := make([]string, len(result.FieldDescriptions))
	for i, field := range result.FieldDescriptions {
		cells[i] = cell([]byte(field.Name))
	}
	fmt.Fprintln(table, strings.Join(cells, "\t| "))
	for _, row := range result.Rows {
		for i, value := range row {
			cells[i] = cell(value)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t| "))
	}
	return table.Flush()
}

// cell fits a value on one short line, with no control character left to upset
// the terminal.
func cell(value []byte) string {
	if value == nil {
		return "(null)"
	}
	var text strings.Builder
	for i, r := range []rune(string(value)) {
		if i == maxCell {
			return text.String() + "..."
		}
		if unicode.IsControl(r) {
			text.WriteString(strings.Trim(fmt.Sprintf("%q", r), "'"))
		} else {
			text.WriteRune(r)
		}
	}
	return text.String()
}
