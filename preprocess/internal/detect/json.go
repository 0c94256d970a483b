package detect

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/format/jsonread"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// planJSON sets the layout's JSON and Columns.
func (d *detector) planJSON() (err error) {
	o := d.options
	if o.Fields != nil || o.Delimiter != "" || o.Quote != nil || o.Escape != nil || o.Comment != "" {
		return fault.New(fault.BadOption, "the file is JSON, which has no use for fields, delimiter, quote, escape or comment").
			WithHint("If it is not, set option format.")
	}
	config := &jsonread.Config{
		Rename: o.Rename, Whole: o.JSONColumn, Root: o.Root, IgnoreExtra: o.DropsExtraFields(),
		Array:      o.Root == "" && d.isArrayOfRecords(),
		ReplaceBad: o.ReplacesBadBytes(), DropTail: o.DropsTail(), MaxRecord: o.RecordLimit(),
		Flatten: o.Flatten,
	}
	if o.Tolerant && o.Root == "" {
		d.allowBadLines(config)
	}
	if d.earlier != nil {
		config.Array = d.earlier.JSON.Array
		config.Lines = d.earlier.JSON.Lines
	}
	config.Tolerant = o.Tolerant
	if d.target == nil {
		err = d.columnsFromKeys(config)
	} else {
		err = d.columnsFromTarget(config)
	}
	for i := range config.Columns {
		config.Columns[i].Field = i
	}
	d.layout.JSON, d.layout.Columns, d.layout.Empty = config, config.Columns, len(config.Columns) == 0
	// Expressions are not checked against a file that shows no keys.
	if err == nil && o.Shaping != nil && d.target != nil && d.complete {
		d.layout.Empty = jsonread.FindUnmatched(d.sample, *config).Records == 0
	}
	return err
}

// isArrayOfRecords reports whether a leading bracket holds the records. In
// JSON lines whose records go whole into a column, each array is one.
func (d *detector) isArrayOfRecords() bool {
	first, rest, _ := bytes.Cut(bytes.TrimSpace(d.sample), []byte{'\n'})
	if d.options.JSONColumn != "" && len(rest) > 0 && json.Valid(first) {
		return false
	}
	return bytes.HasPrefix(first, []byte{'['})
}

// columnsFromTarget fills every column, save those with a default whose key the file never uses.
// A keyed load leaves out every unused column, since an update must not change it.
func (d *detector) columnsFromTarget(config *jsonread.Config) error {
	t := d.target
	wanted := slices.Concat(t.fill, t.spare)
	renamed := slices.Collect(maps.Values(config.Rename))
	var doubtful []int
	for i, c := range t.columns {
		if _, isConstant := d.options.Constants[c.Name]; isConstant {
			config.Constants = append(config.Constants, c.Name)
		} else if c.Role == Computed {
			config.Computed = append(config.Computed, c.Name)
		} else if !slices.Contains(wanted, i) {
			config.Ignore = append(config.Ignore, c.Name)
		}
	}
	for i, c := range wanted {
		column := t.columns[c]
		config.Columns = append(config.Columns, batch.Column{Name: column.Name, Type: column.Type})
		takesDefault := column.HasDefault && d.options.Columns == nil
		optional := takesDefault || d.options.Keyed
		// A name in an expression is a field only if the file has the key, or an option says so. It may be a slip.
		if column.IsText() {
			optional = !slices.Contains(renamed, column.Name) && !slices.Contains(d.options.Columns, column.Name)
		}
		if column.Name != config.Whole && optional {
			doubtful = append(doubtful, i)
		}
	}
	config.NullParents = d.options.Keyed
	if doubtful == nil {
		return nil
	}
	var used []bool
	err := d.look(func(body io.Reader) (err error) {
		used, err = jsonread.UsedColumns(body, *config, doubtful)
		return d.inBody(err)
	})
	if err != nil {
		return err
	}
	if d.earlier != nil {
		d.keepEarlierColumns(config, used)
	}
	if d.options.Keyed && !slices.Contains(used, true) {
		return d.look(func(body io.Reader) error { return d.refuseKeylessRows(body, *config) })
	}
	// COPY needs one column. With none in use, the file is empty or its keys are refused.
	for _, i := range slices.Backward(doubtful) {
		if used[i] || len(config.Columns) == 1 {
			continue
		}
		// Option rename may still name the column.
		if name := config.Columns[i].Name; slices.Contains(renamed, name) {
			config.Ignore = append(config.Ignore, name)
		}
		config.Columns = slices.Delete(config.Columns, i, i+1)
	}
	d.guardLackingKeys(config)
	return nil
}

// guardLackingKeys keeps the NULL of a key that a record lacks from passing unseen through a merge.
func (d *detector) guardLackingKeys(config *jsonread.Config) {
	effect := d.options.Effect
	for _, c := range config.Columns {
		switch {
		case c.Name == config.Whole:
		case d.target.Demands[c.Name].NotNull: // the server refuses the row
		case slices.Contains(effect.Key, c.Name):
			config.Required = append(config.Required, c.Name)
		}
	}
}

// refuseKeylessRows fails if a file that uses no column gives any row, since that would be all NULLs.
func (d *detector) refuseKeylessRows(body io.Reader, config jsonread.Config) error {
	reader := jsonread.NewReader(body, 1, config)
	b := batch.Batch{Tolerant: d.options.Tolerant}
	for len(b.Rows) == 0 && len(b.Rejects) == 0 {
		if err := reader.Read(&b); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return d.inBody(err)
		}
		if b.Fault != nil {
			return d.inBody(b.Fault)
		}
	}
	return fault.New(fault.UndefinedColumn, "the file lacks a column of the key, as no JSON key matches any column").
		WithHint("Use option rename to send keys to columns, or option root if the records are nested.")
}

// columnsFromKeys makes a column of each key in the file, for want of a target.
func (d *detector) columnsFromKeys(config *jsonread.Config) error {
	jsonb := pgtype.ParseType("jsonb")
	paths := slices.Sorted(maps.Keys(config.Rename))
	if config.Whole != "" {
		config.Columns = []batch.Column{{Name: config.Whole, Type: jsonb}}
	} else if err := d.look(func(body io.Reader) error {
		keys, err := jsonread.Keys(body, *config)
		for _, key := range keys {
			column := batch.Column{Name: key.Name}
			if needsJSONB(key) {
				column.Type = jsonb
			}
			if renamed, ok := config.Rename[key.Name]; ok {
				column.Name, paths = renamed, slices.DeleteFunc(paths, func(p string) bool { return p == key.Name })
			}
			// A path into the key may take its name, and then its place.
			unwraps := func(p string) bool { return strings.HasPrefix(p, key.Name+".") && config.Rename[p] == column.Name }
			if slices.ContainsFunc(paths, unwraps) {
				column.Type, paths = pgtype.Type{}, slices.DeleteFunc(paths, unwraps)
			}
			config.Columns = append(config.Columns, column)
		}
		return d.inBody(err)
	}); err != nil {
		return err
	}
	for _, path := range paths {
		if config.Whole != "" || strings.Contains(path, ".") {
			config.Columns = append(config.Columns, batch.Column{Name: config.Rename[path]})
		}
	}
	return nil
}

// needsJSONB reports whether a key has nested values, or values of several kinds.
func needsJSONB(key jsonread.Key) bool {
	return key.Object || key.Array || score(key.Bool)+score(key.Number)+score(key.String) > 1
}

// inBody corrects the line of an error that was counted from the end of the preamble.
func (d *detector) inBody(err error) error {
	if err != nil && fault.From(err).Line > 0 {
		fault.From(err).Line += int64(d.layout.Preamble)
	}
	return err
}
