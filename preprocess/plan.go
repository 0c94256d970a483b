package preprocess

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/detect"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/names"
	"github.com/pgchute/pgchute/preprocess/internal/options"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// planVersion changes whenever a Plan's JSON changes meaning.
const planVersion = 1

// Plan says how each file of a load is read and written. It is not safe for concurrent use: see Clone.
type Plan struct {
	c       content
	notices []string
	pipes   *Pipes
}

type content struct {
	Version int             `json:"version"`
	Options options.Options `json:"options"`
	Target  *facts          `json:"target,omitempty"`
	// Output lists the columns of a COPY that names none, or those of option columns.
	Output []detect.Column `json:"output,omitempty"`
	Zone   *pgtype.Zone    `json:"zone,omitempty"`
	Files  []plannedFile   `json:"files"`
	// Layouts are shared, as most files of a load have the same.
	Layouts []*detect.Layout `json:"layouts"`
	LeftOut int              `json:"left_out,omitempty"`
	// Excluded is in order, and no two touch.
	Excluded []stretch `json:"excluded,omitempty"`
}

type plannedFile struct {
	Source *source.File `json:"source"`
	Layout int          `json:"layout"`
	// ProvedOrder is what the whole file shows of the order of day and month, if it was read for that.
	ProvedOrder *string `json:"proved_order,omitempty"`
}

// NewPlan inspects the files that sources name: paths, directories, globs, or
// "-" for stdin. With a nil target, fields keep the first file's order.
func NewPlan(sources []string, o Options, target *Target, s Selection) (*Plan, error) {
	return newPlan(sources, o, target, s, false)
}

// newPlan is NewPlan. With widen and no target, later files may add columns to those of the first.
func newPlan(sources []string, o Options, target *Target, s Selection, widen bool) (*Plan, error) {
	p := &Plan{c: content{Version: planVersion, Options: o.set}, pipes: s.Pipes}
	var table *detect.Target
	var err error
	if target != nil {
		p.c.Target = &facts{}
		*p.c.Target = target.facts
		if table, err = detect.NewTarget(target.facts.Columns, &p.c.Options); err != nil {
			return nil, err
		}
		p.c.Output, p.c.Target.Columns = table.Output(), nil
	}
	paths, err := s.expand(sources)
	if err != nil {
		return nil, err
	}
	var own []detect.Column // with no target, the columns that the files have shown
	var leftOut []string
	loaded := s.checksums()
	for _, path := range paths {
		file, known, err := p.inspect(path, s.Spool, loaded)
		if known {
			leftOut = append(leftOut, path)
			continue
		}
		if err == nil && widen && own != nil {
			own = p.widen(own, file)
			table, err = p.adopt(own)
		}
		if err == nil {
			err = p.addFile(file, table)
		}
		if err == nil && table == nil {
			own, table, err = p.adoptLatest()
		}
		if err != nil {
			return nil, inFile(path, err)
		}
	}
	p.noteLeftOut(leftOut)
	p.useFixedZone()
	return p, nil
}

// inspect also reports whether the file is among those loaded.
func (p *Plan) inspect(path, spool string, loaded checksums) (file *source.File, known bool, err error) {
	o := &p.c.Options
	file, err = p.pipes.inspect(path, source.Config{Encoding: o.Encoding, Raw: o.CopyCompatible, Growing: o.DropsTail()})
	if err == nil && file.Stream && spool != "" {
		err = file.Spool(spool)
	}
	if err == nil {
		known, err = loaded.include(file)
	}
	return file, known, err
}

func (p *Plan) addFile(file *source.File, table *detect.Target) error {
	oldServer := p.c.Target != nil && p.c.Target.ServerVersion > 0 && p.c.Target.ServerVersion < 180000
	layout, notices, err := detect.File(file, &p.c.Options, table, oldServer)
	if err != nil {
		return err
	}
	for _, notice := range notices {
		p.notices = append(p.notices, fmt.Sprintf(`file "%s": %s`, file.Path, notice))
	}
	at := slices.IndexFunc(p.c.Layouts, func(l *detect.Layout) bool { return reflect.DeepEqual(l, layout) })
	if at < 0 {
		at, p.c.Layouts = len(p.c.Layouts), append(p.c.Layouts, layout)
	}
	p.c.Files = append(p.c.Files, plannedFile{Source: file, Layout: at})
	return p.settleDateOrder()
}

// adoptLatest makes a target of the latest file's columns, if it shows any,
// so that later files line up with it by name.
func (p *Plan) adoptLatest() (own []detect.Column, table *detect.Target, err error) {
	layout := p.layoutOf(len(p.c.Files) - 1)
	if layout.Empty {
		return nil, nil, nil
	}
	for _, c := range layout.Columns {
		own = append(own, detect.Column{Name: c.Name, Type: c.Type})
	}
	if table, err = p.adopt(own); err == nil && p.c.Options.Columns != nil {
		layout.Columns = slices.DeleteFunc(slices.Clone(layout.Columns), func(c batch.Column) bool { return !slices.Contains(p.c.Options.Columns, c.Name) })
	}
	return own, table, err
}

// adopt makes the output of own, and of the columns for the file and the line.
func (p *Plan) adopt(own []detect.Column) (*detect.Target, error) {
	o, columns := &p.c.Options, slices.Clone(own)
	for _, extra := range []struct{ option, name, sql string }{{"file_column", o.FileColumn, "text"}, {"line_column", o.LineColumn, "bigint"}} {
		if extra.name == "" {
			continue
		}
		if slices.ContainsFunc(own, func(c detect.Column) bool { return names.Fold(c.Name) == names.Fold(extra.name) }) {
			return nil, fault.New(fault.BadOption, "the file already has a field %q, which option %s names", extra.name, extra.option)
		}
		columns = append(columns, detect.Column{Name: extra.name, Type: pgtype.ParseType(extra.sql)})
	}
	table, err := detect.NewTarget(columns, o)
	if err == nil {
		p.c.Output = table.Output()
	}
	return table, err
}

// Notices returns what the user should be told about how the files will be read.
func (p *Plan) Notices() []string { return p.notices }

// Size returns the number of files, and their bytes on disk.
func (p *Plan) Size() (files int, bytes int64) {
	for _, f := range p.c.Files {
		bytes += f.Source.Size
	}
	return len(p.c.Files), bytes
}

// Clone returns a copy of p for another goroutine. The two share their pipes.
func (p *Plan) Clone() *Plan {
	clone := *p
	clone.c.Files = slices.Clone(p.c.Files)
	return &clone
}

// Close releases the pipes among the files, unless a Pipes keeps them.
func (p *Plan) Close() {
	if p.pipes != nil {
		return
	}
	for _, f := range p.c.Files {
		_ = f.Source.Close() // nothing was written
	}
}

// MarshalJSON implements json.Marshaler.
func (p *Plan) MarshalJSON() ([]byte, error) { return json.Marshal(p.c) }

// UnmarshalJSON implements json.Unmarshaler. It refuses a Plan of another version.
func (p *Plan) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, &p.c); err != nil {
		return err
	}
	if p.c.Version != planVersion {
		return fault.New(fault.NotSupported, "the plan has version %d, but this pgchute reads version %d", p.c.Version, planVersion)
	}
	return nil
}
