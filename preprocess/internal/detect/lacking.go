package detect

import (
	"io"
	"math"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/detect/infer"
	"github.com/pgchute/pgchute/preprocess/internal/format/jsonread"
	"github.com/pgchute/pgchute/preprocess/internal/names"
	"github.com/pgchute/pgchute/preprocess/internal/options"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// LackingColumns returns a column for each named field of f that has none in target. They have no type,
// unless it must be jsonb. A file that has no name in common with the target is not meant for it, and gives none.
func LackingColumns(f *source.File, o options.Options, target *Target, oldServer bool) ([]Column, error) {
	o.ExtraFields = "ignore"
	d := &detector{file: f, options: &o, target: target, layout: Layout{Preamble: o.SkipLines}}
	if err := d.detect(oldServer); err != nil {
		return nil, err
	}
	if d.layout.JSON != nil {
		return d.lackingForKeys()
	}
	var lacking []Column
	for _, name := range d.unknown {
		// The name may be that of a column which a constant fills.
		if at, _ := target.index.Find(name); at < 0 {
			lacking = append(lacking, Column{Name: name})
		}
	}
	return lacking, nil
}

// lackingForKeys reads all of the file, since any record may bring a new key.
func (d *detector) lackingForKeys() (lacking []Column, err error) {
	config := *d.layout.JSON
	config.Columns = nil
	for _, c := range d.target.fill {
		config.Columns = append(config.Columns, batch.Column{Name: d.target.columns[c].Name})
	}
	// This comes first for its limit on the number of keys.
	var keys []jsonread.Key
	err = d.look(func(body io.Reader) (err error) {
		keys, err = jsonread.Keys(body, config)
		return d.inBody(err)
	})
	keys = slices.DeleteFunc(keys, func(key jsonread.Key) bool {
		at, _ := d.target.index.Find(key.Name)
		return at >= 0
	})
	if err != nil || len(keys) == 0 {
		return nil, err
	}
	var left jsonread.Unmatched
	err = d.look(func(body io.Reader) error {
		left = jsonread.FindUnmatchedIn(body, config, math.MaxInt)
		return nil
	})
	if err != nil || len(left.Columns) == len(config.Columns) {
		return nil, err
	}
	taken := map[string]bool{}
	for _, key := range keys {
		column := Column{Name: nameForKey(key.Name)}
		if column.Name == "" || taken[names.Fold(column.Name)] || !slices.Contains(left.Keys, key.Name) {
			continue
		}
		if needsJSONB(key) {
			column.Type = pgtype.ParseType("jsonb")
		}
		taken[names.Fold(column.Name)] = true
		lacking = append(lacking, column)
	}
	return lacking, nil
}

// nameForKey returns a name by which a load finds the key again, or "" if there is none.
func nameForKey(key string) string {
	for _, name := range []string{infer.Names([]string{key})[0], names.Fold(key), key} {
		if at, _ := names.NewIndex([]string{name}).Find(key); at == 0 && infer.IsName(name) {
			return name
		}
	}
	return ""
}
