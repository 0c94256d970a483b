// Package describe infers a table that can hold some files without losing anything.
//
//	files --plan--> the fields of them all --read every value--> a type for each --> Description
package describe

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/copyout"
	"github.com/pgchute/pgchute/preprocess/internal/detect"
	"github.com/pgchute/pgchute/preprocess/internal/detect/infer"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/names"
	"github.com/pgchute/pgchute/preprocess/internal/normalize"
	"github.com/pgchute/pgchute/preprocess/internal/options"
	"github.com/pgchute/pgchute/preprocess/internal/plan"
	"github.com/pgchute/pgchute/preprocess/internal/read"
)

// Description is the inferred table.
type Description struct {
	Columns []DescribedColumn `json:"columns"`
	// Dialect says how the first file is read, as pairs of an option's name and its value.
	Dialect [][2]string `json:"dialect"`
	Rows    int64       `json:"rows"`
	Notices []string    `json:"notices,omitempty"`
}

// DescribedColumn is one column of a Description.
type DescribedColumn struct {
	Name   string `json:"name"`
	Type   string `json:"type"`
	Sample string `json:"sample,omitempty"`
}

// Files reads all of sources. pipes may be nil.
func Files(sources []string, o options.Options, pipes *plan.Pipes) (*Description, error) {
	if !o.DropsExtraFields() {
		o.Columns = nil // a load refuses a field with no column, even one that it does not fill
	}
	p, err := plan.New(plan.Request{Sources: sources, Options: o, Widen: true, Pipes: pipes})
	if err != nil {
		return nil, err
	}
	defer p.Close()
	if len(p.Files) == 0 && len(p.Skipped) > 0 {
		return nil, p.Skipped[0].Error
	}
	if len(p.Output) == 0 {
		return nil, fault.InFile(p.File(0).Source.Path,
			fault.New(fault.BadFormat, "the file has no header and no records, so no columns can be inferred"))
	}
	var keys []string
	for _, c := range p.Output {
		keys = append(keys, c.Name)
	}
	columnNames, err := nameColumns(keys)
	if err != nil {
		return nil, err
	}
	return inferTypes(p, p.Output, columnNames)
}

// inferTypes reads the files of p to describe some columns of its output, under new names.
func inferTypes(p *plan.Plan, columns []detect.Column, columnNames []string) (*Description, error) {
	surveys, rows, err := survey(p, columns)
	if err != nil {
		return nil, err
	}
	var keys []string
	for _, c := range columns {
		keys = append(keys, c.Name)
	}
	d := &Description{Dialect: settings(p.File(0)), Rows: rows, Notices: p.Notices}
	// A load proves the order of day and month for each file alone, so one file's proof is no use to another.
	var order string
	if len(p.Files) == 1 {
		for _, s := range surveys {
			proved, _ := s.Order()
			order = normalize.PoolOrders(order, proved)
		}
	}
	hasDecimalComma := slices.ContainsFunc(surveys, (*infer.Column).HasDecimalComma)
	declared := declaredTypes(p)
	for i, s := range surveys {
		column := DescribedColumn{Name: columnNames[i], Type: s.TypeGiven(order), Sample: s.Sample()}
		if given, found := p.Options.Types[keys[i]]; found {
			column.Type = given
			d.Columns = append(d.Columns, column)
			continue
		}
		if declared[keys[i]] != "" {
			column.Type = declared[keys[i]]
			d.followOwnOptions(p, keys[i], &column)
			d.Columns = append(d.Columns, column)
			continue
		}
		orderUnknown := p.Options.ForColumn(keys[i]).DateOrder == "" && (order == "" || order == normalize.Mixed)
		if _, ambiguous := s.Order(); ambiguous && orderUnknown {
			column.Type = "text"
			d.notice("column %q stays text, as its dates could have the day or the month first: set option date_order",
				column.Name)
		}
		if s.MayBeGrouped() && hasDecimalComma {
			column.Type = "text"
			d.notice(`column %q stays text, as another has a decimal comma. If 1.200 means 1200, set option thousands to "." `+
				`and option decimal to ",". If it means 1.2, set option decimal to ".".`, column.Name)
		}
		if fixed := columns[i].Type.Name; fixed != "" {
			// An option such as line_column gave it.
			column.Type = map[string]string{"int8": "bigint", "text": "text", "jsonb": "jsonb"}[fixed]
		} else if advice := s.Advice(); advice != "" {
			d.notice("column %q stays text. %s", column.Name, advice)
		}
		d.followOwnOptions(p, keys[i], &column)
		if rows == 1 && p.Target == nil && p.Options.Root == "" && column.holdsRecords() {
			d.notice("the file is one record; if the rows are in its array %q, set option root to that", keys[i])
		}
		d.Columns = append(d.Columns, column)
	}
	return d, nil
}

func (d *Description) notice(format string, args ...any) {
	d.Notices = append(d.Notices, fmt.Sprintf(format, args...))
}

// holdsRecords reports whether the sample is a JSON array of objects.
func (c DescribedColumn) holdsRecords() bool {
	return c.Type == "jsonb" && strings.HasPrefix(strings.Join(strings.Fields(c.Sample), ""), "[{")
}

// survey shows every value of the files to the type inference of its column.
func survey(p *plan.Plan, wanted []detect.Column) (surveys []*infer.Column, rows int64, err error) {
	rules := p.File(0).Rules(false)
	for _, c := range wanted {
		survey := infer.NewColumn(rules.For(c.Name))
		if _, isConstant := p.Options.Constants[c.Name]; isConstant {
			survey = surveyConstant(p, c.Name)
		}
		surveys = append(surveys, survey)
	}
	pass := read.Pass{Tolerant: p.Options.Tolerant, Final: !p.KeepPipes}
	onlySamples := allDeclared(p)
	for file := 0; file < len(p.Files) && err == nil; file++ {
		f, before := p.File(file), pass.Rows
		columns := f.Fill(plan.Unfilled(wanted))
		rules := f.NullRules()
		rules.Watch = !p.Options.CopyCompatible
		err = pass.File(f.Input, rules, func(b *batch.Batch) error {
			for i, c := range columns {
				for row := 0; row < len(b.Rows) && c.Field != copyout.NoField && !c.Constant; row++ {
					field := b.FieldsOf(row)[c.Field]
					surveys[i].Add(b.Value(field), field.Kind)
				}
			}
			if onlySamples {
				return read.ErrStop
			}
			return nil
		})
		if errors.Is(err, read.ErrStop) {
			rows, err = f.CountRows()
			pass.Rows = before + rows
		}
	}
	p.Notices = append(p.Notices, pass.Notices...)
	return surveys, pass.Rows, err
}

func surveyConstant(p *plan.Plan, column string) *infer.Column {
	survey := infer.NewColumn(normalize.Rules{}) // the file's options do not apply to a constant
	for file := range p.Files {
		if value := p.File(file).Constant(column); value != nil {
			survey.Add([]byte(*value), batch.Bare)
		}
	}
	return survey
}

// nameColumns returns names in snake_case, by which a load finds each of keys again.
// JSON keys that only their spelling tells apart have no position to go by, and so keep it.
func nameColumns(keys []string) ([]string, error) {
	columns := infer.Names(keys)
	for changed := true; changed; {
		changed = false
		index := names.NewIndex(columns)
		for i, key := range keys {
			if at, _ := index.Find(key); at == i || columns[i] == key {
				continue
			}
			// Nor has a long key, which can be found only by a name that has all its letters.
			if whole := names.Fold(key); !infer.IsName(key) && infer.IsName(whole) && !slices.Contains(columns, whole) {
				columns[i] = whole
				changed = true
				continue
			}
			if !infer.IsName(key) {
				shown := fault.Show([]byte(key))
				return nil, fault.New(fault.BadFormat, "key %s cannot be the name of a column", shown).
					WithHint("Give it another with option rename, or keep whole records with option json_column.")
			}
			columns[i] = key
			changed = true
		}
	}
	return columns, nil
}

// settings returns the options by which f is read, without those that are empty or zero.
func settings(f plan.File) [][2]string {
	pairs := f.Format().Settings()
	pairs = append(pairs, [2]string{"encoding", f.Source.Encoding}, [2]string{"compression", f.Source.Compression})
	return slices.DeleteFunc(pairs, func(pair [2]string) bool {
		return pair[1] == "" || pair[1] == "\x00" || pair[1] == "0"
	})
}
