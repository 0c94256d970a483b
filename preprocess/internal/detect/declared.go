package detect

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/format"
)

// This file detects the formats that declare their fields, and matches those with columns as it would a header's.

// declaredKind returns the kind that the file's first bytes show, or else option format, or else the file's name.
func (d *detector) declaredKind() (kind format.Kind, found bool, err error) {
	given := d.options.Format
	startsFile := func(magic string) bool { return bytes.HasPrefix(d.sample, []byte(magic)) }
	for _, kind := range kinds {
		if !slices.ContainsFunc(kind.Magics, startsFile) {
			continue
		}
		if given != "" && given != kind.Name {
			return kind, false, fault.New(fault.BadFormat, "the file's format is %s, but option format is %s",
				kind.Name, given).WithHint("Leave out option format.")
		}
		return kind, true, nil
	}
	extension := strings.ToLower(filepath.Ext(d.file.Name()))
	for _, kind := range kinds {
		if given == kind.Name || given == "" && slices.Contains(kind.Extensions, extension) {
			return kind, true, nil
		}
	}
	return kind, false, nil
}

// planDeclared sets the layout's Declared and Columns.
func (d *detector) planDeclared(kind format.Kind) error {
	probe := format.Probe{File: d.file, Options: d.options, Look: d.look}
	if d.earlier != nil {
		probe.Earlier = d.earlier.Declared.Format
	}
	declared := kind.New()
	fields, err := declared.Detect(probe)
	if err != nil {
		return err
	}
	d.layout.Declared = &Declared{Kind: kind.Name, Format: declared}
	d.layout.Header = fields.Names != nil
	d.layout.Empty = fields.Empty
	d.layout.Titles = d.layout.Preamble
	d.layout.Preamble += fields.HeaderLines
	if err := d.matchDeclared(fields); err != nil {
		return err
	}
	return declared.Bind(d.layout.Columns)
}

func (d *detector) matchDeclared(fields format.Fields) (err error) {
	o := d.options
	names := fields.Names
	if o.Fields != nil {
		names = o.Fields
	}
	if names != nil && len(names) != fields.Count {
		return fault.New(fault.BadOption, "option fields names %d fields, but the file has %d", len(names), fields.Count)
	}
	if err := d.checkText(names); err != nil {
		return err
	}
	rows := []record{{fields: slices.Repeat([]string{"value"}, fields.Count)}}
	var ignored []string
	switch {
	case d.target == nil:
		d.keepOrder(names, rows)
	case names != nil:
		var unnamed []int
		var width int
		width, unnamed, ignored, err = d.matchNames(names)
		if err == nil && (len(unnamed) > 0 || width < fields.Count) && o.Fields == nil && !o.DropsExtraFields() {
			err = fault.New(fault.UndefinedColumn, "the file has a field with no name").
				WithHint("Name the fields with option fields, or drop it by setting option extra_fields to ignore.")
		}
	default:
		err = d.matchDeclaredPositions(rows)
	}
	if err == nil && !fields.Empty {
		d.reportFields(names, ignored)
	}
	return err
}

func (d *detector) matchDeclaredPositions(rows []record) error {
	count := len(rows[0].fields)
	width, err := d.matchPositions(rows)
	if err != nil || width == count || width < count && d.options.DropsExtraFields() {
		return err
	}
	return fault.New(fault.BadFormat, "the file has %d fields for %d columns", count, width).
		WithHint("Name the fields with option fields, or the columns that they fill with option columns.")
}
