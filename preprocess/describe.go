package preprocess

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/copyout"
	"github.com/pgchute/pgchute/preprocess/internal/detect/infer"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/normalize"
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
	p, err := NewPlan(sources, o, nil, "")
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
	s := pass{plan: p, chunk: Chunk{Through: len(p.c.Files) - 1}, rules: p.nullRules, last: true}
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
	for i, name := range infer.Names(raw) {
		column := DescribedColumn{Name: name, Type: guesses[i].TypeGiven(order), Sample: guesses[i].Sample()}
		if _, ambiguous := guesses[i].Order(); ambiguous && p.c.Options.DateOrder == "" && (order == "" || order == normalize.Mixed) {
			column.Type = "text"
			d.Notices = append(d.Notices, fmt.Sprintf("column %q stays text, as its dates could have the day or the month first: set option date_order", name))
		}
		if known := p.c.Output[i].Type.Name; known != "" {
			column.Type = map[string]string{"int8": "bigint", "text": "text", "jsonb": "jsonb"}[known]
		}
		d.Columns = append(d.Columns, column)
	}
	return d, nil
}

func (p *Plan) dialect() (pairs [][2]string) {
	f, layout := p.c.Files[0].Source, p.layoutOf(0)
	if d := layout.Dialect; d != nil {
		skipped := layout.Preamble
		if layout.Header {
			skipped--
		}
		pairs = [][2]string{{"format", d.Format}, {"delimiter", d.Delimiter}, {"quote", string(d.Quote)}, {"escape", string(d.Escape)},
			{"header", strconv.FormatBool(layout.Header)}, {"skip_lines", strconv.Itoa(skipped)}}
	} else {
		pairs = [][2]string{{"format", "json"}, {"root", layout.JSON.Root}}
	}
	pairs = append(pairs, [2]string{"encoding", f.Encoding}, [2]string{"compression", f.Compression})
	return slices.DeleteFunc(pairs, func(pair [2]string) bool { return pair[1] == "" || pair[1] == "\x00" || pair[1] == "0" })
}
