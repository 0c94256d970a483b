package detect

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/format/jsonread"
	"github.com/pgchute/pgchute/preprocess/internal/names"
)

// This file tells the user about names that found no partner. A slip in option rename, or a field that
// has been given a new name, would otherwise leave a column empty without a word.

// unmatched is what was left over when a file's fields were matched with columns.
type unmatched struct {
	// lacks and noun word the notices: "the header has no" and "field".
	lacks, noun string
	ignored     []string // fields with no column
	unfilled    []string // columns with no field
	renames     []string // keys of option rename with no field
}

// report adds the notices for u. An ignored field or an unfilled column is usual, but both together are not.
func (d *detector) report(u unmatched) {
	for _, from := range u.renames {
		if to := d.options.Rename[from]; slices.Contains(u.unfilled, to) {
			d.notice("%s %s %q, which option rename sends to column %q", u.lacks, u.noun, from, to)
		} else {
			d.remarks.UnusedRenames = append(d.remarks.UnusedRenames, from)
		}
	}
	if len(u.ignored) > 0 && len(u.unfilled) > 0 {
		d.notice("ignored %s, while %s %s for %s; if they belong together, set option rename",
			listOf(u.noun, u.ignored), u.lacks, u.noun, listOf("column", u.unfilled))
	}
}

// listOf returns the likes of: columns "a", "b" and 3 more.
func listOf(noun string, all []string) string {
	const named = 20
	var quoted []string
	for _, name := range all[:min(len(all), named)] {
		quoted = append(quoted, strconv.Quote(name))
	}
	if len(all) > 1 {
		noun += "s"
	}
	list := noun + " " + strings.Join(quoted, ", ")
	if len(all) > named {
		list += fmt.Sprintf(" and %d more", len(all)-named)
	}
	return list
}

// reportFields is for delimited text whose Columns are set. fields is nil if the file's fields have no names.
func (d *detector) reportFields(fields, ignored []string) {
	u := unmatched{lacks: "the header has no", noun: "field", ignored: ignored}
	keys := slices.Sorted(maps.Keys(d.options.Rename))
	index := names.NewIndex(keys)
	used := make([]bool, len(keys))
	for _, field := range fields {
		if at, _ := index.Find(field); at >= 0 {
			used[at] = true
		}
	}
	for i, key := range keys {
		if !used[i] {
			u.renames = append(u.renames, key)
		}
	}
	if t := d.target; t != nil && len(d.layout.Columns) < len(t.fill)+len(t.spare) {
		for _, c := range t.fill {
			name := t.columns[c].Name
			if !slices.ContainsFunc(d.layout.Columns, func(c batch.Column) bool { return c.Name == name }) {
				u.unfilled = append(u.unfilled, name)
			}
		}
	}
	d.report(u)
}

// reportKeys is for JSON. It judges by the sample, so that no file is read twice for a notice.
func (d *detector) reportKeys() {
	config := *d.layout.JSON
	if len(config.Rename) == 0 && !config.IgnoreExtra {
		return
	}
	if t := d.target; t != nil {
		// The layout may have left out a column that takes its default.
		config.Columns = nil
		for _, c := range t.fill {
			config.Columns = append(config.Columns, batch.Column{Name: t.columns[c].Name})
		}
		for _, c := range d.layout.Columns {
			if at, _ := t.index.Find(c.Name); slices.Contains(t.spare, at) {
				config.Columns = append(config.Columns, batch.Column{Name: c.Name})
			}
		}
	}
	left := jsonread.FindUnmatched(d.sample, config)
	if left.Records == 0 && !d.complete && config.Root != "" {
		// The records start further on, or wait for a key that follows them. The load will report any error.
		_ = d.look(func(body io.Reader) error {
			left = jsonread.FindUnmatchedIn(body, config, sampleBytes)
			return nil
		})
	}
	if left.Records == 0 {
		d.remarks.NoRecords = true
		return
	}
	u := unmatched{lacks: "the first records have no", noun: "key", unfilled: left.Columns, renames: left.Paths}
	if d.complete {
		u.lacks = "the file has no"
	}
	if config.IgnoreExtra && config.Whole == "" {
		u.ignored = left.Keys
	}
	d.report(u)
}
