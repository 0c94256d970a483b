package plan

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/detect"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/names"
	"github.com/pgchute/pgchute/preprocess/internal/options"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// Request says which files to plan, and for what.
type Request struct {
	// Sources are paths, directories, globs, URLs, or "-" for stdin. Listed are further files.
	Sources []string
	Listed  []*source.File
	Options options.Options
	// With no Target, the first file that shows any columns stands in for one.
	Target *Target
	// Widen lets later files add columns to those of the first. It is for a Request with no Target.
	Widen bool
	// AddColumns gives the Target a column of no type for each field that has none. The Plan's Output has them.
	AddColumns bool
	// Excerpts take the place of Sources.
	Excerpts []Excerpt

	// These are the fields of preprocess.Selection, which describes them.
	Spool      string
	Pipes      *Pipes
	AllowEmpty bool
	Loaded     []Content
	Required   []string
	Fields     []string
}

// planner builds a Plan one file at a time.
type planner struct {
	plan     *Plan
	widen    bool
	adds     bool // Request.AddColumns
	required []string
	fields   []string // Request.Fields
	notices  *notices
	folders  partitioning
	// table is what fields are matched with. With no Target it is made of fileColumns, and is nil until there are some.
	table       *detect.Target
	fileColumns []detect.Column
	// layouts has the positions in Plan.Layouts, by the columns that they supply.
	layouts map[string][]int
}

// New inspects the files of r.
func New(r Request) (_ *Plan, err error) {
	p := &Plan{Version: version, Options: r.Options, KeepPipes: r.Pipes != nil, lister: &source.Lister{Spool: r.Spool}}
	defer func() {
		if err != nil {
			p.Close()
		}
	}()
	pl := planner{plan: p, widen: r.Widen, adds: r.AddColumns, notices: newNotices(), layouts: map[string][]int{}}
	pl.required = r.Required
	pl.fields = r.Fields
	columns, err := pl.targetColumns(r.Target)
	if err != nil {
		return nil, err
	}
	// A fault in the options comes before a missing file.
	files, listingErr := r.list(p)
	if r.Options.HivePartitions && listingErr == nil {
		if pl.adds {
			columns = withFolderKeys(columns, files, &p.Options)
		}
		if err := pl.planFolders(&r, files, columns); err != nil {
			return nil, err
		}
	}
	if r.Target != nil {
		if err := pl.setTarget(columns); err != nil {
			return nil, err
		}
	}
	if listingErr != nil {
		return nil, listingErr
	}
	for _, pattern := range r.Sources {
		pl.notices.addSource(source.Redact(pattern))
	}
	loaded := checksumsOf(r.Loaded)
	files, leftOut := withoutLoaded(files, loaded)
	for listed := range source.Ahead(files) {
		path := listed.Path
		file, isLoaded, err := r.inspect(listed, loaded)
		if isLoaded {
			leftOut = append(leftOut, path)
		} else if err == nil {
			err = pl.causeOf(pl.add(file), file)
		}
		if err != nil && !pl.skip(listed, file, err) {
			return nil, fault.InFile(path, err)
		}
	}
	for _, x := range r.Excerpts {
		if err := pl.addExcerpt(x); err != nil {
			return nil, fault.InFile(x.Source.Path, err)
		}
	}
	if (r.Target == nil || r.AddColumns) && pl.table != nil {
		// Only now are the columns of all files known.
		if err := pl.resolveColumnOptions(pl.table.Columns()); err != nil {
			return nil, err
		}
	}
	pl.doubtTextFields()
	pl.doubtMissingHeaders()
	if !r.Options.HivePartitions {
		pl.doubtFolders()
	}
	p.Notices = pl.notices.all(p.Options.Rename)
	p.LeftOut = len(leftOut)
	if p.LeftOut > 0 {
		p.Notices = append(p.Notices, leftOutNotice(leftOut))
	}
	p.useFixedZone()
	p.findCommonColumns()
	return p, nil
}

// targetColumns returns the columns with which fields are matched, or nil if there is no target.
func (pl *planner) targetColumns(target *Target) ([]detect.Column, error) {
	p := pl.plan
	if target == nil {
		return nil, nil
	}
	p.Target = new(*target)
	p.Target.Columns = nil
	columns, err := p.shapeTarget(target.Columns)
	if err == nil && pl.adds {
		columns = withRenamed(columns, p.Options.Rename)
	}
	return columns, err
}

// setTarget checks the options that name the target's columns.
func (pl *planner) setTarget(columns []detect.Column) error {
	if err := pl.setTable(columns); err != nil {
		return err
	}
	if !pl.adds {
		if err := pl.resolveColumnOptions(columns); err != nil {
			return err
		}
	}
	return pl.checkConstants()
}

// add takes a file into the Plan. If it fails, the Plan and its table are as they were.
func (pl *planner) add(file *source.File) (err error) {
	p := pl.plan
	table, fileColumns, output := pl.table, pl.fileColumns, p.Output
	defer func() {
		if err != nil {
			pl.table, pl.fileColumns, p.Output = table, fileColumns, output
		}
	}()
	if pl.widen && pl.fileColumns != nil {
		if err := pl.setFileColumns(pl.widened(file)); err != nil {
			return err
		}
	}
	oldServer := p.Target != nil && p.Target.ServerVersion > 0 && p.Target.ServerVersion < 180000
	if pl.adds {
		if err := pl.addColumnsFor(file, oldServer); err != nil {
			return err
		}
	}
	layout, remarks, err := detect.File(file, &p.Options, pl.table, oldServer)
	if err != nil {
		return err
	}
	entry, err := pl.try(file, layout)
	if err != nil {
		return err
	}
	if pl.table == nil && !layout.Empty {
		if err := pl.takeColumnsFrom(layout); err != nil {
			return err
		}
	}
	pl.notices.addFile(file.Path, layout, remarks)
	entry.Layout = pl.placeOf(layout)
	p.Files = append(p.Files, entry)
	return nil
}

// try reads as much of a file as planning needs, in a Plan of its own. The Entry lacks the position of its layout.
func (pl *planner) try(file *source.File, layout *detect.Layout) (Entry, error) {
	p := pl.plan
	partition, err := pl.partitionOf(file.Path, layout)
	if err != nil {
		return Entry{}, err
	}
	alone := *p
	alone.Files = []Entry{{Source: file, Partition: partition}}
	alone.Layouts = []*detect.Layout{layout}
	f := alone.File(0)
	if err := f.checkSupplies(pl.required); err != nil {
		return Entry{}, err
	}
	if err := f.checkFields(pl.fields); err != nil {
		return Entry{}, err
	}
	if err := f.checkFieldNames(); err != nil {
		return Entry{}, err
	}
	// Proving the order of day and month now spares each of the file's chunks the work.
	if p.Options.DateOrder == "" && !p.Options.CopyCompatible {
		if _, err := f.proveDateOrder(false); err != nil {
			return Entry{}, err
		}
	}
	if p.Options.Effect.SkipsFiles {
		if err := f.readThrough(); err != nil {
			return Entry{}, err
		}
	}
	return alone.Files[0], nil
}

// placeOf returns the position of a layout in the Plan, and adds it if it is new.
func (pl *planner) placeOf(layout *detect.Layout) int {
	p := pl.plan
	var columns strings.Builder
	for _, column := range layout.Columns {
		fmt.Fprintln(&columns, column.Name, column.Field)
	}
	for _, at := range pl.layouts[columns.String()] {
		if reflect.DeepEqual(p.Layouts[at], layout) {
			return at
		}
	}
	pl.layouts[columns.String()] = append(pl.layouts[columns.String()], len(p.Layouts))
	p.Layouts = append(p.Layouts, layout)
	return len(p.Layouts) - 1
}

func (pl *planner) setTable(columns []detect.Column) (err error) {
	pl.table, err = detect.NewTarget(columns, &pl.plan.Options)
	if err != nil {
		return err
	}
	pl.plan.Output = pl.table.Output()
	if pl.plan.Target != nil {
		pl.table.Demands = pl.plan.Target.Demands
	}
	return nil
}

// takeColumnsFrom makes a table of the first file's columns, so that later files line up with it by name.
func (pl *planner) takeColumnsFrom(layout *detect.Layout) error {
	var columns []detect.Column
	for _, c := range layout.Columns {
		columns = append(columns, detect.Column{Name: c.Name, Type: c.Type})
	}
	if err := pl.setFileColumns(columns); err != nil {
		return err
	}
	// This file was matched with no table, so option constants and option columns have not narrowed it yet.
	for name := range pl.plan.Options.Constants {
		replaced := func(c batch.Column) bool { return names.Fold(c.Name) == names.Fold(name) }
		layout.Columns = slices.DeleteFunc(slices.Clone(layout.Columns), replaced)
	}
	if wanted := pl.plan.Options.Columns; wanted != nil {
		unwanted := func(c batch.Column) bool { return !slices.Contains(wanted, c.Name) }
		layout.Columns = slices.DeleteFunc(slices.Clone(layout.Columns), unwanted)
	}
	return nil
}

// setFileColumns makes a table of columns, and of those that options fill.
func (pl *planner) setFileColumns(columns []detect.Column) error {
	pl.fileColumns = columns
	table := slices.Clone(columns)
	type added struct{ option, name, sqlType string }
	extras := []added{
		{"file_column", pl.plan.Options.FileColumn, "text"},
		{"line_column", pl.plan.Options.LineColumn, "bigint"},
	}
	for _, name := range pl.plan.Options.Constants.Names() {
		extras = append(extras, added{"constants", name, ""})
	}
	for _, extra := range extras {
		if extra.name == "" {
			continue
		}
		clashes := func(c detect.Column) bool { return names.Fold(c.Name) == names.Fold(extra.name) }
		if slices.ContainsFunc(columns, clashes) && extra.option == "constants" && pl.plan.Options.DropsExtraFields() {
			table = slices.DeleteFunc(table, clashes) // the constant takes the field's place
		} else if slices.ContainsFunc(columns, clashes) {
			return fault.New(fault.BadOption, "the file already has a field %q, which option %s names",
				extra.name, extra.option)
		}
		table = append(table, detect.Column{Name: extra.name, Type: pgtype.ParseType(extra.sqlType)})
	}
	return pl.setTable(table)
}

// widened returns fileColumns with the columns that only file has. It adds none for a file that
// cannot be read, or whose first line has no name in common with them: matching the file deals with those.
func (pl *planner) widened(file *source.File) []detect.Column {
	o := pl.plan.Options
	if o.Header == nil && slices.ContainsFunc(pl.plan.Layouts, (*detect.Layout).NamesFields) {
		o.Header = new(true)
	}
	layout, _, err := detect.File(file, &o, nil, false)
	if err != nil || !layout.NamesFields() {
		return pl.fileColumns
	}
	var known []string
	for _, c := range pl.fileColumns {
		known = append(known, c.Name)
	}
	index := names.NewIndex(known)
	spellings := map[string]int{}
	for _, c := range layout.Columns {
		spellings[names.Fold(c.Name)]++
	}
	wider := slices.Clone(pl.fileColumns)
	related := layout.Format().Traits().Keyed
	for _, c := range layout.Columns {
		if at, exact := index.Find(c.Name); exact || at >= 0 && spellings[names.Fold(c.Name)] == 1 {
			related = true
		} else {
			wider = append(wider, detect.Column{Name: c.Name, Type: c.Type})
		}
	}
	if !related {
		return pl.fileColumns
	}
	return wider
}
