package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/detect"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/names"
	"github.com/pgchute/pgchute/preprocess/internal/options"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// withRenamed returns a table with the columns that only option rename names.
func withRenamed(table []detect.Column, rename map[string]string) []detect.Column {
	var known []string
	for _, c := range table {
		known = append(known, c.Name)
	}
	index := names.NewIndex(known)
	table = slices.Clone(table)
	for _, name := range slices.Compact(slices.Sorted(maps.Values(rename))) {
		if at, _ := index.Find(name); at < 0 {
			table = append(table, detect.Column{Name: name})
		}
	}
	return table
}

// withFolderKeys returns a table with a column for each key of option hive_partitions.
func withFolderKeys(table []detect.Column, files []*source.File, o *options.Options) []detect.Column {
	table = slices.Clone(table)
	for _, key := range keysOf(files) {
		name, _ := columnForKey(key, o, nil)
		if !isNamed(namesOf(Unfilled(table)), name) {
			table = append(table, detect.Column{Name: name})
		}
	}
	return table
}

// addColumnsFor extends the table by the fields of a file that have no column.
func (pl *planner) addColumnsFor(file *source.File, oldServer bool) error {
	lacking, err := detect.LackingColumns(file, pl.plan.Options, pl.table, oldServer)
	if err != nil || lacking == nil {
		return err
	}
	return pl.setTable(slices.Concat(pl.table.Columns(), lacking))
}

// causeOf returns the reason to give for leaving out a file that has failed with err.
// A faulty file has had no column added for it, so the lack of one follows from its fault, and is not the cause.
func (pl *planner) causeOf(err error, file *source.File) error {
	effect := pl.plan.Options.Effect
	hasAdded := effect.AddsColumns && !pl.adds
	if err == nil || !hasAdded || !effect.SkipsFiles || fault.From(err).Code != fault.UndefinedColumn {
		return err
	}
	alone := *pl.plan
	alone.Files, alone.Layouts = nil, nil
	trial := *pl
	trial.plan, trial.adds = &alone, true
	trial.notices, trial.layouts = newNotices(), map[string][]int{}
	return cmp.Or(trial.add(file), err)
}
