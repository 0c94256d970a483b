package preprocess

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/copyout"
	"github.com/pgchute/pgchute/preprocess/internal/detect"
	"github.com/pgchute/pgchute/preprocess/internal/detect/infer"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/names"
	"github.com/pgchute/pgchute/preprocess/internal/normalize"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// Description is a table that can hold some files without losing anything.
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

// Describe reads all of sources and infers a name and a type for each column.
func Describe(sources []string, o Options) (*Description, error) {
	return describe(sources, o, Selection{})
}

func describe(sources []string, o Options, selection Selection) (*Description, error) {
	if !o.set.DropsExtraFields() {
		o.set.Columns = nil // a load refuses a field with no column, even one that it does not fill
	}
	p, err := newPlan(sources, o, nil, selection, true)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	if len(p.c.Output) == 0 {
		return nil, inFile(p.c.Files[0].Source.Path, fault.New(fault.BadFormat, "the file has no header and no records, so no columns can be inferred"))
	}
	guesses := make([]*infer.Column, len(p.c.Output))
	var raw []string
	for i, c := range p.c.Output {
		guesses[i], raw = infer.NewColumn(p.rulesFor(0, false)), append(raw, c.Name)
	}
	columnNames, err := nameColumns(raw)
	if err != nil {
		return nil, err
	}
	s := pass{plan: p, chunk: Chunk{Through: len(p.c.Files) - 1}, rules: p.nullRules, last: true}
	s.batch.Tolerant = o.set.Tolerant
	s.visit = func(file int, b *batch.Batch) error {
		for i, c := range p.outputOf(file) {
			for row := 0; row < len(b.Rows) && c.Field != copyout.NoField; row++ {
				field := b.FieldsOf(row)[c.Field]
				guesses[i].Add(b.Value(field), field.Kind)
			}
		}
		return nil
	}
	if err := s.run(); err != nil {
		return nil, err
	}
	d := &Description{Dialect: p.dialect(), Rows: s.rows, Notices: p.Notices()}
	// A load proves the order for each file alone, so one file's proof is no use to another.
	var order string
	for _, guess := range guesses {
		if proved, _ := guess.Order(); len(p.c.Files) == 1 {
			order = normalize.PoolOrders(order, proved)
		}
	}
	for i, name := range columnNames {
		column := DescribedColumn{Name: name, Type: guesses[i].TypeGiven(order), Sample: guesses[i].Sample()}
		if _, ambiguous := guesses[i].Order(); ambiguous && p.c.Options.DateOrder == "" && (order == "" || order == normalize.Mixed) {
			column.Type = "text"
			d.Notices = append(d.Notices, fmt.Sprintf("column %q stays text, as its dates could have the day or the month first: set option date_order", name))
		}
		if advice := guesses[i].Advice(); advice != "" && p.c.Output[i].Type.Name == "" {
			d.Notices = append(d.Notices, fmt.Sprintf("column %q stays text. %s", name, advice))
		}
		if known := p.c.Output[i].Type.Name; known != "" {
			column.Type = map[string]string{"int8": "bigint", "text": "text", "jsonb": "jsonb"}[known]
		}
		if d.Rows == 1 && column.Type == "jsonb" && p.c.Options.Root == "" && strings.HasPrefix(strings.Join(strings.Fields(column.Sample), ""), "[{") {
			d.Notices = append(d.Notices, fmt.Sprintf("the file is one record; if the rows are in its array %q, set option root to that", raw[i]))
		}
		d.Columns = append(d.Columns, column)
	}
	return d, nil
}

// widen returns own with the columns that only file has. It adds none for a
// file that it cannot read, or whose first line has no name in common: the Plan deals with those.
func (p *Plan) widen(own []detect.Column, file *source.File) []detect.Column {
	o, yes := p.c.Options, true
	if o.Header == nil && slices.ContainsFunc(p.c.Layouts, func(l *detect.Layout) bool { return l.Header || l.JSON != nil }) {
		o.Header = &yes
	}
	layout, _, err := detect.File(file, &o, nil, false)
	if err != nil || layout.JSON == nil && !layout.Header {
		return own
	}
	known := make([]string, len(own))
	for i, c := range own {
		known[i] = c.Name
	}
	index, wider, shared := names.NewIndex(known), slices.Clone(own), layout.JSON != nil
	spellings := map[string]int{}
	for _, c := range layout.Columns {
		spellings[names.Fold(c.Name)]++
	}
	for _, c := range layout.Columns {
		if at, exact := index.Find(c.Name); exact || at >= 0 && spellings[names.Fold(c.Name)] == 1 {
			shared = true
		} else {
			wider = append(wider, detect.Column{Name: c.Name, Type: c.Type})
		}
	}
	if !shared {
		return own
	}
	return wider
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
			if !infer.IsName(key) {
				return nil, fault.New(fault.BadFormat, "key %s cannot be the name of a column", fault.Show([]byte(key))).
					WithHint("Give it another with option rename, or keep whole records with option json_column.")
			}
			columns[i], changed = key, true
		}
	}
	return columns, nil
}

func (p *Plan) dialect() (pairs [][2]string) {
	f, layout := p.c.Files[0].Source, p.layoutOf(0)
	if d := layout.Dialect; d != nil {
		pairs = [][2]string{{"format", d.Format}, {"delimiter", d.Delimiter}, {"quote", string(d.Quote)}, {"escape", string(d.Escape)},
			{"header", strconv.FormatBool(layout.Header)}, {"skip_lines", strconv.Itoa(layout.Titles)}}
	} else {
		pairs = [][2]string{{"format", "json"}, {"root", layout.JSON.Root}}
	}
	pairs = append(pairs, [2]string{"encoding", f.Encoding}, [2]string{"compression", f.Compression})
	return slices.DeleteFunc(pairs, func(pair [2]string) bool { return pair[1] == "" || pair[1] == "\x00" || pair[1] == "0" })
}
