package detect

import (
	"bytes"
	"io"
	"regexp"
	"slices"
	"sync"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/detect/infer"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/format/jsonread"
)

// startsNested matches an object whose first value is an object or an array.
var startsNested = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*\{\s*"[^"]*"\s*:\s*[\[{]`) })

// doubtOneRecord looks for a JSON object that holds a whole table, and so would load as one wrong row.
func (d *detector) doubtOneRecord() error {
	config := *d.layout.JSON
	if config.Array || config.Root != "" || config.Whole != "" {
		return nil
	}
	front := d.sample[:min(len(d.sample), 256)]
	if !config.IgnoreExtra && (!bytes.ContainsAny(front[min(1, len(front)):], "[{") || !startsNested().Match(front)) {
		return nil
	}
	first := jsonread.FirstDocument(bytes.NewReader(d.sample), config)
	if !d.complete && !first.Followed {
		if err := d.look(func(body io.Reader) error {
			first = jsonread.FirstDocument(body, config)
			return nil
		}); err != nil {
			return err
		}
	}
	const byColumn = "the file is one JSON object that holds a table by column or by row label, and not as records"
	const exportHint = "Export one object for each row, as pandas does with orient set to records."
	// A column of numbers or dates would fail on its object or list, with no word of the cause.
	refuses := func(c batch.Column) bool {
		return infer.Judges(c.Type) && !holdsNested(c) && slices.Contains(first.Columns, c.Name)
	}
	switch {
	case !first.Matched && first.Root != "" && config.IgnoreExtra && (first.Alone || d.fillsNoColumn(config)):
		return fault.New(fault.UndefinedColumn, "no JSON key matches any column, so the records may lie deeper").
			WithHint("If they are in the array %s, set option root to that.", fault.Show([]byte(first.Root)))
	case first.Root != "" && config.IgnoreExtra && d.fillsMoreColumns(config, first.Root):
		d.notice("the objects in the array %s have keys for more columns than the records around them; "+
			"if those are the rows, set option root to that", fault.Show([]byte(first.Root)))
	case !first.Alone || len(config.Rename) > 0:
	case !first.Matched && d.target != nil && (first.Keyed || first.Nested && first.Root == ""):
		return fault.New(fault.UndefinedColumn, byColumn).WithHint(exportHint)
	case !first.Keyed && !first.Lists:
	case slices.ContainsFunc(config.Columns, refuses):
		return fault.New(fault.BadValue, byColumn).WithHint(exportHint)
	case d.target == nil || !slices.ContainsFunc(config.Columns, holdsNested):
		d.notice("%s, so it is read as one row; for more, export it as records", byColumn)
	}
	return nil
}

func holdsNested(c batch.Column) bool {
	return c.Type.Elem != nil || c.Type.Name == "json" || c.Type.Name == "jsonb"
}

// fillsNoColumn reports whether no record in the sample has a key for any column.
func (d *detector) fillsNoColumn(config jsonread.Config) bool {
	left := jsonread.FindUnmatched(d.sample, config)
	return d.complete && len(left.Columns) == len(config.Columns)
}

// fillsMoreColumns reports whether the records of the sample would fill more columns with this value of option root.
func (d *detector) fillsMoreColumns(config jsonread.Config, root string) bool {
	outer := jsonread.FindUnmatched(d.sample, config)
	if d.target == nil || len(outer.Columns) == 0 {
		return false
	}
	config.Root = root
	inner := jsonread.FindUnmatched(d.sample, config)
	return inner.Records > 0 && len(inner.Columns) < len(outer.Columns)
}
