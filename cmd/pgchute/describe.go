package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/urfave/cli/v2"

	"github.com/pgchute/pgchute/preprocess"
)

func describeCommand() *cli.Command {
	return &cli.Command{
		Name:      "describe",
		Usage:     "print a file's dialect, and a CREATE TABLE that can hold it",
		ArgsUsage: "FILE...",
		Description: `It reads the whole file, and chooses types that lose nothing. The output is SQL.

Examples:
   pgchute describe orders.csv.gz
   pgchute describe --table sales.orders --decimal , orders.csv | psql`,
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "table", Usage: "the table's `name`, as in SQL (default: from the file's name)"},
		}, readFlags()...),
		Action: describe,
	}
}

func describe(c *cli.Context) error {
	if !c.Args().Present() {
		return errors.New("name a file to read, or - for stdin")
	}
	options, err := readOptions(c)
	if err != nil {
		return err
	}
	description, err := preprocess.Describe(c.Args().Slice(), options)
	if err != nil {
		return err
	}
	for _, notice := range description.Notices {
		printNotice(notice)
	}
	table := c.String("table")
	if table == "" {
		table = pgx.Identifier{tableName(preprocess.Redact(c.Args().First()))}.Sanitize()
	}
	return printDescription(c.App.Writer, table, description)
}

// tableName returns the letters and digits of a file's name, up to its first dot.
func tableName(path string) string {
	stem, _, _ := strings.Cut(strings.ToLower(filepath.Base(path)), ".")
	isSeparator := func(r rune) bool { return r < utf8.RuneSelf && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	words := strings.FieldsFunc(stem, isSeparator)
	if len(words) == 0 {
		return "data"
	}
	return strings.Join(words, "_")
}

func printDescription(out io.Writer, table string, d *preprocess.Description) error {
	w := tabwriter.NewWriter(out, 0, 0, 1, ' ', 0)
	for _, pair := range d.Dialect {
		option, value := pair[0], pair[1]
		switch option {
		case "delimiter", "quote", "escape", "root":
			value = strconv.Quote(value)
		}
		fmt.Fprintf(w, "-- %s: %s\n", option, value)
	}
	fmt.Fprintf(w, "-- rows: %d\nCREATE TABLE %s (\n", d.Rows, table)
	for i, column := range d.Columns {
		comma, sample := ",", "always empty"
		if i == len(d.Columns)-1 {
			comma = ""
		}
		if column.Sample != "" {
			sample = strconv.Quote(column.Sample)
		}
		fmt.Fprintf(w, "    %s\t%s%s\t-- %s\n", pgx.Identifier{column.Name}.Sanitize(), column.Type, comma, sample)
	}
	fmt.Fprintln(w, ");")
	return w.Flush()
}
